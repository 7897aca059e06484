/** A busy broker can miss a round of one kind of statistics, which then trail the others for minutes. */
import { expect, test } from "vitest";
import { timeline } from "../support/timeline";
import { withTrailingStatistics } from "../support/trailing-statistics";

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

test.for([5, 10])("a short queue that overflows is first said to lose messages, not to grow, when read every %i s", (pollSeconds) => {
  const firstCauses = new Set();
  for (let seed = 1; seed <= 60; seed++) {
    const watch = timeline({ seed, pollSeconds });
    const [perSecond, holdsSeconds] = [watch.random.between(15, 35), watch.random.whole(5, 10)];
    const settings = seed % 2 ? { ttlSeconds: holdsSeconds } : { maxLength: Math.round(perSecond * holdsSeconds) };
    const queue = watch.broker.declare({ name: "orders", settings });
    queue.set({ publishPerSecond: perSecond, consumers: 2, perConsumerPerSecond: perSecond * 0.8, prefetch: 5 });
    withTrailingStatistics(watch, [queue]);
    watch.run(120);
    queue.set({ perConsumerPerSecond: perSecond * watch.random.between(0.12, 0.2) });
    watch.run(90);
    firstCauses.add(watch.pages[0]?.cause);
  }
  expect(firstCauses).toEqual(new Set(["ttl-expiry", "max-length"]));
});

test("consumers that fall a little behind, and first fill their prefetch, are not suspected of a leak once work waits", () => {
  // From RabbitMQ 4.3. The consumers slow down at 0 s.
  const polls = {
    seconds: [-99, -89, -79, -69, -59, -49, -39, -29, -19, -9, 2, 12, 21, 31, 41, 45, 51, 55, 61, 65, 71],
    ready: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 57, 70, 88, 118, 126, 164, 180],
    unacked: [4, 4, 4, 3, 0, 3, 5, 1, 5, 12, 6, 33, 70, 100, 100, 100, 100, 100, 100, 100, 100],
    publish: [1298, 1514, 1754, 1958, 2208, 2465, 2688, 2920, 3183, 3440, 3700, 3955, 4176, 4409, 4632, 4632, 4745, 4858, 4976, 5086, 5332],
    deliver: [1299, 1514, 1756, 1959, 2212, 2472, 2693, 2927, 3200, 3451, 3712, 3966, 4184, 4270, 4462, 4554, 4645, 4737, 4826, 4916, 5013],
    ack: [1297, 1514, 1752, 1957, 2208, 2454, 2690, 2923, 3194, 3446, 3700, 3897, 4084, 4170, 4362, 4454, 4545, 4637, 4726, 4816, 4913],
  };
  const watch = timeline();
  watch.broker.declare({ name: "orders" }).set({ publishPerSecond: 24, consumers: 2, perConsumerPerSecond: 15, prefetch: 50 });
  for (const [index, seconds] of polls.seconds.entries()) {
    const [, ready, unacked, publish, deliver, ack] = Object.values(polls).map((figures) => figures[index]);
    watch.distort = (snapshot) => {
      const [row] = snapshot.queues.value.rows;
      const rows = [{ ...row, ready, unacked, counters: { ...row.counters, publish, deliver, ack } }];
      return { ...snapshot, queues: { ...snapshot.queues, value: { complete: true, rows } } };
    };
    const stepSeconds = seconds - (polls.seconds[index - 1] ?? seconds - 5);
    watch.run(stepSeconds, undefined, stepSeconds);
  }
  expect(watch.pages).toMatchObject([{ rule: "depth-growth" }]);
});
