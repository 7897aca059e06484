import { type Baseline, MARGIN, TIMES_USUAL, USUAL_SHARE, addValue, meanOf, newBaseline, quantileOf, shiftBaseline } from "./baseline";
import { DAY_SECONDS, shiftTimes } from "./timing";
import { WINDOW_SECONDS } from "./window";

/** One counter (unroutable publishes, connections opened) against the publishes that it goes with, now and as usual. */
export interface CounterRatio {
  at: number;
  partTotal: number;
  wholeTotal: number;
  /** Null until the counters have been read twice. */
  perSecond: { part: number; whole: number } | null;
  usualPart: Baseline;
  usualWhole: Baseline;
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
  /** It has been several times what is usual, and at least one a second. */
  large: boolean;
  /** When the caller last knew of a fault behind it. */
  blamedAt: number | null;
  /** A person said that it was. */
  expected?: true;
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

/** How long a smoothed rate takes to follow a change. */
export const SETTLING_SECONDS = 14;

export const usualOf = (baseline: Baseline): number => meanOf(baseline) ?? 0;

/** How far above its mean a rate swings. */
const swingOf = (baseline: Baseline): number => MARGIN * Math.max(0, quantileOf(baseline, USUAL_SHARE) - usualOf(baseline));

export function newCounterRatio({ at, part, whole }: Reading): CounterRatio {
  const usual = { usualPart: newBaseline(), usualWhole: newBaseline() };
  return { at, partTotal: part, wholeTotal: whole, perSecond: null, ...usual, anomaly: null };
}

/** Takes the totals as they are, where they do not follow on from the last ones. */
export function rebase(ratio: CounterRatio, { at, part, whole }: Reading): void {
  ratio.at = at;
  ratio.partTotal = part;
  ratio.wholeTotal = whole;
}

/** Moves on by one reading. Gives the anomaly that has just ended, if any. */
export function trackRatio(ratio: CounterRatio, reading: Reading): Anomaly | null {
  const { at } = reading;
  const seconds = (at - ratio.at) / 1000;
  const part = reading.part - ratio.partTotal;
  const whole = reading.whole - ratio.wholeTotal;
  rebase(ratio, reading);
  if (seconds <= 0 || part < 0 || whole < 0) return null;

  const rates = (ratio.perSecond ??= { part: part / seconds, whole: whole / seconds });
  const weight = 1 - Math.exp((-2 * seconds) / SETTLING_SECONDS);
  rates.part = toward(rates.part, part / seconds, weight);
  rates.whole = toward(rates.whole, whole / seconds, weight);

  const expected = Math.max(expectedPart(ratio, rates.whole), reading.explainedPerSecond ?? 0);
  const excess = rates.part - expected;
  const active = part > 0 && ratio.usualPart.weight >= SETTLING_SECONDS && excess > chance(ratio.usualPart, expected);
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
    anomaly.large ||= rates.part >= Math.max(1, TIMES_USUAL * expected);
  }
  if (at - anomaly.lastAt <= (reading.pauseSeconds ?? SETTLING_SECONDS) * 1000) return null;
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
function expectedPart({ usualPart, usualWhole }: CounterRatio, wholePerSecond: number): number {
  const share = usualOf(usualPart) / usualOf(usualWhole);
  // A part of several times the whole does not rise and fall with it.
  return Math.max(usualOf(usualPart), share <= TIMES_USUAL ? share * wholePerSecond : 0);
}

/** How far above the expected rate its usual swings, or random arrivals, may take it. */
const chance = (usual: Baseline, expected: number): number => Math.max(swingOf(usual), 4 * Math.sqrt(expected / SETTLING_SECONDS));

function displaces({ usualPart, usualWhole }: CounterRatio, restPerSecond: number, excess: number): boolean {
  const usualRest = usualOf(usualWhole) - usualOf(usualPart);
  const lost = usualRest - restPerSecond;
  return lost > Math.min(usualRest / 2, swingOf(usualWhole)) && excess > lost / 2 && excess < lost * 2;
}

function learn(ratio: CounterRatio, partPerSecond: number, wholePerSecond: number, seconds: number): void {
  addValue(ratio.usualPart, partPerSecond, seconds, ratio.at, WINDOW_SECONDS);
  addValue(ratio.usualWhole, wholePerSecond, seconds, ratio.at, WINDOW_SECONDS);
}

/** Counts an anomaly that ended by itself as part of what is usual. */
export function learnFrom(ratio: CounterRatio, anomaly: Anomaly): void {
  const seconds = (ratio.at - anomaly.since) / 1000;
  learn(ratio, anomaly.part / seconds, anomaly.whole / seconds, seconds);
}

/** Takes the present level as the usual one. */
export function startAfresh(ratio: CounterRatio): void {
  ratio.anomaly = null;
  ratio.usualPart = newBaseline();
  ratio.usualWhole = newBaseline();
}

/** A small step is soon the new normal, which follows a morning's ramp. A large one has to last a day. */
export const hasBecomeNormal = ({ since, large }: Anomaly, at: number): boolean =>
  (at - since) / 1000 > (large ? DAY_SECONDS : 2 * WINDOW_SECONDS);

export const anomalySeconds = ({ since, lastAt }: Anomaly): number => (lastAt - since) / 1000;

export function shiftCounterRatio(ratio: CounterRatio | null, byMs: number): void {
  shiftTimes(ratio, byMs, "at");
  if (ratio) for (const baseline of [ratio.usualPart, ratio.usualWhole]) shiftBaseline(baseline, byMs);
  shiftTimes(ratio?.anomaly, byMs, "since", "lastAt", "blamedAt");
}
