import { expect, test } from "vitest";
import { liveQueue } from "@/tests/month/live";
import { scoreLives } from "@/tests/month/score";
import { generateTraces } from "@/tests/month/traces";
import { seededRandom } from "@/tests/support/traffic/random";

const DAYS = 2;
const SEEDS = Array.from({ length: 12 }, (_, seed) => seed);

// Each seed takes another of the month's queues. `npm run bench -- month` runs them all, for 28 days.
test("on two days of generated traffic every harmful fault is caught, and few alerts are needless", () => {
  const lives = SEEDS.map((seed) => liveQueue(seed, generateTraces(seededRandom(seed), DAYS), DAYS, seed));
  const { faults, uncaused, harmful, ninetiethSeconds } = scoreLives(lives, DAYS);
  expect(harmful).toBeGreaterThan(40);
  expect(faults.filter((fault) => fault.harmful && fault.seconds === Infinity)).toEqual([]);
  expect(ninetiethSeconds).toBeLessThanOrEqual(200);
  const needless = uncaused.filter((incident) => incident.needless);
  expect(needless.length / lives.length, JSON.stringify(needless)).toBeLessThanOrEqual(0.25);
  expect(needless.filter(({ severity }) => severity === "critical")).toEqual([]);
});
