import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { type Bounds, addOutlier, addValue, limitOf, meanOf, newBaseline, quantileOf } from "@/lib/signals/baseline";
import { EXCESS_FAILURES, excessFailures, logFailures, newFailureLog } from "@/lib/signals/failure-evidence";
import { addWork, evidenceOf } from "@/lib/signals/shortfall";
import { WEEK_SECONDS } from "@/lib/signals/timing";
import { seededRandom } from "@/tests/support/traffic/random";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const BOUNDS: Bounds = { share: 1, times: 1.5, floor: 60, ceiling: 900, outlierCeiling: 7200, timed: true };
const values = fc.array(fc.double({ min: 0.001, max: 1e6, noNaN: true }), { minLength: 1, maxLength: 300 });

function baselineOf(all: number[]) {
  const baseline = newBaseline();
  for (const value of all) addValue(baseline, value, 1, DAY, WEEK_SECONDS);
  return baseline;
}

/** Of a baseline that has seen a hundred quiet hours. */
function limitAfter(outliers: { at: number; value: number; expected?: true; fault?: true }[], at: number) {
  const baseline = baselineOf(Array(100).fill(0));
  for (const outlier of outliers) addOutlier(baseline, outlier);
  return limitOf(baseline, BOUNDS, at).value;
}

describe("a baseline", () => {
  test("gives the exact mean, and quantiles to within a fifth, from a bounded summary", () => {
    fc.assert(
      fc.property(values, fc.constantFrom(0.1, 0.5, 0.9, 1), (all, share) => {
        const baseline = baselineOf(all);
        const sorted = all.toSorted((a, b) => a - b);
        const rank = all.length * share;
        expect(meanOf(baseline)! / (all.reduce((sum, value) => sum + value) / all.length)).toBeCloseTo(1);
        expect(quantileOf(baseline, share)).toBeGreaterThanOrEqual(sorted[Math.max(0, Math.ceil(rank) - 2)]!);
        expect(quantileOf(baseline, share)).toBeLessThanOrEqual(sorted[Math.min(all.length - 1, Math.floor(rank))]! * 1.2);
        expect(baseline.buckets.length).toBeLessThanOrEqual(121);
      }),
    );
  });

  test("never lifts a limit past its ceiling", () => {
    fc.assert(
      fc.property(values, values, (ordinary, outliers) => {
        const baseline = baselineOf(ordinary);
        expect(limitOf(baseline, BOUNDS, DAY).value).toBeLessThanOrEqual(BOUNDS.ceiling);
        outliers.forEach((value, index) => addOutlier(baseline, { at: index * HOUR, value, expected: true }));
        expect(limitOf(baseline, BOUNDS, DAY).value).toBeLessThanOrEqual(BOUNDS.outlierCeiling);
      }),
    );
  });

  test("forgets a high value within six weeks", () => {
    const baseline = baselineOf([500]);
    for (let hour = 0; hour < 6 * 7 * 24; hour++) addValue(baseline, 10, 1, DAY + hour * HOUR, WEEK_SECONDS);
    expect(quantileOf(baseline, 1)).toBe(10);
  });
});

describe("an outlier", () => {
  const nightly = (days: number[]) => days.map((day) => ({ at: day * DAY + 2 * HOUR, value: 1000 }));

  test("teaches nothing once or twice", () => expect(limitAfter(nightly([1, 2]), 3 * DAY + 2 * HOUR)).toBe(60));

  test.for([{ days: [1, 2, 3] }, { days: [1, 8, 15] }])(
    "holds for its own time of day alone once it has come on days $days",
    ({ days }) => {
      expect([2, 3, 14].map((hour) => limitAfter(nightly(days), 22 * DAY + hour * HOUR))).toEqual([2000, 2000, 60]);
    },
  );

  test("that comes every few minutes is learned no later than one that comes now and then", () => {
    const frequent = (hours: number) => Array.from({ length: hours * 20 }, (_, index) => ({ at: (index * HOUR) / 20, value: 400 }));
    expect([1, 4].map((hours) => limitAfter(frequent(hours), hours * HOUR))).toEqual([60, 800]);
    const nights = [0, 1, 2].flatMap((day) => frequent(1.5).map(({ at }) => ({ at: day * DAY + at, value: 1000, fault: true as const })));
    expect(limitAfter(nights, 3 * DAY + HOUR / 2)).toBe(2000);
  });

  test("is forgotten after five weeks", () => expect(limitAfter(nightly([1, 2, 3]), 37 * DAY + 2 * HOUR)).toBe(60));

  test("that was expected holds at once, for its time of day", () => {
    const expected = [{ at: 2 * HOUR, value: 1000, expected: true as const }];
    expect([2, 14].map((hour) => limitAfter(expected, DAY + hour * HOUR))).toEqual([2000, 60]);
  });

  test("at three times of day holds all day, under the ordinary ceiling, unless it was a fault", () => {
    const spikes = [2, 9, 17].map((hour) => ({ at: hour * HOUR, value: 1000 }));
    const faults = spikes.map((spike) => ({ ...spike, fault: true as const }));
    expect([spikes, faults].map((outliers) => limitAfter(outliers, DAY + 13 * HOUR))).toEqual([900, 60]);
  });
});

test("evidence of a slowdown comes after the same missed work on a queue of any speed, and none comes at the usual pace", () => {
  const evidenceAfter = (perPoll: number, share: number) => {
    let shortfall = null;
    for (let expected = 0; expected < 100; expected += perPoll)
      shortfall = addWork(shortfall, { expected: perPoll, finished: perPoll * share, seconds: 5 });
    return shortfall ? evidenceOf(shortfall) : 0;
  };
  expect(evidenceAfter(0.25, 0.05)).toBeCloseTo(evidenceAfter(50, 0.05));
  expect([0, 0.05, 0.5, 0.9].map((share) => Math.round(evidenceAfter(10, share)))).toEqual([80, 61, 6, 0]);
});

describe("evidence of failures", () => {
  function pollsUntilRaised(seed: number, share: number, perPoll: number, polls: number) {
    const random = seededRandom(seed);
    const log = newFailureLog();
    for (let poll = 1; poll <= polls; poll++) {
      logFailures(log, Array.from({ length: perPoll }).filter(() => random.chance(share)).length, perPoll, 5);
      if (excessFailures(log, 0.05).excess >= EXCESS_FAILURES) return poll;
    }
    return null;
  }

  test.for([1, 2, 3, 4, 5])("tells half from the usual 1.5% (seed %i)", (seed) => {
    expect(pollsUntilRaised(seed, 0.015, 10, 5000)).toBeNull();
    expect(pollsUntilRaised(seed, 0.5, 1, 100)).toBeLessThan(40);
  });

  test("loses nothing to a poll at which a late counter showed no failure", () => {
    const log = newFailureLog();
    for (const failed of [100, 0, 200, 0]) logFailures(log, failed, 50 + failed, 5);
    expect([10, 0].map((lateSeconds) => excessFailures(log, 0.02, lateSeconds).excess >= EXCESS_FAILURES)).toEqual([true, false]);
  });

  test("takes one batch that fails for no rate", () => {
    const log = newFailureLog();
    logFailures(log, 5000, 5000, 5);
    expect(excessFailures(log, 0.05).excess).toBeLessThan(EXCESS_FAILURES);
  });
});
