import { type RunningMean, addToMean, newRunningMean } from "./running-mean";
import { shiftTimes } from "./timing";

/** One counter (unroutable publishes, connections opened) against the publishes that it goes with, now and as usual. */
export interface RatioBaseline {
  at: number;
  partTotal: number;
  wholeTotal: number;
  /** Null until the counters have been read twice. */
  perSecond: { part: number; whole: number } | null;
  usualPart: RunningMean;
  usualWhole: RunningMean;
  anomaly: Anomaly | null;
}

/** A time in which the part runs above what is usual. Nothing is learned while it lasts. */
export interface Anomaly {
  since: number;
  /** When it was last seen to go on, and for how long in all. */
  lastAt: number;
  activeSeconds: number;
  /** For how much of that time the rest of the whole fell by about as much as the part rose. */
  displacedSeconds: number;
  expectedPerSecond: number;
  /** Counted since it began. */
  part: number;
  whole: number;
  /** It has been several times what is usual, and no trickle. */
  large: boolean;
  /** When the caller last knew of a fault behind it. */
  blamedAt: number | null;
}

export interface Reading {
  at: number;
  part: number;
  whole: number;
  /** How much of the part, a second, is known to be harmless. */
  explainedPerSecond?: number;
  /** How long an anomaly may pause before it is over. */
  pauseSeconds?: number;
}

const SMOOTHING_SECONDS = 7;
const MEMORY_SECONDS = 600;
const WARM_UP_SECONDS = 14;
const PAUSE_SECONDS = 14;
const LARGE = { timesUsual: 3, perSecond: 1 };
/** A part of more than this many times the whole does not rise and fall with it. */
const MOST_PER_WHOLE = 3;

export function newRatioBaseline({ at, part, whole }: Reading): RatioBaseline {
  const usual = { usualPart: newRunningMean(), usualWhole: newRunningMean() };
  return { at, partTotal: part, wholeTotal: whole, perSecond: null, ...usual, anomaly: null };
}

/** Takes the totals as they are, where they do not follow on from the last ones. */
export function rebase(ratio: RatioBaseline, { at, part, whole }: Reading): void {
  ratio.at = at;
  ratio.partTotal = part;
  ratio.wholeTotal = whole;
}

/** Moves on by one reading. Gives the anomaly that has just ended, if any. */
export function trackRatio(ratio: RatioBaseline, reading: Reading): Anomaly | null {
  const { at } = reading;
  const seconds = (at - ratio.at) / 1000;
  const part = reading.part - ratio.partTotal;
  const whole = reading.whole - ratio.wholeTotal;
  rebase(ratio, reading);
  if (seconds <= 0 || part < 0 || whole < 0) return null;

  const rates = (ratio.perSecond ??= { part: part / seconds, whole: whole / seconds });
  const weight = 1 - Math.exp(-seconds / SMOOTHING_SECONDS);
  rates.part = toward(rates.part, part / seconds, weight);
  rates.whole = toward(rates.whole, whole / seconds, weight);

  const expected = Math.max(expectedPart(ratio, rates.whole), reading.explainedPerSecond ?? 0);
  const excess = rates.part - expected;
  const active = part > 0 && ratio.usualPart.seconds >= WARM_UP_SECONDS && excess > chance(ratio.usualPart, expected);
  if (active) ratio.anomaly ??= newAnomaly(at);
  const { anomaly } = ratio;
  if (!anomaly) {
    learn(ratio, rates.part, rates.whole, seconds);
    return null;
  }

  anomaly.part += part;
  anomaly.whole += whole;
  anomaly.expectedPerSecond = expected;
  if (active) {
    anomaly.lastAt = at;
    anomaly.activeSeconds += seconds;
    if (displaces(ratio, rates.whole - rates.part, excess)) anomaly.displacedSeconds += seconds;
    anomaly.large ||= rates.part >= Math.max(LARGE.perSecond, LARGE.timesUsual * expected);
  }
  if (at - anomaly.lastAt <= (reading.pauseSeconds ?? PAUSE_SECONDS) * 1000) return null;
  ratio.anomaly = null;
  rates.part = part / seconds;
  return anomaly;
}

const newAnomaly = (at: number): Anomaly => ({
  since: at,
  lastAt: at,
  activeSeconds: 0,
  displacedSeconds: 0,
  expectedPerSecond: 0,
  part: 0,
  whole: 0,
  large: false,
  blamedAt: null,
});

/** A smoothed rate would never reach nothing by itself. */
function toward(smoothed: number, latest: number, weight: number): number {
  const next = smoothed + weight * (latest - smoothed);
  return latest === 0 && next < 0.001 ? 0 : next;
}

/** The usual rate, or the usual share of today's traffic if that is more. */
function expectedPart({ usualPart, usualWhole }: RatioBaseline, wholePerSecond: number): number {
  const share = usualPart.mean / usualWhole.mean;
  return share <= MOST_PER_WHOLE ? Math.max(usualPart.mean, share * wholePerSecond) : usualPart.mean;
}

/** How far above the expected rate its usual swings, or random arrivals, may take it. */
const chance = (usual: RunningMean, expected: number): number =>
  Math.max(3 * Math.sqrt(usual.variance), 4 * Math.sqrt(expected / (2 * SMOOTHING_SECONDS)));

function displaces({ usualPart, usualWhole }: RatioBaseline, restPerSecond: number, excess: number): boolean {
  const usualRest = usualWhole.mean - usualPart.mean;
  const lost = usualRest - restPerSecond;
  return lost > Math.min(usualRest / 2, 3 * Math.sqrt(usualWhole.variance)) && excess > lost / 2 && excess < lost * 2;
}

function learn(ratio: RatioBaseline, partPerSecond: number, wholePerSecond: number, seconds: number): void {
  addToMean(ratio.usualPart, partPerSecond, seconds, MEMORY_SECONDS);
  addToMean(ratio.usualWhole, wholePerSecond, seconds, MEMORY_SECONDS);
}

/** Counts an anomaly that ended by itself as part of what is usual. */
export function learnFrom(ratio: RatioBaseline, anomaly: Anomaly): void {
  const seconds = (ratio.at - anomaly.since) / 1000;
  learn(ratio, anomaly.part / seconds, anomaly.whole / seconds, seconds);
}

/** Takes the present level as the usual one. */
export function startAfresh(ratio: RatioBaseline): void {
  ratio.anomaly = null;
  ratio.usualPart = newRunningMean();
  ratio.usualWhole = newRunningMean();
}

const NEW_NORMAL_MS = { small: 600_000, large: 86_400_000 };

/** A small step is soon the new normal, which follows a morning's ramp. A large one has to last a day. */
export const hasBecomeNormal = ({ since, large }: Anomaly, at: number): boolean => at - since > NEW_NORMAL_MS[large ? "large" : "small"];

export const anomalySeconds = ({ since, lastAt }: Anomaly): number => (lastAt - since) / 1000;

export function shiftRatioBaseline(ratio: RatioBaseline | null, byMs: number): void {
  shiftTimes(ratio, byMs, "at");
  shiftTimes(ratio?.anomaly, byMs, "since", "lastAt", "blamedAt");
}
