import { type ArrivalLog, WAIT_SPAN_SECONDS, arrivalOf } from "./oldest-age";
import { type Sample, bookedBy, indexBefore } from "./window";

/** How long the messages that left lately had been in the queue, from their arrival to their ack. */
export interface WaitingTime {
  medianSeconds: number;
  p95Seconds: number;
  longestSeconds: number;
}

/** The waits of this many messages, evenly spaced among those that left, stand for them all. */
const PROBES = 21;

/** Messages leave in order, so the nth to leave is the nth that came. Null if none left, or they came before Thump did. */
export function waitingTime(log: ArrivalLog, samples: readonly Sample[]): WaitingTime | null {
  let index = indexBefore(samples, WAIT_SPAN_SECONDS);
  const [first, last] = [samples[index], samples[samples.length - 1]];
  if (!first || !last || last.left <= first.left) return null;
  const waits: number[] = [];
  // Where little was ever in the queue, every wait is short, and a few probes tell as much as many.
  let deepest = 0;
  for (let each = index; each < samples.length; each++) deepest = Math.max(deepest, (samples[each] as Sample).depth);
  const probes = deepest * 10 < last.left - first.left ? 3 : PROBES;
  for (let probe = 0; probe < probes; probe++) {
    const nth = first.left + 1 + Math.round(((last.left - first.left - 1) * probe) / (probes - 1));
    while ((samples[index + 1] as Sample).left < nth) index++;
    const [from, to] = [samples[index] as Sample, samples[index + 1] as Sample];
    const arrival = arrivalOf(log.points, nth);
    if (!arrival) return null;
    // Those that were purged were not served, and their time is no wait. A purge is booked two polls after it shows.
    if (bookedBy(samples[index + 3] ?? last).purged > bookedBy(from).purged) continue;
    const leftAt = from.at + ((to.at - from.at) * (nth - 0.5 - from.left)) / (to.left - from.left);
    waits.push(Math.max(0, leftAt - arrival.at) / 1000);
  }
  waits.sort((a, b) => a - b);
  const at = (share: number): number => waits[Math.round((waits.length - 1) * share)] as number;
  return waits.length === 0 ? null : { medianSeconds: at(0.5), p95Seconds: at(0.95), longestSeconds: at(1) };
}
