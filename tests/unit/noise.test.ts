import { expect, test } from "vitest";
import { NOISY_QUEUES, watchConcurrentQueue, watchNoisyQueue } from "../support/noisy-queue";

const SEEDS = Array.from({ length: 20 }, (_, index) => index + 1);

test.for(NOISY_QUEUES)("statistics that disagree raise nothing in two hours of %j", (queue) => {
  for (const seed of SEEDS) expect(watchNoisyQueue({ ...queue, hours: 2, seed }).pages, `seed ${seed}`).toEqual([]);
});

test("the same noise does not hide an overload", () => {
  expect(watchNoisyQueue({ ...NOISY_QUEUES[0], busy: 1.3, hours: 0.05, seed: 1 }).pages).toMatchObject([{ rule: "depth-growth" }]);
});

test.for([1, 2, 3, 4, 5])("consumers that take on hundreds at once, each for 10 s, are not falling behind (seed %i)", (seed) => {
  expect(watchConcurrentQueue(seed).pages).toEqual([]);
});
