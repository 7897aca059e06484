import { STATISTICS_LAG_SECONDS } from "./timing";
import { type Sample, bookedBy, indexBefore } from "./window";

/** An estimate, and the range that the truth lies in. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
}

/** Counters are collected once a round, so the time between two readings of one is this much in doubt. */
const ROUND_SECONDS = STATISTICS_LAG_SECONDS / 2;
const STANDARD_DEVIATIONS = 3;

/** What Thump saw is a lag behind, so the count for the span that ends now can also differ by chance. */
export function ratePerSecond(messages: number, seconds: number, margin: number): Estimate {
  const doubt = margin + 1 + Math.sqrt(messages * STANDARD_DEVIATIONS);
  return {
    value: messages / seconds,
    low: Math.max(0, messages - doubt) / (seconds + ROUND_SECONDS),
    high: (messages + doubt) / Math.max(seconds / 2, seconds - ROUND_SECONDS),
  };
}

/** Where acks come in batches, a span holds one more or one fewer by chance. This is about the size of one, and else 0. */
export function ackBatch(samples: readonly Sample[], start: number): number {
  const done = (index: number): number => (samples[index] as Sample).acked + (samples[index] as Sample).autoAcked;
  let [largest, smallest] = [0, Infinity];
  for (let index = start + 1; index < samples.length; index++) {
    largest = Math.max(largest, done(index) - done(index - 1));
    smallest = Math.min(smallest, done(index) - done(index - 1));
  }
  return smallest === 0 ? largest : 0;
}

/** One running total at each of the samples that a span can reach. */
type Totals = number[];

/** How much more a count swings from poll to poll than chance would make it, as batches do. */
function burstiness(totals: Totals, start: number): number {
  let sum = 0;
  let largest = 0;
  for (let index = start + 2; index < totals.length; index++) {
    const swing = ((totals[index] as number) - 2 * (totals[index - 1] as number) + (totals[index - 2] as number)) ** 2;
    sum += swing;
    if (swing > largest) largest = swing;
  }
  // A change that falls between two polls, or one burst, makes two swings, which are left out.
  return Math.max(1, (sum - 2 * largest) / (2 * riseSince(totals, start)) || 0);
}

const riseSince = (totals: Totals, start: number): number => (totals[totals.length - 1] as number) - (totals[start] as number);

/** The first sample after the one at which a rate most plainly changed, or `start` if it has been steady since then. */
function afterChange(times: number[], totals: Totals, start: number, latest: number, bursty: number): number {
  const messages = riseSince(totals, start);
  const milliseconds = riseSince(times, start);
  let found = start;
  let strongest = STANDARD_DEVIATIONS * Math.sqrt(bursty);
  for (let index = start + 1; index <= latest && messages > 0; index++) {
    const share = riseSince(times, index) / milliseconds;
    const byTiming = (messages * ROUND_SECONDS * 1000 * Math.max(share, 1 - share)) / milliseconds;
    const deviations = (Math.abs(riseSince(totals, index) - messages * share) - byTiming) / Math.sqrt(messages * share * (1 - share));
    if (deviations <= strongest) continue;
    found = Math.min(latest, index + 1);
    strongest = deviations;
  }
  return found;
}

function failedBy(sample: Sample): number {
  const { rejected, dropped, refused } = bookedBy(sample);
  return rejected + dropped + refused + sample.errored;
}

/** So many show a rate to within a tenth. */
export const ENOUGH_MESSAGES = 100;
const LONGEST_SPAN_SECONDS = 120;

/** Where the span starts that gives the present rates: the shortest with enough traffic, but never one across a change in a rate. */
export function presentStart(samples: readonly Sample[]): number {
  // However slow the polling, it takes several steps to tell a rate from a one-off.
  const spanStart = (seconds: number): number => Math.max(0, Math.min(indexBefore(samples, seconds), samples.length - 4));
  // A change near the start of a span shows only against what went before it.
  const before = (index: number): number => Math.max(0, index - Math.ceil((2 * STATISTICS_LAG_SECONDS) / stepSeconds));
  const last = samples[samples.length - 1] as Sample;
  const stepSeconds = Math.max(1, (last.at - (samples[0] as Sample).at) / 1000 / samples.length);
  const longest = spanStart(LONGEST_SPAN_SECONDS);
  const first = before(longest);
  const hasFailures = last.booked !== undefined || last.errored > 0;
  const reached = samples.slice(first);
  const times = reached.map(({ at }) => at);
  const arrived = reached.map((sample) => sample.published + bookedBy(sample).arrived);
  const done = reached.map(({ acked, autoAcked }) => acked + autoAcked);

  const each = hasFailures ? [arrived, done, reached.map(failedBy)] : [arrived, done];
  let bursty = each.map((totals) => burstiness(totals, longest - first));
  const enough = ENOUGH_MESSAGES * Math.max(bursty[0] as number, bursty[1] as number);
  const hasEnough = (index: number): boolean => Math.max(riseSince(arrived, index - first), riseSince(done, index - first)) >= enough;
  const start = [spanStart(LONGEST_SPAN_SECONDS / 4), spanStart(LONGEST_SPAN_SECONDS / 2)].find(hasEnough) ?? longest;
  const latest = indexBefore(samples, STATISTICS_LAG_SECONDS) - first;

  // The plainest change need not be the last: a backlog is worked off, and then the rate falls back.
  for (let from = before(start) - first; ;) {
    const after = each.reduce(
      (most, totals, index) => Math.max(most, afterChange(times, totals, from, latest, bursty[index] as number)),
      from,
    );
    if (after === from) return Math.max(start, first + from);
    from = after;
    bursty = each.map((totals) => burstiness(totals, after));
  }
}
