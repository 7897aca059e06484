import { sql } from "kysely";
import { expect, test } from "vitest";
import { restoreState } from "@/alerts/worker/restore";
import { newState } from "@/lib/engine/state";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { readPart } from "@/lib/store/views/clusters";
import { openStore } from "@/lib/store/database";
import { readHistory } from "@/lib/store/history/read";
import { listIncidents, readIncident, readTimeline } from "@/lib/store/alerting/incidents";
import { listQueues, readQueue } from "@/lib/store/views/queues";
import { applyRetention } from "@/lib/store/maintenance/retention";
import { readSeries } from "@/lib/store/series/read";
import { queuePlaces } from "@/lib/store/alerting/silences";
import { isTicking } from "@/lib/store/worker/status";
import { policyOf } from "@/tests/support/config";
import { simulatedRun } from "@/tests/support/simulated-run";
import { refuseInserts, temporaryStore } from "@/tests/support/store";
import { startThump } from "@/tests/support/thump";

const T0 = Date.UTC(2026, 0, 5);
const policy = policyOf("receivers: [{ name: chat, webhook: { url: 'http://127.0.0.1:1' } }]");
const ORDERS = { cluster: "prod", vhost: "/", name: "orders" };
const viaJson = (value) => JSON.parse(JSON.stringify(value));

function watch(db) {
  const broker = new SimulatedBroker({ cluster: "prod", startAt: T0 });
  const state = newState("prod");
  const run = simulatedRun(broker, state, policy);
  async function pass(minutes: number, commit = () => run.journal.commit(db)) {
    for (let tick = 0; tick < minutes * 12; tick++) {
      run.tick();
      await commit();
    }
  }
  return { broker, state, run, pass, orders: broker.declare({ name: "orders" }).set({ publishPerSecond: 20, consumers: 2 }) };
}

/** Its consumers leave for three minutes. */
async function outage({ orders, pass }, commit?) {
  await pass(2, commit);
  orders.set({ consumers: 0 });
  await pass(3, commit);
  orders.set({ consumers: 2 });
  await pass(4, commit);
}

test("a store from a newer version is refused, and keeps its version", async () => {
  await using store = await temporaryStore();
  await sql`update store_version set version = 99`.execute(store.db);
  await expect(openStore(store.env)).rejects.toThrow("newer Thump");
  expect(await store.db.selectFrom("store_version").selectAll().execute()).toEqual([{ version: 99 }]);
});

test("a worker ends when a newer version migrates the store under it", async ({ onTestFinished }) => {
  await using store = await temporaryStore();
  const worker = await startThump({ env: store.env });
  onTestFinished(worker.stop);
  await sql`insert into store_version values (99)`.execute(store.db);
  expect([await worker.exited(), worker.logs()]).toEqual([1, expect.stringContaining("written by a newer Thump")]);
});

test("an incident is kept with its timeline, and found by queue and time until it is too old", async () => {
  await using store = await temporaryStore();
  const { db } = store;
  await outage(watch(db));
  const {
    items: [incident],
    total,
  } = await listIncidents(db, { queue: ORDERS });
  expect([total, incident.ended?.how]).toEqual([1, "recovered"]);
  expect(await readIncident(db, incident.id)).toEqual(incident);
  const timeline = await readTimeline(db, incident.id);
  expect([timeline[0], timeline.at(-1)]).toMatchObject([{ kind: "opened", at: incident.openedAt }, { kind: "ended" }]);
  expect(timeline.flatMap(({ fired }) => fired)).toContainEqual(expect.objectContaining({ rule: "no-consumers" }));

  const misses = [
    { to: incident.openedAt - 1 },
    { from: incident.ended!.at + 1 },
    { queue: { ...ORDERS, vhost: "other" } },
    { status: "open" },
  ];
  for (const query of misses) expect((await listIncidents(db, query)).total).toBe(0);
  expect((await listIncidents(db, { queue: ORDERS, from: incident.openedAt + 1, to: incident.openedAt + 2 })).total).toBe(1);

  await applyRetention(db, { detailSeconds: 3600, keepSeconds: 3600, maxBytes: 1e9 }, T0 + 7_200_000);
  expect([await readIncident(db, incident.id), await readTimeline(db, incident.id)]).toEqual([null, []]);
});

test("commits that fail lose nothing: the store ends as it would have without them", async () => {
  await using smooth = await temporaryStore();
  await using rough = await temporaryStore();
  await outage(watch(smooth.db));
  const watched = watch(rough.db);
  const mend = await refuseInserts(rough.db, "watches");
  await outage(watched, () => expect(watched.run.journal.commit(rough.db)).rejects.toThrow("disk is full"));
  expect((await listIncidents(rough.db, {})).total).toBe(0);
  await mend();
  await watched.run.journal.commit(rough.db);

  const tables = ["alert_states", "incidents", "incident_events", "queues", "clusters", "history_tail", "series_tail", "watches"];
  for (const table of tables) {
    const [rows, expected] = await Promise.all([rough, smooth].map(({ db }) => db.selectFrom(table).selectAll().execute()));
    expect(rows, table).toEqual(expected);
    expect(rows, table).not.toEqual([]);
  }
});

test("after a crash at any tick, baselines and hold timers are as they were", async () => {
  await using store = await temporaryStore();
  const watched = watch(store.db);
  let ticks = 0;
  await outage(watched, async () => {
    await watched.run.journal.commit(store.db);
    if (ticks++ % 7 === 0) expect(viaJson(await restoreState(store.db, "prod", policy))).toEqual(viaJson(watched.state));
  });
});

test("failed polls are in history, and a gap in the charts; the last consumers seen stay", async () => {
  await using store = await temporaryStore();
  const { broker, run, pass } = watch(store.db);
  const failed = { status: "failed", at: 0, problem: { kind: "unreachable", message: "Down.", fix: "Start it." } };
  await pass(1);
  for (let tick = 0; tick < 12; tick++) run.tick(() => ({ ...broker.snapshot(), queues: failed, consumers: failed }));
  await run.journal.commit(store.db);
  expect((await readPart(store.db, "prod", "consumers"))?.value).toHaveLength(2);
  await pass(1);
  const { value } = await readHistory(store.db, "prod", T0 + 90_000, Infinity).next();
  expect(value).toMatchObject({ now: T0 + 90_000, snapshot: { queues: failed } });
  const { ready } = await readSeries(store.db, ORDERS, T0 + 5000, broker.now, 100);
  expect(ready.map((point) => point === null)).toEqual([false, true, false].flatMap((gap) => Array(12).fill(gap)));
});

test("queues are listed worst first, searched as plain text, and leave when they are deleted", async () => {
  await using store = await temporaryStore();
  const { broker, orders, pass } = watch(store.db);
  for (const name of ["100%", "a_b", "axb", "ÉTÉ.mail", "__proto__"]) broker.declare({ name, vhost: "other" });
  await pass(2);
  orders.set({ consumers: 0 });
  await pass(3);
  const names = async (query) => (await listQueues(store.db, { limit: 10, ...query })).items.map(({ name }) => name);
  const { total, items } = await listQueues(store.db, { limit: 1 }, broker.now + 120_000);
  expect([total, items]).toMatchObject([6, [{ name: "orders", state: "warning" }]]);
  expect(items[0].sparkline.slice(-3)).toEqual(Array(3).fill(items[0].ready));
  expect(await names({ sort: "name", vhost: "other", offset: 2, limit: 2 })).toEqual(["a_b", "axb"]);
  expect(await Promise.all(["%", "a_", " MAIL été "].map((search) => names({ search })))).toEqual([["100%"], ["a_b"], ["ÉTÉ.mail"]]);

  broker.delete(orders);
  await pass(1);
  expect([await readQueue(store.db, ORDERS), await names({ vhost: "/" })]).toEqual([null, []]);
});

test("a pile that a large cluster's polls pass over goes on ageing", async () => {
  await using store = await temporaryStore();
  const { broker, orders, run, pass } = watch(store.db);
  await pass(1);
  orders.set({ consumers: 0 });
  await pass(0.5);
  const before = await readQueue(store.db, ORDERS);
  for (let tick = 0; tick < 6; tick++)
    run.tick(() => ({ ...broker.snapshot(), queues: { status: "seen", at: broker.now, value: { rows: [], complete: false } } }));
  await run.journal.commit(store.db);
  const { seconds, low, high } = before.oldestAge;
  const aged = { at: before.at, oldestAge: { seconds: seconds + 30, low, high: high + 30 } };
  expect([await readQueue(store.db, ORDERS), ...(await listQueues(store.db, { limit: 1 })).items]).toMatchObject([aged, aged]);
});

test("names sort by code point, and come back with every character that they had", async () => {
  await using store = await temporaryStore();
  const { broker, orders, pass } = watch(store.db);
  broker.delete(orders);
  const [vhost, names] = ["nul\0", ["Z", "_", "a\0b", "a\x01\x01", "a b", "a\\", "ab", "é", "🐇"]];
  for (const name of names.toReversed()) broker.declare({ name, vhost });
  await pass(1);
  expect((await queuePlaces(store.db)).map(({ name }) => name)).toEqual(names);
  expect((await listQueues(store.db, { vhost, search: "\\", limit: 10 })).items).toMatchObject([{ name: "a\\", vhost }]);
  expect(await readIncident(store.db, "\0")).toBeNull();
});

test("a commit that is made again, because its answer was lost, leaves what it would have once", async () => {
  await using store = await temporaryStore();
  const { db } = store;
  const watched = watch(db);
  const answerLost = {
    transaction: () => ({
      execute: (write) =>
        db
          .transaction()
          .execute(write)
          .then(() => Promise.reject(new Error("lost"))),
    }),
  };
  await outage(watched, async () => {
    await expect(watched.run.journal.commit(answerLost)).rejects.toThrow("lost");
    await watched.run.journal.commit(db);
  });
  const { items } = await listIncidents(db, {});
  expect((await readTimeline(db, items[0].id)).filter(({ kind }) => kind === "opened")).toHaveLength(1);
  expect(viaJson(await restoreState(db, "prod", policy))).toEqual(viaJson(watched.state));
});

test("the worker counts as ticking until it has missed several ticks", () => {
  const worker = { version: "1", startedAt: 0, tickedAt: T0, pollIntervalSeconds: 5 };
  expect([isTicking(worker, T0 + 20_000), isTicking(worker, T0 + 31_000), isTicking(null, T0)]).toEqual([true, false, false]);
});
