import fc from "fast-check";
import { expect, test } from "vitest";
import { commit, noChanges } from "@/lib/store/worker/commit";
import { queueId } from "@/lib/store/rows/ids";
import { applyRetention } from "@/lib/store/maintenance/retention";
import { loadSamples, readSeries, sampleReader } from "@/lib/store/series/read";
import { SIGNALS, sampleLine } from "@/lib/store/series/samples";
import { rollUpSeries, sealSeries } from "@/lib/store/series/seal";
import { readTotals } from "@/lib/store/series/totals";
import { temporaryStore } from "@/tests/support/store";

const T0 = Date.UTC(2026, 0, 5);
const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];
const queue = { cluster: "prod", vhost: "/", name: "orders" };
const RETENTION = { detailSeconds: 7 * 86_400, keepSeconds: 90 * 86_400, maxBytes: 1e9 };

const viewWith = (ready, more = {}) => ({
  ...queue,
  queue: { type: "classic" },
  role: "work",
  state: "ok",
  badness: 0,
  at: T0,
  ready,
  oldestAge: null,
  gauges: { "unacked-saturation": {}, "dead-letter-rate": {} },
  ...more,
});

/** Samples are `[time after T0, ready or view]`, null for a queue that is gone; watches are `[from, to]`. */
function save(db, samples, watches = []) {
  const asView = (sample) => (typeof sample === "number" ? viewWith(sample) : sample);
  return commit(db, {
    ...noChanges(),
    view: { name: "prod", view: "{}", ticked_at: 0, poll_interval_seconds: 5 },
    queues: new Map([[queueId(queue), viewWith(0)]]),
    series: samples.map(([at, sample]) => ({
      cluster: "prod",
      at: T0 + at,
      lines: sampleLine(1, viewWith(9e9)) + sampleLine(queueId(queue), asView(sample)),
    })),
    watches: new Map(watches.map(([from, to]) => [from, { cluster: "prod", from_at: T0 + from, to_at: T0 + to }])),
  });
}

async function age(db, until: number) {
  await sealSeries(db, T0 + until);
  while (await rollUpSeries(db, T0 + until));
  await applyRetention(db, RETENTION, T0 + until);
}

const chart = (db, from, to, points = 500) => readSeries(db, queue, T0 + from, T0 + to, points);

test("an idle queue is flat; time before it, after it or with nobody watching is a gap", async () => {
  await using store = await temporaryStore();
  await save(
    store.db,
    [
      [5 * SECOND, 7],
      [35 * SECOND, null],
    ],
    [
      [0, 15 * SECOND],
      [30 * SECOND, 40 * SECOND],
    ],
  );
  const { at, ready } = await chart(store.db, 0, 40 * SECOND);
  expect(ready).toEqual([null, 7, 7, 7, null, null, 7, null, null]);
  expect(at[1]).toBe(T0 + 5 * SECOND);
});

test("every signal is charted, and an age with no upper end keeps none", async () => {
  await using store = await temporaryStore();
  const rates = { unacked: 4, prefetchCeiling: 20, inPerSecond: 120.44, outPerSecond: 0.25, deadLettersPerSecond: 0 };
  const first = viewWith(123_456, { ...rates, oldestAge: { seconds: 20, low: 15, high: 25 } });
  const second = viewWith(1, { prefetchCeiling: "unlimited", oldestAge: { seconds: 90, low: 90, high: null } });
  await save(
    store.db,
    [
      [0, first],
      [5 * SECOND, second],
    ],
    [[0, MINUTE]],
  );
  expect(await chart(store.db, 0, 5 * SECOND)).toMatchObject({
    ready: [123_456, 1],
    unacked: [4, null],
    prefetchCeiling: [20, null],
    inPerSecond: [120, null],
    outPerSecond: [0.25, null],
    deadLettersPerSecond: [0, null],
    ageSeconds: [20, 90],
    ageLow: [15, 90],
    ageHigh: [25, null],
  });
  expect((await chart(store.db, 0, MINUTE, 2)).ageHigh[0]).toBeNull();
});

test("a spike of one poll shows in every tier, and what followed it stays flat", async () => {
  await using store = await temporaryStore();
  await save(
    store.db,
    [
      [0, 1],
      [HOUR, 5000],
      [HOUR + 5 * SECOND, 2],
    ],
    [[0, 200 * DAY]],
  );
  for (const until of [2 * HOUR, 2 * DAY, 30 * DAY]) {
    await age(store.db, until);
    for (const { ready } of [await chart(store.db, 0, 2 * HOUR), await chart(store.db, 0, until)]) {
      expect(ready.filter((value) => value === 5000)).toHaveLength(1);
      expect(ready.at(-1)).toBe(2);
    }
  }
  expect(await store.db.selectFrom("series_chunks").select("tier").distinct().execute()).toEqual([{ tier: "coarse" }]);

  await age(store.db, 200 * DAY);
  expect(new Set((await chart(store.db, 199 * DAY, 200 * DAY)).ready)).toEqual(new Set([2]));
  expect(await store.db.selectFrom("series_chunks").select("queue_id").execute()).toEqual([{ queue_id: queueId(queue) }]);
});

test("a queue that came and went within an hour leaves no charts after a day, unless it was in an incident", async () => {
  await using store = await temporaryStore();
  const { db } = store;
  const [fleeting, lasting, troubled] = [11, 12, 13];
  const tick = (at: number, ids: number[], view) => ({
    cluster: "prod",
    at: T0 + at,
    lines: ids.map((id) => sampleLine(id, view)).join(""),
  });
  const series = [
    tick(0, [fleeting, lasting, troubled], viewWith(1)),
    tick(MINUTE, [fleeting, troubled], null),
    tick(2 * HOUR, [lasting], null),
  ];
  await commit(db, { ...noChanges(), series, links: [{ queue_id: troubled, incident_id: "one" }] });
  await age(db, 2 * DAY);
  const kept = await db.selectFrom("series_chunks").select("queue_id").distinct().orderBy("queue_id").execute();
  expect(kept.map(({ queue_id }) => queue_id)).toEqual([lasting, troubled]);
});

test("a chart is the same from the tail, from recent chunks and once rolled up", async () => {
  const samples = fc.uniqueArray(fc.tuple(fc.nat(3000), fc.nat(1000)), {
    selector: ([tick]) => tick,
    minLength: 1,
    maxLength: 200,
    size: "max",
  });
  const holds = fc.asyncProperty(samples, fc.nat(1500), fc.integer({ min: 2, max: 700 }), async (taken, fromTick, points) => {
    await using store = await temporaryStore();
    await save(
      store.db,
      taken.map(([tick, ready]) => [tick * 5 * SECOND, ready]),
      [[0, 9 * DAY]],
    );
    const charts = () => Promise.all([6 * HOUR, 9 * DAY].map((to) => chart(store.db, fromTick * 5 * SECOND, to, points)));
    const fromTail = await charts();
    for (const { at } of fromTail) expect(at.length).toBeLessThanOrEqual(points);
    const shown = taken.filter(([tick]) => tick >= fromTick).map(([, ready]) => ready);
    expect(Math.max(...fromTail[0].ready)).toBeGreaterThanOrEqual(Math.max(...shown));
    await sealSeries(store.db, T0 + 2 * DAY);
    expect(await charts()).toEqual(fromTail);
    await age(store.db, 2 * DAY);
    expect(await charts()).toEqual(fromTail);
  });
  await fc.assert(holds, { seed: 3, numRuns: 20 });
});

test("totals give where a range's messages went, from the tail and from every tier, across a queue being declared anew", async () => {
  await using store = await temporaryStore();
  const none = {
    retried: 0,
    deadLettered: 0,
    uncounted: 0,
    rejected: 0,
    deliveryLimit: 0,
    expired: 0,
    pushedOut: 0,
    refused: 0,
    purged: 0,
  };
  const counted = (offered, more = {}) => viewWith(0, { totals: { offered, acked: offered / 2, ...none, unexplained: 0, ...more } });
  const samples = [
    [0, 3], // as 0.1.0 stored it, with no totals
    [10 * MINUTE, counted(100)],
    [20 * MINUTE, counted(300, { expired: 7 })],
    [30 * MINUTE, null],
    [40 * MINUTE, counted(50, { purged: 2 })],
    [2 * HOUR, counted(1050, { purged: 2 })],
  ];
  await save(store.db, samples, [[0, 3 * HOUR]]);
  const went = (from, to) => readTotals(store.db, queue, T0 + from, T0 + to);
  for (const until of [null, 2 * DAY, 20 * DAY]) {
    if (until) await age(store.db, until);
    expect(await went(0, 5 * MINUTE)).toBeNull();
    expect(await went(0, HOUR)).toMatchObject({ countedFrom: T0 + 10 * MINUTE, offered: 250, acked: 125, expired: 7, purged: 2 });
    expect(await went(HOUR, 3 * HOUR)).toMatchObject({ countedFrom: T0 + HOUR, offered: 1000, expired: 0, purged: 0 });
  }
});

test("some signals of several queues read the same as each queue's own samples", async () => {
  await using store = await temporaryStore();
  const hourly = (from, to) =>
    Array.from({ length: to - from }, (_, hour) => [(from + hour) * HOUR, viewWith(from + hour, { unacked: 3 })]);
  await save(store.db, hourly(0, 200));
  await sealSeries(store.db, T0 + 200 * HOUR);
  await rollUpSeries(store.db, T0 + 200 * HOUR);
  await save(store.db, hourly(200, 202));
  const [from, to, queues] = [T0 + 100 * HOUR, T0 + 202 * HOUR, [queue, { ...queue, name: "never seen" }]];
  const lengths = [];
  for await (const [one, some] of (await sampleReader(store.db, "prod", from, to)).samplesOf(queues, ["ready", "unacked"])) {
    const { seconds, columns } = (await loadSamples(store.db, one, from, to)).samples;
    expect(some).toEqual({ seconds, ready: columns[SIGNALS.indexOf("ready")], unacked: columns[SIGNALS.indexOf("unacked")] });
    lengths.push(seconds.length);
  }
  expect(lengths.map((length) => length > 100)).toEqual([true, false]);
});
