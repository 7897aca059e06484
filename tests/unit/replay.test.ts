import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { REPORT_FORMATS } from "@/cli/replay-report";
import { newState } from "@/lib/engine/state";
import { compare } from "@/lib/replay/compare";
import { narrowExport, readExport, writeExport } from "@/lib/replay/export-file";
import { storedHistory } from "@/lib/replay/history";
import { incidentOutcome, messageOutcome } from "@/lib/replay/outcome";
import { replay } from "@/lib/replay/replay";
import { readSpan } from "@/lib/replay/span";
import { entryFor, loadedEntryFor, readMove } from "@/lib/replay/move";
import { whatIf } from "@/lib/replay/what-if";
import { incidentDetail } from "@/lib/replay/wording";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { sealHistory } from "@/lib/store/history/seal";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { saveLoadedConfig } from "@/lib/store/worker/loaded-config";
import { readQueue } from "@/lib/store/views/queues";
import { ClusterModel } from "@/tests/support/cluster-model";
import { policyOf } from "@/tests/support/config";
import { makeHistory, troubledHour } from "@/tests/support/made-history";
import { simulatedRun } from "@/tests/support/simulated-run";
import { temporaryStore } from "@/tests/support/store";

const RECEIVER = "receivers: [{ name: chat, slack: { url: 'https://example.com' } }]";
const withAge = (age: string) => policyOf(`${RECEIVER}\nqueues: [{ match: orders, rules: { depth-growth: off, oldest-age: ${age} } }]`);
const running = withAge("{ warning: 2m }");

let store: Awaited<ReturnType<typeof temporaryStore>>;
let live: Awaited<ReturnType<typeof makeHistory>>;
beforeAll(async () => {
  store = await temporaryStore();
  live = await makeHistory(store.db, { policy: running, minutes: 60, play: troubledHour });
}, 120_000);
afterAll(() => store[Symbol.asyncDispose]());

const minute = (at: number) => Math.floor((at - live.from) / 60_000);
const history = (from = live.from) => storedHistory(store.db, { from, to: live.to });

async function tried(policy) {
  const [before, after] = [await replay(await history(), running), await replay(await history(), policy)];
  return { ...after, config: "new.yaml", against: "old.yaml", before, after, changes: compare(before, after) };
}

test("the same config gives the live run's incidents and messages, at the same ticks", async () => {
  const { after, changes } = await tried(withAge("{ warning: 120s }"));
  const { items } = await listIncidents(store.db, {});
  expect(after.incidents.map(({ alerts }) => alerts[0]!.subject.name)).toEqual(["mail", "orders", "billing"]);
  expect(after.incidents).toEqual(items.toReversed().map(incidentOutcome));
  expect(after.messages).toEqual(live.messages.map(messageOutcome));
  expect(changes).toEqual({ incidents: [], messages: [] });
});

describe("with one threshold changed, the difference is just that", () => {
  const gist = ({ incidents, messages }) => ({
    incidents: incidents.map(({ change, before, after }) => [change, (after ?? before).title, minute((after ?? before).openedAt)]),
    messages: messages.map(({ change, before, after }) => `${change} ${(after ?? before).reason}`),
  });

  test("a lower one adds the short backlog, and moves the long one earlier", async () => {
    const { changes } = await tried(withAge("{ warning: 30s }"));
    expect(gist(changes)).toEqual({
      incidents: [
        ["added", "orders has old messages", 10],
        ["moved", "orders has old messages", 30],
      ],
      messages: ["added opened", "added ended", "moved opened", "moved ended"],
    });
    expect(incidentDetail(changes.incidents[1]!)).toMatch(/^opens (85|90|95) s earlier, ends .* later$/);
  });

  test("a higher one loses it", async () => {
    expect(gist((await tried(withAge("{ warning: 10m }"))).changes)).toEqual({
      incidents: [["lost", "orders has old messages", 32]],
      messages: ["lost opened", "lost ended"],
    });
  });

  test("a deadline changes its severity, and adds the message that says so", async () => {
    const { changes } = await tried(withAge("{ warning: 2m, critical: 150s }"));
    expect(changes.incidents.map(({ change, after }) => [change, after!.severity])).toEqual([["changed", "critical"]]);
    expect(gist(changes).messages).toContain("added severity-rose");
  });
});

describe("an export", () => {
  const exported = async (from?: number) => buffer(writeExport(await history(from)));
  const read = (bytes: Buffer) => readExport(Readable.from([bytes]), "week.gz");

  test("that starts in mid-incident carries the baselines and that incident", async () => {
    const from = live.from + 22 * 60_000;
    const whole = await replay(await history(), running);
    const { incidents, messages, polls } = await replay(await read(await exported(from)), running);
    expect(polls).toBe(38 * 12 + 1);
    expect({ incidents, messages }).toEqual({
      incidents: whole.incidents,
      messages: whole.messages.filter(({ at }) => at >= from),
    });
  });

  test("can be replayed in part, counting back from its end", async () => {
    const { incidents } = await replay(narrowExport(await read(await exported()), { since: "18m" }), running);
    expect(incidents.map(({ alerts }) => alerts[0]!.subject.name)).toEqual(["billing"]);
  });

  test("that is damaged, or no export at all, is refused by name", async () => {
    const replayed = async (bytes: Buffer) => replay(await read(bytes), running);
    await expect(replayed((await exported()).subarray(0, -100))).rejects.toThrow("week.gz is cut short.");
    await expect(replayed(Buffer.from("queues: []"))).rejects.toThrow(/week.gz is not what `thump export` writes/);
    await expect(replayed(gzipSync('{"format":"thump-history","version":3}\n'))).rejects.toThrow(/newer Thump/);
  });
});

test.each([
  ["orders", "oldest-age.warning", "30s"],
  ["billing", "dead-letter-rate.warning", "50%"],
])("what-if on %s alone agrees with a whole replay of the YAML that it offers", async (name, threshold, value) => {
  const view = (await readQueue(store.db, { cluster: "rabbitmq", vhost: "/", name }))!;
  const move = readMove(threshold, value);
  const { before, after } = await tried({ ...running, queues: [...running.queues, ...policyOf(entryFor(view, move)).queues] });
  const alertsOf = (incidents) => incidents.flatMap(({ alerts }) => alerts.filter(({ subject }) => subject.name === name));
  expect(alertsOf(after.incidents)).not.toEqual(alertsOf(before.incidents));
  expect(alertsOf((await whatIf(store.db, { queue: view, span: live, entry: null })).fired)).toEqual(alertsOf(before.incidents));
  expect(alertsOf((await whatIf(store.db, { queue: view, span: live, entry: loadedEntryFor(view, move) })).fired)).toEqual(
    alertsOf(after.incidents),
  );
});

test("what-if looks away while a node returns, as the live run did, and shows no alert of the cluster's", async () => {
  await using own = await temporaryStore();
  const broker = new SimulatedBroker({ cluster: "rabbitmq", startAt: Date.UTC(2026, 0, 5) });
  const queue = broker.declare({ name: "mail" }).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 20 });
  const [policy, state, from] = [policyOf(), newState("rabbitmq"), broker.now];
  const [node] = new ClusterModel().nodes;
  await saveLoadedConfig(own.db, { policy, hash: "", commit: null, loadedAt: from, error: null });
  async function pass(seconds: number, nodeState: string) {
    // Each is a span of its own, which starts from what the last left open.
    const run = simulatedRun(broker, state, policy);
    const nodes = () => ({ status: "seen", at: broker.now, source: "management", value: [node, { ...node, name: "b", state: nodeState }] });
    for (let tick = 0; tick < seconds / 5; tick++) run.tick(() => ({ ...broker.snapshot(), nodes: nodes() }));
    await run.journal.commit(own.db);
    await sealHistory(own.db);
  }
  await pass(300, "running");
  await pass(300, "down");
  const returnedAt = broker.now;
  queue.set({ consumers: 0 });
  await pass(600, "running");

  const stored = (await listIncidents(own.db, {})).items.flatMap((incident) => incidentOutcome(incident).alerts);
  expect(stored.map(({ rule }) => rule)).toContain("node-down");
  const expected = stored.filter(({ subject }) => subject.kind === "queue");
  expect(expected[0]!.firedAt - returnedAt).toBeGreaterThan(85_000);
  const view = (await readQueue(own.db, { cluster: "rabbitmq", vhost: "/", name: "mail" }))!;
  for (const start of [from, returnedAt + 10_000]) {
    const { fired } = await whatIf(own.db, { queue: view, span: { from: start, to: broker.now }, entry: null });
    expect(fired.flatMap(({ alerts }) => alerts)).toEqual(expected);
  }
});

test("a queue's name stays text in Markdown and in the terminal", async () => {
  const report = await tried(withAge("off"));
  report.changes.incidents[0]!.before!.title = "@all | `x` [a](b)\n\u001b[2J";
  expect(REPORT_FORMATS.markdown(report).join("\n")).toContain("| `` @all \\| `x` [a](b)\\u000a\\u001b[2J `` |");
  expect(REPORT_FORMATS.table(report).join("\n")).toContain("@all | `x` [a](b)\\u000a\\u001b[2J");
});

test("a span is typed as durations back or as times, which are UTC unless they say otherwise", () => {
  const whole = { from: 0, to: Date.UTC(2026, 2, 8) };
  expect(readSpan({ since: "7d", until: "2026-03-02 14:30" }, whole)).toEqual({
    from: Date.UTC(2026, 2, 1),
    to: Date.UTC(2026, 2, 2, 14, 30),
  });
  expect(readSpan({ since: "2026-03-01T02:00+02:00" }, whole).from).toBe(Date.UTC(2026, 2, 1));
  expect(() => readSpan({ since: "7" }, whole)).toThrow(/since must be a duration/);
  expect(() => readSpan({ since: "1h", until: "2h" }, whole)).toThrow(/ends before it starts/);
});
