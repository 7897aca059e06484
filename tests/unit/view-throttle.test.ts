import { expect, test } from "vitest";
import { createViewThrottle } from "@/lib/store/views/view-throttle";

const calm = (at) => ({ at, state: "ok", ready: 0, consumers: 1 });
const tickOf = (queues, at) => new Map(Array.from({ length: queues }, (_, id) => [id, calm(at)]));

test("many calm queues are written every third poll, and their last view is never left out", () => {
  const pace = createViewThrottle();
  expect([0, 5000, 10_000, 15_000, 20_000].map((at) => pace(tickOf(100, at), at).size)).toEqual([100, 0, 0, 100, 0]);
  expect(pace(new Map(), 30_000).get(7)).toEqual(calm(20_000));
});

test.for([{ ready: 1 }, { state: "pending" }, { consumers: 0 }, null])("a change to %j is written at once", (change) => {
  const pace = createViewThrottle();
  pace(tickOf(100, 0), 0);
  pace(tickOf(100, 5000), 5000);
  const view = change && { ...calm(10_000), ...change };
  expect([...pace(tickOf(100, 10_000).set(7, view), 10_000)]).toEqual([[7, view]]);
  expect(pace(new Map(), 15_000).has(7)).toBe(false);
});

test("a few queues are written at every poll", () => {
  const pace = createViewThrottle();
  expect([0, 5000].map((at) => pace(tickOf(10, at), at).size)).toEqual([10, 10]);
});
