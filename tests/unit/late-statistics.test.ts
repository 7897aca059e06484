/** A busy broker can miss a round of one kind of statistics, which then trail the others for minutes. */
import { expect, test } from "vitest";
import { timeline } from "../support/timeline";

/** From the next poll on, what `pick` gives of a queue's row is as it was that many polls ago; the last of `lags` stays. */
function trail(watch, name: string, pick: (row) => object, fields: string[], lags: number[]) {
  const past = [];
  watch.distort = (taken) => {
    const snapshot = structuredClone(taken);
    const figures = pick(snapshot.queues.value.rows.find((row) => row.name === name));
    past.unshift({ ...figures });
    const lag = lags[Math.min(past.length, lags.length) - 1]!;
    const [newer, older] = [past[Math.floor(lag)], past[Math.ceil(lag)]];
    for (const field of fields) figures[field] = Math.round(newer[field] - (newer[field] - older[field]) * (lag % 1));
    return snapshot;
  };
}

test("deliveries that fall behind publishes do not turn rejects into expiry", () => {
  const watch = timeline();
  watch.broker.declare({ name: "orders.dead" });
  const orders = watch.broker
    .declare({ name: "orders", deadLetterTo: "orders.dead" })
    .set({ publishPerSecond: 30, consumers: 2, perConsumerPerSecond: 40, rejectShare: 0.01 });
  watch.run(300);
  orders.set({ rejectShare: 0.25 });
  watch.run(120);
  trail(watch, "orders", (row) => row.counters, ["deliver", "ack"], [0, 0.15, 1.15, 1.3]);
  const causes = new Set();
  watch.run(90, () => causes.add(watch.open[0].alerts[0].diagnosis.cause));
  expect([...causes]).toEqual(["rejects-rose"]);
});

test.for([
  ["depth falls behind publishes", (row) => row, "ready", [0, 1, 2, 3, 2, 1]],
  ["publishes fall behind depth", (row) => row.counters, "publish", [0, 0.2, 0.4]],
])("a pile that nobody takes from looks no younger when %s", ([, pick, field, lags]) => {
  const watch = timeline();
  const errors = watch.broker.declare({ name: "errors" });
  watch.run(10);
  errors.publish(1);
  watch.run(300);
  errors.set({ publishPerSecond: 5 });
  watch.run(60);
  trail(watch, "errors", pick, [field], lags);
  watch.run(60);
  errors.set({ publishPerSecond: 0 });
  watch.run(60);
  expect(watch.views.get("errors").oldestAge.seconds).toBeGreaterThan(470);
});

test("messages that do expire from such a pile, by a TTL that their publisher set, still leave its age", () => {
  const watch = timeline();
  watch.broker.declare({ name: "errors", settings: { ttlSeconds: 120 } }).set({ publishPerSecond: 5 });
  watch.distort = (taken) => JSON.parse(JSON.stringify(taken), (key, value) => (key === "ttlSeconds" ? null : value));
  watch.run(120);
  const ages = [];
  watch.run(300, () => ages.push(watch.views.get("errors").oldestAge.seconds));
  expect(Math.max(...ages)).toBeLessThan(150);
  expect(Math.min(...ages)).toBeGreaterThan(110);
});
