/**
 * A cumulative sum (CUSUM) of the messages that busy consumers should have finished at their usual pace, and did not.
 * Evidence that adds up suits queues of every speed: a fast one shows a slowdown in seconds, and a slow one in minutes.
 */
export interface Shortfall {
  expected: number;
  finished: number;
  /** Since it began, and since it last grew. */
  seconds: number;
  secondsSincePeak: number;
  peak: number;
}

/** A pace above this share of the usual one is no slowdown. */
export const SLOW_SHARE = 0.8;

const missing = ({ expected, finished }: Shortfall): number => SLOW_SHARE * expected - finished;

export type Work = Pick<Shortfall, "expected" | "finished" | "seconds">;

/** Adds one poll's work. Null once the consumers have made up for it. */
export function addWork(before: Shortfall | null, work: Work): Shortfall | null {
  if (!before && SLOW_SHARE * work.expected <= work.finished) return null;
  const shortfall = before ?? { expected: 0, finished: 0, seconds: 0, secondsSincePeak: 0, peak: 0 };
  shortfall.expected += work.expected;
  shortfall.finished += work.finished;
  shortfall.seconds += work.seconds;
  const sum = missing(shortfall);
  shortfall.secondsSincePeak = sum > shortfall.peak ? 0 : shortfall.secondsSincePeak + work.seconds;
  shortfall.peak = Math.max(shortfall.peak, sum);
  return sum > 0 ? shortfall : null;
}

/** The log-likelihood ratio of the pace that was seen against the slowest usual one, were finishes to come at random. */
export function evidenceOf(shortfall: Shortfall): number {
  const { expected, finished } = shortfall;
  return missing(shortfall) - (finished > 0 ? finished * Math.log((SLOW_SHARE * expected) / finished) : 0);
}
