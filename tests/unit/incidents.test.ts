import { expect, test } from "vitest";
import { switchOff } from "@/lib/engine/step";
import { policyOf } from "../support/config";
import { timeline } from "../support/timeline";

const STEADY = { publishPerSecond: 60, consumers: 2, perConsumerPerSecond: 40, prefetch: 20 };

function withConsumersGone(name = "orders") {
  const watch = timeline();
  const orders = watch.broker.declare({ name }).set(STEADY);
  watch.run(120);
  orders.set({ consumers: 0 });
  watch.run(90);
  expect(watch.open).toHaveLength(1);
  return { watch, orders };
}

const changeRows = (change) => (snapshot) => {
  snapshot.queues.value = change(snapshot.queues.value);
  return snapshot;
};
const failing = (snapshot) => ({
  ...snapshot,
  queues: { status: "failed", at: snapshot.at, problem: { kind: "unreachable", message: "connection refused", fix: "Start it." } },
});
const onQueue = (watch) => watch.open.filter(({ alerts }) => alerts[0].subject.kind === "queue");

test.for([
  ["a failed poll", failing],
  [
    "a row with no counts",
    changeRows(({ rows }) => ({ complete: true, rows: rows.map((row) => ({ ...row, ready: null, unacked: null, consumers: null })) })),
  ],
  ["a partial listing", changeRows(() => ({ complete: false, rows: [] }))],
  [
    "a vhost that has become hidden",
    (snapshot) => ({
      ...changeRows(() => ({ complete: true, rows: [] }))(snapshot),
      blindSpots: [{ id: "vhost", message: "hidden", fix: "grant", hidesQueues: true, missing: [] }],
    }),
  ],
])("%s resolves nothing", ([, distort]) => {
  const { watch, orders } = withConsumersGone();
  watch.distort = distort;
  orders.set({ consumers: 6 });
  watch.run(600);
  expect(onQueue(watch)).toMatchObject([{ alerts: [{ ended: null, unknownBecause: expect.any(String) }, expect.anything()] }]);
  watch.distort = (snapshot) => snapshot;
  watch.run(120);
  expect(watch.open).toEqual([]);
});

test("a queue is never shown as fine while the broker cannot be seen", () => {
  const watch = timeline();
  watch.broker.declare({ name: "idle" });
  watch.run(30);
  expect(watch.views.get("idle")).toMatchObject({ state: "ok", ready: 0, inPerSecond: 0 });
  watch.distort = failing;
  watch.run(5);
  expect(watch.views.get("idle")).toMatchObject({ state: "unknown", ready: null, oldestAge: null });
  watch.distort = (snapshot) => snapshot;
  watch.run(5);
  expect(watch.views.get("idle")).toMatchObject({ state: "ok", ready: 0 });
});

test("a queue absent from two listings ends as deleted, and leaves nothing behind", () => {
  const { watch, orders } = withConsumersGone("__proto__");
  watch.broker.delete(orders);
  watch.run(5);
  expect(watch.open).toHaveLength(1);
  watch.run(5);
  expect(watch.events.at(-1)).toMatchObject({ kind: "ended", incident: { ended: { how: "deleted" } } });
  expect(watch.state.memory.queueStates.queues).toEqual({});
  expect(watch.state.alertState.active).toEqual({});
});

test("retuning a rule keeps its incident, and switching it off ends it as such", () => {
  const { watch } = withConsumersGone();
  const { id } = watch.open[0];
  watch.policy = policyOf("rules: { no-consumers: { for: 10m } }");
  watch.run(60);
  expect(watch.open).toMatchObject([{ id }]);
  watch.policy = policyOf("rules: { no-consumers: off, depth-growth: off }");
  watch.run(5);
  expect(watch.events.at(-1)).toMatchObject({ kind: "ended", incident: { id, ended: { how: "switched-off" } } });
});

test("a cluster that leaves the config ends its incidents as switched off", () => {
  const { watch } = withConsumersGone();
  const { events, incidents } = switchOff(watch.state, { policy: watch.policy, silences: [], acknowledgements: [] }, watch.broker.now);
  expect(events).toMatchObject([{ kind: "ended", incident: { ended: { how: "switched-off" } } }]);
  expect(incidents).toEqual([]);
});

test("state that goes through JSON at every poll gives the same incidents", () => {
  const live = (reload) => {
    const watch = timeline();
    const orders = watch.broker.declare({ name: "orders", deadLetterTo: "dead" }).set({ ...STEADY, rejectShare: 0.01 });
    watch.broker.declare({ name: "dead" });
    watch.run(900, (seconds) => {
      if (reload) watch.state = JSON.parse(JSON.stringify(watch.state));
      orders.set({
        rejectShare: seconds > 200 && seconds < 300 ? 0.3 : 0.01,
        hung: seconds > 500 && seconds < 600 ? 2 : 0,
        perConsumerPerSecond: 60,
      });
    });
    return watch;
  };
  const straight = live(false);
  expect(straight.pages).toHaveLength(2);
  expect(live(true).events).toEqual(straight.events);
});

test("totals that fall and jump, as when a node leaves and returns, raise nothing", () => {
  const watch = timeline();
  watch.broker.declare({ name: "orders" }).set(STEADY);
  watch.run(300);
  watch.distort = changeRows(({ rows }) => ({
    complete: true,
    rows: rows.map((row) => ({ ...row, counters: { ...row.counters, publish: row.counters.publish - 11_000 } })),
  }));
  watch.run(60);
  watch.distort = (snapshot) => snapshot;
  watch.run(600);
  expect(watch.events).toEqual([]);
});

test("a source and its dead-letter queue are one incident, but sources that share one are not", () => {
  const watch = timeline({ config: "queues: [{ match: dead, rules: { depth: { warning: 2000 } } }]" });
  const sources = ["orders", "refunds"].map((name) => watch.broker.declare({ name, deadLetterTo: "dead" }).set(STEADY));
  watch.broker.declare({ name: "dead" });
  watch.run(120);
  for (const source of sources) source.set({ rejectShare: 0.3 });
  watch.run(180);
  expect(watch.open.map(({ alerts }) => alerts.map(({ subject }) => subject.name))).toEqual([["orders", "dead"], ["refunds"]]);
});

test("a shared error queue that a consumer keeps empty alerts on its inflow", () => {
  const watch = timeline();
  const orders = watch.broker.declare({ name: "orders" }).set({ ...STEADY, errorQueue: "error" });
  watch.broker.declare({ name: "error" }).set({ consumers: 1 });
  watch.run(600);
  orders.set({ errorShare: 0.2 });
  watch.run(40);
  expect(watch.pages).toMatchObject([{ queue: "error", rule: "dead-letter-rate" }]);
  orders.set({ errorShare: 0 });
  watch.run(400);
  expect(watch.open).toEqual([]);
});

test("an outage is not learned: the same fault fires as fast when it comes again", () => {
  const watch = timeline({ pollSeconds: 15 });
  const orders = watch.broker.declare({ name: "orders" }).set(STEADY);
  const began = [600, 4000, 30_000];
  watch.run(33_000, (seconds) =>
    orders.set({ hung: began.some((at) => seconds >= at && seconds < at + 240) ? 2 : 0, perConsumerPerSecond: 60 }),
  );
  expect(watch.pages.map(({ seconds }, index) => seconds - began[index] <= 60)).toEqual([true, true, true]);
});

test("a queue that has always been empty keeps no window", () => {
  const watch = timeline();
  watch.broker.declare({ name: "idle" }).set({ consumers: 1 });
  watch.run(60);
  expect(Object.values(watch.state.memory.queueStates.queues)).toMatchObject([{ activity: null }]);
});
