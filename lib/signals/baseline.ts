import { addTo } from "@/lib/text/grouping";
import { DAY_SECONDS, HOUR_SECONDS, STATISTICS_LAG_SECONDS, WEEK_SECONDS, shiftTimes } from "./timing";

/** What is usual for one quantity: a bounded summary of its distribution, in which old values fade. */
export interface Baseline {
  /** In rising order: the highest value in each bucket, and the weight of all that fell in it. */
  buckets: Bucket[];
  weight: number;
  /** Of each value times its weight. */
  sum: number;
  /** When the weights were last halved, and how many values have come since. */
  halvedAt: number;
  added: number;
  /** Values that raised an incident or passed the limit, oldest first. They are no part of the distribution. */
  outliers: Outlier[];
}

type Bucket = [value: number, weight: number];

export interface Outlier {
  /** When it began. */
  at: number;
  value: number;
  /** A person said that it was. */
  expected?: true;
  /** Something was plainly broken, so it says nothing of other times of day. */
  fault?: true;
}

export const newBaseline = (): Baseline => ({ buckets: [], weight: 0, sum: 0, halvedAt: 0, added: 0, outliers: [] });

/** So many values are enough to go by, and so many that fail to come are no chance. */
export const ENOUGH_VALUES = 20;
/** Long enough for a monthly job, and for a weekly one to recur. */
const REMEMBERED_WEEKS = 5;
/** Once or twice can be a fault. */
export const RECURRENCES = 3;
/** A rate or a share is unusual from this many times its mean. */
export const TIMES_USUAL = 3;
/** An alert that is firing goes on until its value is under this share of the limit. */
export const RECOVERY = 0.8;
/** The quantile that counts as usual. Of a value an hour, it leaves out the few highest of a fortnight. */
export const USUAL_SHARE = 0.99;

/** Four buckets to each doubling. */
const bucketOf = (value: number): number => Math.ceil(4 * Math.log2(value));

function halve(baseline: Baseline, at: number): void {
  const halved = baseline.buckets.map(([value, weight]): Bucket => [value, weight / 2]);
  baseline.buckets = halved.filter(([, weight]) => weight > 2 ** -REMEMBERED_WEEKS);
  baseline.weight /= 2;
  baseline.sum /= 2;
  baseline.halvedAt = at;
  baseline.added = 0;
}

/** Adds an ordinary value. Weights halve each `halfLifeSeconds`, or more slowly where values are rare. */
export function addValue(baseline: Baseline, value: number, weight: number, at: number, halfLifeSeconds: number): void {
  if (weight <= 0) return;
  if (baseline.weight === 0) baseline.halvedAt = at;
  if (baseline.added >= ENOUGH_VALUES && at - baseline.halvedAt >= halfLifeSeconds * 1000) halve(baseline, at);
  baseline.added++;
  baseline.weight += weight;
  baseline.sum += value * weight;

  const { buckets } = baseline;
  const above = buckets.findIndex((bucket) => bucket[0] >= value);
  const index = above < 0 ? buckets.length : above;
  const own = bucketOf(value);
  const bucket = [buckets[index], buckets[index - 1]].find((near) => near && bucketOf(near[0]) === own);
  if (!bucket) buckets.splice(index, 0, [value, weight]);
  else {
    bucket[0] = Math.max(bucket[0], value);
    bucket[1] += weight;
  }
}

/** Null until there has been a value. */
export const meanOf = ({ sum, weight }: Baseline): number | null => (weight > 0 ? sum / weight : null);

/** The value that this share of the weight does not exceed, rounded up to the highest in its bucket. 0 with no values. */
export function quantileOf({ buckets, weight }: Baseline, share: number): number {
  let above = 0;
  for (let index = buckets.length - 1; index > 0; index--) {
    const bucket = buckets[index] as Bucket;
    above += bucket[1];
    if (above > weight * (1 - share)) return bucket[0];
  }
  return buckets[0]?.[0] ?? 0;
}

const daysBetween = (from: number, to: number): number => (to - from) / 1000 / DAY_SECONDS;
const isRemembered = (outlier: Outlier, at: number): boolean => at - outlier.at < REMEMBERED_WEEKS * WEEK_SECONDS * 1000;

/** Within an hour and a half of that time of day, which allows for daylight saving. */
function isNear(outlier: Outlier, at: number): boolean {
  const days = daysBetween(outlier.at, at);
  return Math.abs(days - Math.round(days)) * DAY_SECONDS <= 1.5 * HOUR_SECONDS;
}

/** The least of the day that has the most. Dropping the oldest would lose all sign of how long frequent outliers have gone on. */
function leastNeeded(near: Outlier[], at: number): Outlier | undefined {
  const byDay = new Map<number, Outlier[]>();
  for (const outlier of near) addTo(byDay, Math.round(daysBetween(outlier.at, at)), outlier);
  const [fullest] = [...byDay.values()].sort((a, b) => b.length - a.length);
  return fullest?.sort((a, b) => Number(a.expected ?? 0) - Number(b.expected ?? 0) || a.value - b.value || b.at - a.at)[0];
}

/** Keeps an outlier, in place of any that began at the same moment. Of too many at one time of day, one goes. */
export function addOutlier(baseline: Baseline, outlier: Outlier): void {
  const kept = baseline.outliers.filter((other) => other.at !== outlier.at && isRemembered(other, outlier.at));
  const near = kept.filter((other) => isNear(other, outlier.at));
  const dropped = near.length >= ENOUGH_VALUES ? leastNeeded(near, outlier.at) : undefined;
  baseline.outliers = [...kept.filter((other) => other !== dropped), outlier];
}

/**
 * Why outliers count as usual: a person expected one, they come at this time of day, they outnumber the ordinary values, or they
 * come at all times of day.
 */
export interface Excuse {
  value: number;
  because: "expected" | "recurring" | "common" | "scattered";
}

/** The highest of several that are alike: it counts only up to twice what has recurred. */
function recurringValue(values: number[]): number {
  values.sort((a, b) => b - a);
  return Math.min(values[0] ?? 0, 2 * (values[RECURRENCES - 1] ?? 0));
}

/** The highest of each time of day. */
function byTimeOfDay(outliers: Outlier[]): number[] {
  const highest: Outlier[] = [];
  for (const outlier of outliers.toSorted((a, b) => b.value - a.value))
    if (!highest.some((other) => isNear(other, outlier.at))) highest.push(outlier);
  return highest.map(({ value }) => value);
}

function findExcuses({ outliers, weight }: Baseline, at: number, timed: boolean): Excuse[] {
  const remembered = outliers.filter((outlier) => isRemembered(outlier, at));
  const byDay = new Map<number, number>();
  let expected = 0;
  for (const outlier of remembered) {
    const near = isNear(outlier, at);
    if (outlier.expected && (near || !timed)) expected = Math.max(expected, outlier.value);
    const day = Math.round(daysBetween(outlier.at, at));
    if (near) byDay.set(day, Math.max(outlier.value, byDay.get(day) ?? 0));
  }
  const excuses: Excuse[] = [
    { because: "expected", value: expected },
    { because: "common", value: remembered.length >= weight ? recurringValue(remembered.map(({ value }) => value)) : 0 },
    { because: "recurring", value: recurringValue([...byDay.values()]) },
    { because: "scattered", value: recurringValue(byTimeOfDay(remembered.filter(({ fault }) => !fault))) },
  ];
  return excuses.filter(({ value }) => value > 0).sort((a, b) => b.value - a.value);
}

const NO_EXCUSES: readonly Excuse[] = [];
/** Limits are read at every poll. A list of outliers is replaced and never changed, so what follows from it can be kept. */
const found = new WeakMap<Outlier[], { roundedAt: number; weight: number; excuses: Excuse[] }>();

/** Highest first, for something that began `at`. With `timed`, an expected outlier holds for its time of day alone. */
export function excusesAt(baseline: Baseline, at: number, timed: boolean): readonly Excuse[] {
  const { outliers } = baseline;
  if (outliers.length === 0) return NO_EXCUSES;
  const tenthOfHourMs = HOUR_SECONDS * 100;
  const roundedAt = Math.round(at / tenthOfHourMs) * tenthOfHourMs;
  const weight = Math.ceil(Math.min(baseline.weight, outliers.length + 1));
  let known = found.get(outliers);
  if (known?.roundedAt !== roundedAt || known.weight !== weight)
    found.set(outliers, (known = { roundedAt, weight, excuses: findExcuses(baseline, roundedAt, timed) }));
  return known.excuses;
}

export const clamp = (value: number, floor: number, ceiling: number): number => Math.min(ceiling, Math.max(floor, value));

/** How a limit follows from a baseline. */
export interface Bounds {
  /** The quantile that counts as usual. */
  share: number;
  /** How many times that the limit is. */
  times: number;
  floor: number;
  /** No ordinary value lifts the limit past the first, nor do scattered outliers. Nothing lifts it past the second. */
  ceiling: number;
  outlierCeiling: number;
  /** What is expected at one time of day says nothing of the others. */
  timed: boolean;
}

export interface Limit {
  value: number;
  /** What it would be with no outlier excused. A higher value is an outlier itself. */
  ordinary: number;
  usual: number;
  /** Set where it decides the limit. */
  excuse: Excuse | null;
  bounds: Bounds;
}

/** The next value may well exceed those that were seen. */
export const MARGIN = 1.5;

export const ceilingUnder = (excuse: Excuse | null, bounds: Bounds): number =>
  excuse && excuse.because !== "scattered" ? bounds.outlierCeiling : bounds.ceiling;

/** The limit on something that began `at`: `clamp(k × baseline, floor, ceiling)`, or twice an excused outlier. */
export function limitOf(baseline: Baseline, bounds: Bounds, at: number): Limit {
  const usual = quantileOf(baseline, bounds.share);
  // Polls can see one duration as longer at one time than at another, by up to the statistics' lag.
  const ordinary = clamp(Math.max(bounds.times * usual, usual + STATISTICS_LAG_SECONDS), bounds.floor, bounds.ceiling);
  const limit: Limit = { value: ordinary, ordinary, usual, excuse: null, bounds };
  for (const excuse of excusesAt(baseline, at, bounds.timed)) {
    const value = Math.min(2 * excuse.value, ceilingUnder(excuse, bounds));
    if (value > limit.value) Object.assign(limit, { value, excuse });
  }
  return limit;
}

/** When the clock is set. */
export function shiftBaseline(baseline: Baseline, byMs: number): void {
  shiftTimes(baseline, byMs, "halvedAt");
  baseline.outliers = baseline.outliers.map((outlier) => ({ ...outlier, at: outlier.at + byMs }));
}
