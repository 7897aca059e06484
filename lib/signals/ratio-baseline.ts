import { type RunningMean, addToMean, newRunningMean } from "./running-mean";

/** One counter (unroutable publishes, connections opened) against the publishes that it goes with, now and as usual. */
export interface Portion {
  at: number;
  partTotal: number;
  wholeTotal: number;
  /** Null until the counters have been read twice. */
  perSecond: { part: number; whole: number } | null;
  usualPart: RunningMean;
  usualWhole: RunningMean;
  surge: Surge | null;
}

/** A time in which the part runs above what is usual. Nothing is learned while it lasts. */
export interface Surge {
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
  /** How long a surge may pause before it is over. */
  pauseSeconds?: number;
}

const SMOOTHING_SECONDS = 7;
const MEMORY_SECONDS = 600;
const WARM_UP_SECONDS = 14;
const PAUSE_SECONDS = 14;
const LARGE = { timesUsual: 3, perSecond: 1 };
/** A part of more than this many times the whole does not rise and fall with it. */
const MOST_PER_WHOLE = 3;

export function newPortion({ at, part, whole }: Reading): Portion {
  const usual = { usualPart: newRunningMean(), usualWhole: newRunningMean() };
  return { at, partTotal: part, wholeTotal: whole, perSecond: null, ...usual, surge: null };
}

/** Takes the totals as they are, where they do not follow on from the last ones. */
export function rebase(portion: Portion, { at, part, whole }: Reading): void {
  portion.at = at;
  portion.partTotal = part;
  portion.wholeTotal = whole;
}

/** Moves on by one reading. Gives the surge that has just ended, if any. */
export function followPortion(portion: Portion, reading: Reading): Surge | null {
  const { at } = reading;
  const seconds = (at - portion.at) / 1000;
  const part = reading.part - portion.partTotal;
  const whole = reading.whole - portion.wholeTotal;
  rebase(portion, reading);
  if (seconds <= 0 || part < 0 || whole < 0) return null;

  const rates = (portion.perSecond ??= { part: part / seconds, whole: whole / seconds });
  const weight = 1 - Math.exp(-seconds / SMOOTHING_SECONDS);
  rates.part = toward(rates.part, part / seconds, weight);
  rates.whole = toward(rates.whole, whole / seconds, weight);

  const expected = Math.max(expectedPart(portion, rates.whole), reading.explainedPerSecond ?? 0);
  const excess = rates.part - expected;
  const active = part > 0 && portion.usualPart.seconds >= WARM_UP_SECONDS && excess > chance(portion.usualPart, expected);
  if (active) portion.surge ??= newSurge(at);
  const { surge } = portion;
  if (!surge) {
    learn(portion, rates.part, rates.whole, seconds);
    return null;
  }

  surge.part += part;
  surge.whole += whole;
  surge.expectedPerSecond = expected;
  if (active) {
    surge.lastAt = at;
    surge.activeSeconds += seconds;
    if (displaces(portion, rates.whole - rates.part, excess)) surge.displacedSeconds += seconds;
    surge.large ||= rates.part >= Math.max(LARGE.perSecond, LARGE.timesUsual * expected);
  }
  if (at - surge.lastAt <= (reading.pauseSeconds ?? PAUSE_SECONDS) * 1000) return null;
  portion.surge = null;
  rates.part = part / seconds;
  return surge;
}

const newSurge = (at: number): Surge => ({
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
function expectedPart({ usualPart, usualWhole }: Portion, wholePerSecond: number): number {
  const share = usualPart.mean / usualWhole.mean;
  return share <= MOST_PER_WHOLE ? Math.max(usualPart.mean, share * wholePerSecond) : usualPart.mean;
}

/** How far above the expected rate its usual swings, or random arrivals, may take it. */
const chance = (usual: RunningMean, expected: number): number =>
  Math.max(3 * Math.sqrt(usual.variance), 4 * Math.sqrt(expected / (2 * SMOOTHING_SECONDS)));

function displaces({ usualPart, usualWhole }: Portion, restPerSecond: number, excess: number): boolean {
  const usualRest = usualWhole.mean - usualPart.mean;
  const lost = usualRest - restPerSecond;
  return lost > Math.min(usualRest / 2, 3 * Math.sqrt(usualWhole.variance)) && excess > lost / 2 && excess < lost * 2;
}

function learn(portion: Portion, partPerSecond: number, wholePerSecond: number, seconds: number): void {
  addToMean(portion.usualPart, partPerSecond, seconds, MEMORY_SECONDS);
  addToMean(portion.usualWhole, wholePerSecond, seconds, MEMORY_SECONDS);
}

/** Counts a surge that ended by itself as part of what is usual. */
export function learnFrom(portion: Portion, surge: Surge): void {
  const seconds = (portion.at - surge.since) / 1000;
  learn(portion, surge.part / seconds, surge.whole / seconds, seconds);
}

/** Takes the present level as the usual one. */
export function startAfresh(portion: Portion): void {
  portion.surge = null;
  portion.usualPart = newRunningMean();
  portion.usualWhole = newRunningMean();
}

const NEW_NORMAL_MS = { small: 600_000, large: 86_400_000 };

/** A small step is soon the new normal, which follows a morning's ramp. A large one has to last a day. */
export const hasBecomeNormal = ({ since, large }: Surge, at: number): boolean => at - since > NEW_NORMAL_MS[large ? "large" : "small"];

export const surgeSeconds = ({ since, lastAt }: Surge): number => (lastAt - since) / 1000;
