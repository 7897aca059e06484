import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { newState } from "@/lib/engine/state";
import { commit, noChanges } from "@/lib/store/worker/commit";
import { decodeTicks } from "@/lib/store/history/decoder";
import { Encoder } from "@/lib/store/history/encoder";
import { diff, parseTokens, patch } from "@/lib/store/history/patch";
import { readCheckpoint, readHistory } from "@/lib/store/history/read";
import { createRecorder } from "@/lib/store/history/recorder";
import { sealHistory } from "@/lib/store/history/seal";
import { applyRetention } from "@/lib/store/maintenance/retention";
import { temporaryStore } from "@/tests/support/store";

const T0 = Date.UTC(2026, 0, 5);
const HOUR = 3_600_000;
const seeded = { seed: 7, numRuns: 300 };
const viaJson = (value) => JSON.parse(JSON.stringify(value));

const name = fc.constantFrom("a", "b", "a b", "", "__proto__", "x\ny,1", "é😀\ud800");
const figure = fc.oneof(fc.nat(5), fc.maxSafeInteger(), fc.constantFrom(null, 0.5, undefined));
const part = (value) =>
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ status: fc.constant("seen"), at: fc.nat(), source: fc.constant("management"), value }) },
    fc.constant({ status: "not-asked" }),
    fc.record({ status: fc.constant("failed"), at: fc.nat(), problem: fc.record({ kind: fc.constant("timeout"), message: name }) }),
  );
const some = (fields) => fc.array(fc.record(fields), { maxLength: 6 });
const anySnapshot = fc.record({
  cluster: fc.constant("prod"),
  at: fc.nat(),
  overview: part(fc.record({ published: figure })),
  queues: part(
    fc.record({ complete: fc.boolean(), rows: some({ vhost: name, name, ready: figure, counters: fc.record({ ack: figure }) }) }),
  ),
  consumers: part(some({ vhost: name, queue: name, tag: name, channel: name, connection: name, prefetch: figure })),
  channels: part(some({ name, ack: figure })),
  connections: part(some({ name, blocked: fc.boolean() })),
  nodes: part(some({ name, memoryBytes: figure })),
  topology: part(fc.record({ exchanges: some({ vhost: name, name }), bindings: some({ source: name, destination: name }) })),
  links: part(some({ name })),
  blindSpots: some({ id: name }),
});
const anyRun = fc
  .array(anySnapshot, { minLength: 1, maxLength: 12 })
  .map((all) => all.map((snapshot, tick) => ({ now: T0 + tick * 5000, snapshot })));

/** Three queues, of which `idle` never changes; `a` and `b` share a channel. */
function polled(tick: number, everyMs = 5000) {
  const now = T0 + tick * everyMs;
  const seen = (value) => ({ status: "seen", at: now, source: "management", value });
  const consumer = (queue, channel) => ({ vhost: "/", queue, tag: queue, channel, connection: `of ${channel}` });
  const settings = { deadLetterExchange: "failed" };
  const snapshot = {
    cluster: "prod",
    at: now,
    queues: seen({
      complete: true,
      rows: ["a", "b", "idle"].map((name) => ({ vhost: "/", name, settings, ready: name === "idle" ? 0 : (tick * 37) % 101 })),
    }),
    consumers: seen([consumer("a", "shared"), consumer("b", "shared"), consumer("idle", "own")]),
    channels: seen([
      { name: "shared", ack: tick * 3 },
      { name: "own", ack: 0 },
      { name: "publisher", publish: tick },
    ]),
    connections: seen([{ name: "of shared" }, { name: "of own" }]),
    ...Object.fromEntries(["overview", "nodes", "topology", "links"].map((name) => [name, { status: "not-asked" }])),
  };
  return { now, snapshot };
}

const ticks = (count: number, everyMs?: number) => Array.from({ length: count }, (_, tick) => polled(tick, everyMs));

async function save(db, run, record = createRecorder("prod")) {
  const rows = run.map((recorded) => record(recorded, { ...newState("prod"), before: recorded.now }));
  await commit(db, { ...noChanges(), spans: rows.flatMap(({ span }) => span ?? []), history: rows.map(({ tick }) => tick) });
}

async function read(db, from = 0, to = Infinity, options = {}) {
  const run = [];
  for await (const recorded of readHistory(db, "prod", from, to, options)) run.push(recorded);
  return run;
}

describe("the format", () => {
  test("a patch turns any JSON value into any other, leaving the first as it was", () => {
    const wide = fc.array(fc.nat(1), { minLength: 33, maxLength: 33 });
    const value = fc.oneof(fc.jsonValue({ maxDepth: 2 }), wide, fc.dictionary(name, figure)).map(viaJson);
    const holds = fc.property(value, value, (before, after) => {
      const [text, changes] = [JSON.stringify(before), diff(before, after)];
      expect(JSON.stringify(changes ? patch(before, parseTokens(changes)) : before)).toBe(JSON.stringify(after));
      expect(JSON.stringify(before)).toBe(text);
    });
    fc.assert(holds, { ...seeded, numRuns: 2000 });
  });

  test("keys stay keys, whatever they hold", () => {
    const withKeys = (value) => JSON.parse(`{"__proto__":{"a":${value}},"\\"}); throw 1; ({\\"":${value},"\u2028\\\\":${value}}`);
    const after = patch(withKeys(1), parseTokens(diff(withKeys(1), withKeys(2))));
    expect(JSON.stringify(after)).toBe(JSON.stringify(withKeys(2)));
  });

  test("any run of snapshots comes back as it was, in its order and with its repeated rows", () => {
    const holds = fc.property(anyRun, (run) => {
      const encoder = new Encoder();
      expect([...decodeTicks(run.map((recorded) => encoder.encode(recorded)))]).toEqual(viaJson(run));
    });
    fc.assert(holds, seeded);
  });

  test("queues that do not change add nothing to a tick", () => {
    const secondTick = (idle: number) => {
      const encoder = new Encoder();
      const rows = () => Array.from({ length: idle }, (_, index) => ({ vhost: "/", name: `idle.${index}`, ready: 0 }));
      const run = ticks(2);
      for (const { snapshot } of run) snapshot.queues.value.rows.push(...rows());
      return run.map((recorded) => encoder.encode(recorded))[1];
    };
    expect(secondTick(5000)).toBe(secondTick(0));
  });

  test("queues that come and go end the span, so that none is remembered for long", () => {
    const encoder = new Encoder();
    for (const { now, snapshot } of ticks(30)) {
      snapshot.queues.value.rows = Array.from({ length: 1000 }, (_, index) => ({ vhost: "/", name: `${now}.${index}` }));
      encoder.encode({ now, snapshot });
    }
    expect(encoder.full).toBe(true);
  });
});

describe("in the store", () => {
  test("any run reads back the same before and after it is sealed", async () => {
    const holds = fc.asyncProperty(anyRun, fc.nat(12), async (run, restartAt) => {
      await using store = await temporaryStore();
      await save(store.db, run.slice(0, restartAt));
      await save(store.db, run.slice(restartAt));
      expect(await read(store.db)).toEqual(viaJson(run));
      await sealHistory(store.db);
      expect(await read(store.db)).toEqual(viaJson(run));
    });
    await fc.assert(holds, { ...seeded, numRuns: 20 });
  });

  test("a range is read across sealed blocks and the open tail, whole or for one queue", async () => {
    await using store = await temporaryStore();
    const [run, record] = [ticks(1700), createRecorder("prod")];
    for (const start of [0, 800, 1600]) {
      await save(store.db, run.slice(start, start + 800), record);
      await sealHistory(store.db);
    }
    expect(await store.db.selectFrom("history_tail").select("tick").execute()).toHaveLength(100);
    expect(await read(store.db, run[790].now, run[1610].now)).toEqual(run.slice(790, 1611));

    const narrowed = await read(store.db, 0, Infinity, { only: [{ vhost: "/", name: "a" }] });
    const kept = ({ queues, consumers, channels, connections }) => [queues.value.rows, consumers.value, channels.value, connections.value];
    const expected = run.map(({ snapshot }) => kept(snapshot).map((items, list) => items.slice(0, list === 1 ? 2 : 1)));
    expect(narrowed.map(({ snapshot }) => kept(snapshot))).toEqual(expected);
  });

  test("what was found of one queue in a finished span is kept for the next reading, which gives the same", async () => {
    await using store = await temporaryStore();
    const [run, record] = [ticks(20, HOUR), createRecorder("prod")];
    const only = [{ vhost: "/", name: "a" }];
    const catalogues = new Map();
    await save(store.db, run.slice(0, 14), record);
    await read(store.db, 0, Infinity, { only, catalogues });
    expect(catalogues.size).toBe(2);
    run[15]!.snapshot.consumers.value.push({ vhost: "/", queue: "a", tag: "late", channel: "own", connection: "of own" });
    await save(store.db, run.slice(14), record);
    expect(await read(store.db, 0, Infinity, { only, catalogues })).toEqual(await read(store.db, 0, Infinity, { only }));
  });

  test("a checkpoint is the state before the first tick of the span that a time falls in", async () => {
    await using store = await temporaryStore();
    expect(await readCheckpoint(store.db, "prod", T0)).toBeNull();
    await save(store.db, ticks(20, HOUR));
    expect(await readCheckpoint(store.db, "prod", T0 + 11 * HOUR)).toMatchObject({ at: T0 + 6 * HOUR, state: { before: T0 + 6 * HOUR } });
    expect(await readCheckpoint(store.db, "prod", 0)).toMatchObject({ at: T0 });
  });

  test("retention keeps all of the time asked for, and the cap on disk takes the oldest first", async () => {
    await using store = await temporaryStore();
    const run = ticks(100, HOUR);
    await save(store.db, run);
    await sealHistory(store.db);
    const view = { name: "prod", view: "{}", ticked_at: 0, poll_interval_seconds: 5 };
    await commit(store.db, { ...noChanges(), view });
    const retention = { detailSeconds: 24 * 3600, keepSeconds: 90 * 86_400, maxBytes: 1e9 };
    await applyRetention(store.db, retention, run[99].now);
    expect(await read(store.db)).toEqual(run.slice(72));
    await applyRetention(store.db, { ...retention, maxBytes: 1 }, run[99].now);
    expect(await read(store.db)).toEqual(run.slice(96));
  });
});

test("a queue that was away for long enough to be forgotten reads back whole, on its own too", () => {
  const run = Array.from({ length: 500 }, (_, tick) => {
    const recorded = polled(tick);
    const listing = recorded.snapshot.queues.value;
    if (tick > 10 && tick < 450) listing.rows = listing.rows.filter(({ name }) => name !== "b");
    return recorded;
  });
  const encoder = new Encoder();
  const ticks = run.map((recorded) => encoder.encode(recorded));
  expect([...decodeTicks(ticks)]).toEqual(viaJson(run));
  expect([...decodeTicks(ticks, [{ vhost: "/", name: "b" }])].at(-1)!.snapshot.queues.value.rows).toEqual([
    run[499]!.snapshot.queues.value.rows[1],
  ]);
});

test("one queue is read with the bindings that lead to it and those that its dead letters may take", () => {
  const bind = (source, destination, destinationKind = "queue") => ({ vhost: "/", source, destination, destinationKind });
  const needed = [bind("shop", "a"), bind("failed", "archive", "exchange"), bind("archive", "old"), bind("failed", "b")];
  const recorded = polled(0);
  const value = { exchanges: [], bindings: [bind("shop", "idle"), ...needed] };
  const tick = new Encoder().encode({ ...recorded, snapshot: { ...recorded.snapshot, topology: { status: "seen", at: T0, value } } });
  const [read] = decodeTicks([tick], [{ vhost: "/", name: "a" }]);
  expect(read!.snapshot.topology).toMatchObject({ value: { bindings: needed } });
});
