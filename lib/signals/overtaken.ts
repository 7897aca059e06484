/** Messages that the rest overtake, so that the order of arrival says nothing of their age. */
import { flowBetween } from "./flow";
import { STATISTICS_LAG_SECONDS } from "./timing";
import { type Sample, indexBefore } from "./window";

/** Messages that consumers took and never acked, while they went on acking the rest. */
export interface NeverAcked {
  messages: number;
  /** Since the first of them was taken. */
  seconds: number;
  /** How many were unacked before that, as work in hand. */
  inHand: number;
}

export const FEWEST_NEVER_ACKED = 10;
export const LEAK_SPAN_SECONDS = 60;

function fewestUnacked(samples: readonly Sample[], from: number, to: number): number {
  let fewest = Infinity;
  for (let index = from; index <= to; index++) fewest = Math.min(fewest, (samples[index] as Sample).unacked);
  return fewest;
}

/**
 * Unacked also climbs under consumers that are too slow and have room in their prefetch. Their acks keep a pace of their own,
 * where those of consumers that skip some follow the deliveries. Even traffic cannot tell the two apart, and a small share is then a leak.
 */
export function acksFollowDeliveries(samples: readonly Sample[], start: number): boolean {
  const whole = flowBetween(samples[start] as Sample, samples[samples.length - 1] as Sample);
  const ackedShare = whole.acked / whole.taken;
  let [offPace, offDeliveries, unevenness, takenWhileFull] = [0, 0, 0, 0];
  // Under rising traffic acks follow deliveries on the whole, however long jobs take. Under a leak they do so from poll to poll.
  let [ackSwings, unexplainedSwings] = [0, 0];
  let before: { acked: number; taken: number } | undefined;
  for (let index = start + 1; index < samples.length; index++) {
    const [from, to] = [samples[index - 1] as Sample, samples[index] as Sample];
    const { acked, taken, seconds } = flowBetween(from, to);
    const usual = (whole.taken * seconds) / whole.seconds;
    // While work waits, each ack makes room for a delivery, whatever the consumers do.
    const isFull = from.ready > 0 || to.ready > 0;
    if (isFull) takenWhileFull += taken;
    // A poll that saw the same counters twice, and the next, say nothing of pace either.
    if (isFull || taken === 0 || taken > 1.5 * usual + Math.sqrt(usual)) continue;
    offPace += (acked - usual * ackedShare) ** 2;
    offDeliveries += (acked - taken * ackedShare) ** 2;
    unevenness += (taken - usual) ** 2;
    before ??= { acked, taken };
    ackSwings += (acked - before.acked) ** 2;
    unexplainedSwings += (acked - before.acked - (taken - before.taken) * ackedShare) ** 2;
    before = { acked, taken };
  }
  const takenFreely = whole.taken - takenWhileFull;
  if (takenFreely < takenWhileFull) return false;
  return unevenness < takenFreely / 10 ? ackedShare > 0.8 : 3 * offDeliveries < offPace && 2 * unexplainedSwings < ackSwings;
}

/** How fast the floor under unacked has risen, in each third of the samples from `start` on and with hardly a fall. Otherwise 0. */
function leakPerSecond(samples: readonly Sample[], start: number): number {
  const last = samples.length - 1;
  const third = Math.floor((last - start) / 3);
  if (third < 2) return 0;
  const floorOf = (part: number): number => fewestUnacked(samples, last - third * (3 - part) + 1, last - third * (2 - part));
  const [first, second, latest] = [floorOf(0), floorOf(1), floorOf(2)];
  if (first >= second || second >= latest || latest - first < FEWEST_NEVER_ACKED / 2) return 0;
  // Work in hand comes and goes, so unacked falls about as often as it rises. Under a leak it hardly ever does.
  let fell = 0;
  for (let index = start + 1; index <= last; index++)
    fell += Math.max(0, (samples[index - 1] as Sample).unacked - (samples[index] as Sample).unacked);
  return fell > latest - first ? 0 : ((latest - first) * 1000) / ((samples[last] as Sample).at - (samples[last - 2 * third] as Sample).at);
}

/** Takes in the newest of `samples`. A leak shows as a floor under unacked that keeps rising while nothing waits. */
export function trackNeverAcked(before: NeverAcked | null, samples: readonly Sample[]): NeverAcked | null {
  const last = samples.length - 1;
  const sample = samples[last] as Sample;
  if (sample.unacked < Math.max(FEWEST_NEVER_ACKED, (before?.inHand ?? 0) + (before?.messages ?? 0) / 2)) return null;
  const floor = fewestUnacked(samples, indexBefore(samples, STATISTICS_LAG_SECONDS), last);
  const start = indexBefore(samples, LEAK_SPAN_SECONDS);
  const perSecond = sample.ready === 0 && sample.acked > (samples[start] as Sample).acked ? leakPerSecond(samples, start) : 0;
  if (before) {
    // Consumers whose prefetch has filled with a leak soon stop. Those that go on behind a backlog were only slow.
    const wereOnlySlow = sample.acked > (samples[last - 1] ?? sample).acked && samples.slice(start).every(({ ready }) => ready > 0);
    if (wereOnlySlow) return null;
    const seconds = before.seconds + (sample.at - (samples[last - 1] ?? sample).at) / 1000;
    return perSecond > 0 && !acksFollowDeliveries(samples, indexBefore(samples, seconds))
      ? null
      : { messages: Math.max(before.messages, floor - before.inHand), seconds, inHand: before.inHand };
  }
  if (perSecond === 0 || !acksFollowDeliveries(samples, start)) return null;
  const lowest = fewestUnacked(samples, 0, last);
  const began = samples.findLast(({ unacked }) => unacked <= lowest) as Sample;
  const seconds = Math.min((sample.at - began.at) / 1000, (sample.unacked - lowest) / perSecond + STATISTICS_LAG_SECONDS);
  // A span that began before the rise shows acks following deliveries whatever the cause.
  return seconds < LEAK_SPAN_SECONDS ? null : { messages: floor - lowest, seconds, inHand: lowest };
}

/** By priority: what waits, and for how long it has been passed over. */
export type PassedOver = Record<string, { ready: number; seconds: number }>;

/** A priority gets nothing while a higher one waits. One whose count stands still between such times got nothing then either. */
export function trackPassedOver(before: PassedOver | null, ready: Record<string, number> | undefined, seconds: number): PassedOver | null {
  let after: PassedOver | null = null;
  const highest = ready ? Math.max(...Object.keys(ready).map(Number)) : 0;
  for (const [priority, count] of Object.entries(ready ?? {})) {
    const known = before?.[priority];
    if (Number(priority) < highest || known?.ready === count)
      (after ??= {})[priority] = { ready: count, seconds: known ? known.seconds + seconds : 0 };
  }
  return after;
}

/** How long the oldest of the delayed messages has waited for its retry. They are redelivered in the order that they were returned. */
export function longestDelaySeconds(samples: readonly Sample[]): number {
  const last = samples[samples.length - 1] as Sample;
  if (last.delayed === 0) return 0;
  const returned = samples.find(({ redelivered, delayed }) => redelivered + delayed > last.redelivered) ?? last;
  return (last.at - returned.at) / 1000;
}
