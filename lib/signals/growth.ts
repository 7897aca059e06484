import { TIMES_USUAL } from "./baseline";
import { type Sample, depthOf, sureSeconds } from "./window";

/** The present rise in depth, from its foot. One noisy dip does not end it; a real fall or a long plateau does. */
export interface Rise {
  fromDepth: number;
  seconds: number;
  /** How much of that it may not have been rising: it began somewhere in a long step. */
  unsureSeconds: number;
  steps: number;
  peak: number;
  secondsSincePeak: number;
  /** How much of it went down. */
  fallingSeconds: number;
  /** Messages in and out since the foot, which is what chance scales with. */
  traffic: number;
}

export const riseFrom = (depth: number): Rise => ({
  fromDepth: depth,
  seconds: 0,
  unsureSeconds: 0,
  steps: 0,
  peak: depth,
  secondsSincePeak: 0,
  fallingSeconds: 0,
  traffic: 0,
});

/** Depth that has risen for this long is growing, and depth that has not has levelled off. */
export const SHORTEST_DRAIN_INTERVAL_SECONDS = 30;
const FALL_THAT_ENDS_IT = 0.4;

export function followRise(before: Rise, previous: Sample, sample: Sample, traffic: number): Rise {
  const depth = depthOf(sample);
  const seconds = (sample.at - previous.at) / 1000;
  // A step of several times all that went before is where the rise really begins.
  const dwarfs = depth - before.peak > TIMES_USUAL * (before.peak - before.fromDepth);
  const rise = dwarfs ? riseFrom(depthOf(previous)) : before;
  rise.seconds += seconds;
  if (rise.steps++ === 0) rise.unsureSeconds = seconds - sureSeconds(seconds);
  rise.traffic += traffic;
  if (depth < depthOf(previous)) rise.fallingSeconds += seconds;
  rise.secondsSincePeak = depth > rise.peak ? 0 : rise.secondsSincePeak + seconds;
  rise.peak = Math.max(rise.peak, depth);
  const fellBack = depth <= rise.peak - FALL_THAT_ENDS_IT * (rise.peak - rise.fromDepth);
  const levelled = rise.secondsSincePeak > Math.max(SHORTEST_DRAIN_INTERVAL_SECONDS, rise.seconds / 2);
  return fellBack || levelled ? riseFrom(depth) : rise;
}

/** Fewer than this are no backlog, however slowly the queue works: their age is what matters then. */
export const SMALLEST_BACKLOG = 30;
const STANDARD_DEVIATIONS = 3.5;

/** The gain that random arrivals alone would hardly ever give a queue that keeps up. */
export const gainBeyondChance = (traffic: number): number => STANDARD_DEVIATIONS * Math.sqrt(traffic);
