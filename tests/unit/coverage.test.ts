import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { COVERAGE_FORMATS } from "@/cli/coverage-report";
import { regressions } from "@/lib/coverage/compare";
import { coverage } from "@/lib/coverage/coverage";
import type { FaultId } from "@/lib/coverage/faults";
import { gapsByTeam } from "@/lib/coverage/gaps";
import { type Present, readPresent } from "@/lib/coverage/present";
import { type QueueCoverage, describeOutcome } from "@/lib/coverage/result";
import { selectQueues } from "@/lib/coverage/selection";
import type { Consumer, Snapshot } from "@/lib/rabbitmq/snapshot";
import type { Load } from "@/lib/simulator/queue";
import { predictDrill } from "@/tests/drill/coverage";
import { readRecording } from "@/tests/drill/recording";
import { policyOf } from "@/tests/support/config";
import { watchedStore } from "@/tests/support/watched-store";

const CONFIG = `
receivers:
  - { name: chat, slack: { url: "http://127.0.0.1:9" } }
  - { name: pager, pagerduty: { routing_key: ${"a".repeat(32)} } }
  - { name: boss, pagerduty: { routing_key: ${"b".repeat(32)} } }
routes:
  - { to: chat }
  - { match: { team: checkout, severity: critical }, to: pager, escalate: { after: 10m, to: boss } }
queues:
  - { match: orders.*, team: checkout }
`;
const BUSY = { publishPerSecond: 20, consumers: 3, perConsumerPerSecond: 10 };

async function covered(present: Present, config?: string) {
  const queues: QueueCoverage[] = [];
  for await (const queue of coverage(config === undefined ? present : { ...present, policy: policyOf(config) })) queues.push(queue);
  return queues;
}
const faultOf = ([queue]: QueueCoverage[], id: FaultId) => queue!.faults.find(({ fault }) => fault === id)!;

async function watching(config = CONFIG, distort?: (snapshot: Snapshot) => Snapshot) {
  const site = await watchedStore(config);
  site.broker.declare({ name: "orders.dlq" });
  const queue = site.broker.declare({ name: "orders.eu", deadLetterTo: "orders.dlq" }).set(BUSY);
  if (distort) site.distort = distort;
  await site.watch(420);
  return { site, queue, present: await readPresent(site.db, await selectQueues(site.db, {})) };
}

test("predicts who heard of each fault of a recorded drill, how loudly and how soon", async () => {
  const predictions = await predictDrill(readRecording(new URL("../drill/recorded-run.json.br", import.meta.url)));
  expect(new Set(predictions.map(({ title }) => title)).size).toBe(12);
  expect(predictions.filter(({ isRight }) => !isRight)).toEqual([]);
});

test.each<[FaultId, Partial<Load>]>([
  ["consumers-die", { consumers: 0 }],
  ["consumers-hang", { hung: 3 }],
  ["consumers-slow", { perConsumerPerSecond: 10 / 3 }],
  ["all-fail", { rejectShare: 1 }],
])("what it says of %s, from the store, is what then happens", async (fault, change) => {
  const { site, queue, present } = await watching();
  onTestFinished(() => site[Symbol.asyncDispose]());
  const predicted = faultOf(await covered(present), fault).notifications.filter(({ afterSeconds }) => afterSeconds < 1200);
  const startAt = site.broker.now;
  queue.set(change);
  const heard = (await site.watch(1500)).map(({ receiver, at, reports }) => ({ receiver, ...reports[0], seconds: (at - startAt) / 1000 }));
  expect(predicted).not.toEqual([]);
  expect(heard[0]!.severity).toBe(predicted[0]!.severity);
  for (const { receiver, severity, afterSeconds } of predicted) {
    const { seconds } = heard.find((one) => one.receiver === receiver && one.severity === severity)!;
    expect(Math.abs(afterSeconds - seconds), `${receiver} ${severity}`).toBeLessThanOrEqual(Math.max(15, seconds / 4));
  }
});

describe("on one busy queue", async () => {
  const { site, present } = await watching();
  afterAll(() => site[Symbol.asyncDispose]());
  const usual = await covered(present);
  const withRules = (rules: string) => `${CONFIG}  - { match: orders.eu, rules: { ${rules} } }`;

  test("follows the routes to the escalation, and leaves its input as it was", async () => {
    expect(describeOutcome(faultOf(usual, "consumers-die"))).toMatch(
      /pager critical after .*; boss critical after 1\d min if unacknowledged$/,
    );
    expect(await covered(present)).toEqual(usual);
  });

  test("the line that it gives for a gap mends the gap", async () => {
    const { outcome, fix } = faultOf(usual, "publisher-stops");
    expect(outcome).toBe("nobody");
    expect(faultOf(await covered(present, `${CONFIG}  ${fix!.replace("Add under queues: ", "")}`), "publisher-stops").outcome).toBe(
      "message",
    );

    const typo = CONFIG.replace("team: checkout, sev", "team: chekout, sev");
    const unrouted = faultOf(await covered(present, typo), "consumers-die");
    expect(unrouted).toMatchObject({ outcome: "message", isGap: true, why: expect.stringContaining("no route takes it to a pager") });
    const mended = typo.replace("routes:", `routes:\n  ${unrouted.fix!.replace("Add first under routes: ", "")}`);
    expect(faultOf(await covered(present, mended), "consumers-die").outcome).toBe("page");
  });

  test.each([
    [withRules("no-consumers: off, oldest-age: off, depth-growth: off"), /no-consumers is switched off at .*thump.yaml:11/],
    ["", /has no receiver/],
    [`${CONFIG}clusters: [{ observe_for: 7d }]`, /observe_for/],
    [`${CONFIG}maintenance: [{ from: "00:00", to: "24:00", timezone: UTC }]`, /never ends/],
  ])("says why nobody would hear (%#)", async (config, why) => {
    expect(faultOf(await covered(present, config), "consumers-die")).toMatchObject({ outcome: "nobody", why: expect.stringMatching(why) });
  });

  test("names a silence, and leaves out a maintenance window that will end", async () => {
    const silence = {
      id: "",
      match: { queue: ["orders.*"] },
      author: "on call",
      reason: "",
      startsAt: 0,
      endsAt: site.broker.now + 86_400_000,
    };
    expect(faultOf(await covered({ ...present, silences: [silence] }), "consumers-die").why).toContain("on call has silenced it");
    expect(await covered(present, `${CONFIG}maintenance: [{ from: "00:00", to: "23:00", timezone: UTC }]`)).toEqual(usual);
  });

  test.each([
    ["the same config", CONFIG, undefined],
    ["a renamed pager", CONFIG.replaceAll(/\bpager\b/g, "on-call"), undefined],
    ["a mistyped team", CONFIG.replace("team: checkout, sev", "team: chekout, sev"), "lost"],
    ["another team's pager", CONFIG.replace("to: pager, escalate: { after: 10m, to: boss }", "to: boss"), "lost"],
    ["a longer wait", withRules("no-consumers: { for: 20m }, oldest-age: off, depth-growth: off"), "slower"],
  ])("against the old config, %s", async (_, config, kind) => {
    const after = await covered(present, config);
    const found = regressions(usual, after, present.policy, policyOf(config));
    expect(found.find(({ fault }) => fault === "consumers-die")?.kind).toBe(kind);
    const text = COVERAGE_FORMATS.table({ config: "new", against: "old", queues: after, regressions: found }).join("\n");
    expect(text.includes("Team checkout loses")).toBe(kind !== undefined);
  });

  test("ranks a team's gaps, and finds a queue by name, glob or team", async () => {
    const [team] = gapsByTeam(await covered(present, CONFIG.replace("to: pager, escalate: { after: 10m, to: boss }", "to: chat")));
    expect([team!.team, team!.gaps[0]!.isSerious, team!.gaps.at(-1)!.fault]).toEqual(["checkout", true, "publisher-stops"]);
    expect(await selectQueues(site.db, { queue: "orders.*", team: "checkout" })).toMatchObject([{ name: "orders.eu" }]);
    await expect(selectQueues(site.db, { queue: "order.eu" })).rejects.toThrow('did you mean "orders.eu"');
    const [dead] = await covered(await readPresent(site.db, await selectQueues(site.db, { queue: "orders.dlq" })));
    expect(dead!.notPlayed).toContain("dead-letter");
  });
});

const withConsumers = (change: (consumer: Consumer) => Consumer[]) => (snapshot: Snapshot) =>
  snapshot.consumers.status === "seen"
    ? { ...snapshot, consumers: { ...snapshot.consumers, value: snapshot.consumers.value.flatMap(change) } }
    : snapshot;

test("says that a Celery task's failure cannot be seen", async () => {
  const control = "celery@host.celery.pidbox";
  await using site = await watchedStore(CONFIG);
  site.broker.declare({ name: control });
  site.broker.declare({ name: "orders.eu" }).set(BUSY);
  site.distort = withConsumers((one) => [one, { ...one, queue: control, tag: `${one.tag}-control`, channel: null, manualAck: false }]);
  await site.watch(420);
  const queues = await covered(await readPresent(site.db, await selectQueues(site.db, { queue: "orders.eu" })));
  expect(faultOf(queues, "all-fail")).toMatchObject({ outcome: "nobody", fix: expect.stringContaining("task_acks_late") });
  expect(faultOf(queues, "consumers-die").outcome).toBe("page");
});

test("the state that each fault copies holds nothing of other queues, their clients or their bindings", async () => {
  await using site = await watchedStore(CONFIG);
  for (const name of ["orders.eu", "invoices"]) site.broker.declare({ name }).set(BUSY);
  const binding = { vhost: "/", source: "shop", destination: "invoices", destinationKind: "queue", routingKey: "invoices" };
  const value = { exchanges: [], bindings: [binding], mirroringPolicies: [] };
  site.distort = (snapshot) => ({ ...snapshot, topology: { status: "seen", at: snapshot.at, source: "management", value } });
  await site.watch(420);
  const queues = await selectQueues(site.db, {});
  const stateFor = async (wanted) => JSON.stringify((await readPresent(site.db, wanted)).clusters[0]!.state);
  expect(await stateFor(queues)).toContain("invoices");
  expect(await stateFor(queues.filter(({ name }) => name === "orders.eu"))).not.toContain("invoices");
});

test("a gap that several queues share has the line that mends each", async () => {
  await using site = await watchedStore(CONFIG);
  for (const name of ["orders.eu", "orders.us"]) site.broker.declare({ name }).set(BUSY);
  await site.watch(120);
  const present = await readPresent(site.db, await selectQueues(site.db, {}));
  const [gap] = gapsByTeam(await covered(present))[0]!.gaps;
  expect([gap!.fault, gap!.queues.length]).toEqual(["publisher-stops", 2]);
  const mended = CONFIG + gap!.fixes.map((fix) => fix.replace("Add under queues:", " ")).join("\n");
  expect(gapsByTeam(await covered(present, mended))[0]!.gaps).toEqual([]);
});

test("says that consumers with auto-ack can hang unseen, and plays nothing on a queue with an alert", async () => {
  const { site, queue, present } = await watching(
    CONFIG,
    withConsumers((one) => [{ ...one, manualAck: false }]),
  );
  onTestFinished(() => site[Symbol.asyncDispose]());
  const queues = await covered(present);
  expect([faultOf(queues, "consumers-hang").why, faultOf(queues, "consumers-die").outcome]).toEqual([
    expect.stringContaining("auto-ack"),
    "page",
  ]);
  queue.set({ consumers: 0 });
  await site.watch(300);
  expect((await covered(await readPresent(site.db, await selectQueues(site.db, {}))))[0]!.notPlayed).toContain("has an alert now");
});
