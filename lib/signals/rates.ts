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

type Total = (sample: Sample) => number;

const ARRIVED: Total = (sample) => sample.published + bookedBy(sample).arrived;
const DONE: Total = (sample) => sample.acked + sample.autoAcked;
const FAILED: Total = (sample) => bookedBy(sample).rejected + bookedBy(sample).dropped + bookedBy(sample).refused;

/** How much more a count swings from poll to poll than chance would make it, as batches do. Its largest swing is left out as a change. */
function burstiness(samples: readonly Sample[], start: number, total: Total): number {
  let [sum, largest, before] = [0, 0, NaN];
  for (let index = start + 1; index < samples.length; index++) {
    const count = total(samples[index] as Sample) - total(samples[index - 1] as Sample);
    const swing = (count - before) ** 2 || 0;
    [sum, largest, before] = [sum + swing, Math.max(largest, swing), count];
  }
  const messages = total(samples[samples.length - 1] as Sample) - total(samples[start] as Sample);
  // A change that falls between two polls, or one burst, makes two swings.
  return Math.max(1, (sum - 2 * largest) / (2 * messages) || 0);
}

/** The first sample after the one at which a rate most plainly changed, or `start` if it has been steady since then. */
function afterChange(samples: readonly Sample[], start: number, latest: number, total: Total, bursty: number): number {
  const [first, last] = [samples[start] as Sample, samples[samples.length - 1] as Sample];
  const messages = total(last) - total(first);
  const milliseconds = last.at - first.at;
  let [found, strongest] = [start, STANDARD_DEVIATIONS * Math.sqrt(bursty)];
  for (let index = start + 1; index <= latest && messages > 0; index++) {
    const sample = samples[index] as Sample;
    const share = (last.at - sample.at) / milliseconds;
    const byTiming = (messages * ROUND_SECONDS * 1000 * Math.max(share, 1 - share)) / milliseconds;
    const deviations = (Math.abs(total(last) - total(sample) - messages * share) - byTiming) / Math.sqrt(messages * share * (1 - share));
    if (deviations > strongest) [found, strongest] = [Math.min(latest, index + 1), deviations];
  }
  return found;
}

const ENOUGH_MESSAGES = 100;
const LONGEST_SPAN_SECONDS = 120;

/** Where the span starts that gives the present rates: the shortest with enough traffic, but never one across a change in a rate. */
export function presentStart(samples: readonly Sample[]): number {
  const last = samples[samples.length - 1] as Sample;
  const latest = indexBefore(samples, STATISTICS_LAG_SECONDS);
  const longest = indexBefore(samples, LONGEST_SPAN_SECONDS);
  const [burstyIn, burstyOut] = [burstiness(samples, longest, ARRIVED), burstiness(samples, longest, DONE)];
  let start = latest;
  for (const seconds of [LONGEST_SPAN_SECONDS / 4, LONGEST_SPAN_SECONDS / 2, LONGEST_SPAN_SECONDS]) {
    // However slow the polling, it takes several steps to tell a rate from a one-off.
    start = Math.max(0, Math.min(indexBefore(samples, seconds), samples.length - 4));
    const from = samples[start] as Sample;
    if (start === 0 || Math.max(ARRIVED(last) - ARRIVED(from), DONE(last) - DONE(from)) >= ENOUGH_MESSAGES * Math.max(burstyIn, burstyOut))
      break;
  }
  // A change near the start of the span shows only against what went before it.
  const earlier = indexBefore(samples, (last.at - (samples[start] as Sample).at) / 1000 + 2 * STATISTICS_LAG_SECONDS);
  const totals = last.booked ? [ARRIVED, DONE, FAILED] : [ARRIVED, DONE];
  let bursty = [burstyIn, burstyOut, last.booked ? burstiness(samples, longest, FAILED) : 1];
  // The plainest change need not be the last: a backlog is worked off, and then the rate falls back.
  for (let from = earlier; ;) {
    const after = Math.max(...totals.map((total, index) => afterChange(samples, from, latest, total, bursty[index] ?? 1)));
    if (after === from) return Math.max(start, from);
    from = after;
    bursty = totals.map((total) => burstiness(samples, after, total));
  }
}
