/** Flows on the simulator that the recorded brokers do not have. */
import { expect, test } from "vitest";
import { timeline } from "../support/timeline";
import { withTrailingStatistics } from "../support/trailing-statistics";

const SEEDS = [1, 2, 3, 4, 5];
const STEADY = { publishPerSecond: 10, consumers: 2, perConsumerPerSecond: 20 };

test.for(SEEDS)(
  "a queue that refuses what its consumers cannot take is not said to clear, and is sized for all that is offered (%i)",
  (seed) => {
    const watch = timeline({ seed });
    const orders = watch.broker.declare({ name: "orders", settings: { maxLength: 150, overflow: "reject-publish" } }).set(STEADY);
    withTrailingStatistics(watch, [orders]);
    watch.run(300);
    orders.set({ perConsumerPerSecond: 1.5 });
    watch.run(120);
    watch.run(120, () => {
      const { growth } = watch.views.get("orders");
      expect(growth.secondsToDrain).toBeNull();
      expect(growth.consumersNeeded).toBeGreaterThanOrEqual(6);
    });
  },
);

test.for(SEEDS)(
  "of two queues that share a dead-letter queue, only the one that rejects has dead letters, and neither loses any (%i)",
  (seed) => {
    const watch = timeline({ seed });
    const [failing, healthy] = ["failing", "healthy"].map((name) => watch.broker.declare({ name, deadLetterTo: "dead" }).set(STEADY));
    withTrailingStatistics(watch, [failing, healthy, watch.broker.declare({ name: "dead" })]);
    for (const rejectShare of [0, 0.01, 0.3, 0.01, 0]) {
      failing.set({ rejectShare });
      watch.run(400);
    }
    const none = { rejected: 0, unexplained: 0 };
    expect(watch.views.get("healthy").totals).toMatchObject({ ...none, deadLettered: 0 });
    expect(watch.views.get("failing").totals).toMatchObject(none);
    expect(watch.views.get("failing").totals.deadLettered / failing.truth.deadLettered).toBeCloseTo(1, 1);
  },
);

test("dead letters that a quorum queue keeps until their target takes them are not lost", () => {
  const watch = timeline();
  watch.broker.declare({ name: "dead" });
  const orders = watch.broker.declare({ name: "orders", type: "quorum", deadLetterTo: "dead" }).set(STEADY);
  watch.run(120);
  orders.set({ rejectShare: 0.3 });
  watch.distort = (snapshot) => {
    const [dead, source] = snapshot.queues.value.rows;
    [dead.ready, source.awaitingDeadLetter] = [0, orders.truth.deadLettered];
    return snapshot;
  };
  watch.run(300);
  expect(watch.views.get("orders").totals).toMatchObject({ rejected: 0, deadLettered: 0 });
});

test.for(SEEDS)("consumers that are a little too slow, with no prefetch limit, keep their messages in order (%i)", (seed) => {
  const watch = timeline({ seed });
  const orders = watch.broker.declare({ name: "orders" }).set({ ...STEADY, prefetch: 0 });
  watch.run(120);
  orders.set({ perConsumerPerSecond: 4.5 });
  watch.run(600);
  expect(watch.views.get("orders").oldestAge.seconds).toBeLessThan(120);
});
