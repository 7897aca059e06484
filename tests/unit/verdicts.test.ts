/** Why each rule did or did not fire, now and at a past moment. */
import { describe, expect, test } from "vitest";
import { explain } from "@/cli/explain/explanation";
import { recallAt } from "@/cli/explain/recall";
import { reportLines } from "@/cli/explain/report";
import { RULES } from "@/lib/engine/rules/registry";
import { newState } from "@/lib/engine/state";
import { appliedRules } from "@/lib/engine/views/applied-rules";
import { blindSpotView } from "@/lib/engine/views/blind-spots";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { policyOf } from "../support/config";
import { CLUSTER_FAULTS, QUEUE_FAULTS, STEADY, beginClusterFault, beginQueueFault } from "../support/faults";
import { simulatedRun } from "../support/simulated-run";
import { temporaryStore } from "../support/store";

const firing = { state: expect.stringMatching(/^(warning|critical)$/), value: expect.any(Number), limit: expect.any(Number) };
const verdictsOf = (watch) => watch.views.get("orders").verdicts;

describe("a firing rule gives its value, its limit and a reason", () => {
  test.for(QUEUE_FAULTS)("$rule: $name", (fault) => {
    const { watch } = beginQueueFault(fault);
    expect(verdictsOf(watch)[fault.rule]).toMatchObject({ state: expect.stringMatching(/^(clear|pending)$/), reason: expect.any(String) });
    watch.run(150);
    expect(verdictsOf(watch)[fault.rule]).toMatchObject({ ...firing, reason: expect.stringContaining("orders") });
  });

  test.for(CLUSTER_FAULTS)("$rule", (fault) => {
    const cluster = beginClusterFault(fault);
    expect(cluster.tick.cluster.verdicts[fault.rule]).toMatchObject({ state: "clear", reason: expect.stringMatching(/\w+ \w+/) });
    cluster.run(180);
    expect(cluster.tick.cluster.verdicts[fault.rule]).toMatchObject(firing);
  });
});

test("a limit comes from a line of the config, from what was learned, or is the default", () => {
  const { watch } = beginQueueFault({ rule: "", name: "", rules: { "oldest-age": { critical: "2m" } } });
  expect(verdictsOf(watch)).toMatchObject({
    "oldest-age": { limit: 120, origin: { file: expect.stringContaining("thump.yaml"), line: 1 } },
    "stuck-consumer": { origin: { learnedFrom: expect.any(String) } },
    "unacked-saturation": { limit: 0.95, origin: "default" },
  });
});

test("a rule that has not fired says what it waits for, what it gives way to, or what it lacks", () => {
  const run = beginQueueFault({
    rule: "",
    name: "",
    load: { consumers: 0 },
    rules: { "depth-growth": { warning: 100, drain_interval: "30s" } },
  });
  const { watch, orders } = run;
  watch.run(50);
  expect(verdictsOf(watch)).toMatchObject({
    "no-consumers": { state: "pending", reason: expect.stringMatching(/has lasted 4\d s, and must last 1 min/), limit: 60 },
    "depth-growth": { state: "inhibited", reason: expect.stringContaining("no-consumers") },
  });
  watch.run(40);
  orders.set(STEADY);
  watch.run(10);
  expect(verdictsOf(watch)["no-consumers"].state).toBe("recovering");
  run.also = (snapshot) => (snapshot.consumers = { status: "failed", at: snapshot.at, problem: {} });
  watch.run(5);
  expect(verdictsOf(watch)["unacked-saturation"]).toMatchObject({
    state: "unknown",
    reason: "the broker did not list consumers",
    value: null,
  });
});

test("every rule on a queue has a verdict, those that judge the whole cluster and those that are off included", () => {
  const cluster = beginClusterFault(CLUSTER_FAULTS.find(({ rule }) => rule === "quorum-at-risk")!);
  cluster.run(120);
  const view = cluster.tick.queues.find(({ name }) => name === "orders")!;
  const rules = appliedRules(policyOf(), { ...view, type: "quorum" }, view, cluster.tick.cluster);
  expect(rules).toHaveLength(RULES.filter(({ scope }) => scope === "queue").length);
  expect(rules.filter(({ verdict }) => !verdict?.reason)).toEqual([]);
  expect(Object.fromEntries(rules.map(({ id, verdict }) => [id, verdict!.state]))).toMatchObject({
    "quorum-at-risk": "warning",
    "queue-unavailable": "clear",
    depth: "off",
  });
});

test("a blind spot switches off the rules that declare a need for what it hides", () => {
  const spot = { id: "", message: "", fix: "", hidesQueues: false };
  expect(blindSpotView({ ...spot, missing: ["links"] }).rulesOff).toEqual(["link-down"]);
  const { rulesOff, rulesLimited } = blindSpotView({ ...spot, missing: ["channels"] });
  expect([rulesOff, rulesLimited]).toEqual([expect.arrayContaining(["confirms-stalled"]), expect.arrayContaining(["stuck-consumer"])]);
});

test("a past moment is explained as it was judged then, under that time's config, even for a queue that has gone", async () => {
  await using store = await temporaryStore();
  const start = Date.UTC(2027, 0, 4);
  const broker = new SimulatedBroker({ cluster: "default", startAt: start });
  const orders = broker.declare({ name: "orders" }).set(STEADY);
  const [then, today] = [policyOf("rules: { no-consumers: { for: 10m } }"), policyOf()];
  const run = simulatedRun(broker, newState("default"), then);
  const live = new Map();
  for (let poll = 1; poll <= 140; poll++) {
    if (poll === 60) orders.set({ consumers: 0 });
    if (poll === 100) run.policy = today;
    if (poll === 120) broker.delete(orders);
    live.set(poll, run.tick().queues[0]?.verdicts);
    await run.journal.commit(store.db);
  }
  const at = (poll: number, instead?) => recallAt(store.db, { name: "orders" }, start + poll * 5000 + 1000, today, instead);

  for (const poll of [30, 90, 110]) expect((await at(poll)).view.verdicts).toEqual(live.get(poll));
  const { view, cluster, policy } = await at(90);
  const text = reportLines(explain({ policy, queue: { ...view, type: "classic" }, view, cluster, silences: [], at: cluster.at })).join(
    "\n",
  );
  expect(text).toMatch(/^no-consumers \(pending\): orders has no consumers; .* must last 10 min\n.*limit of 10 min \(.*thump\.yaml:1\)$/m);
  expect((await at(90, today)).view.verdicts["no-consumers"].state).toMatch(/warning|critical/);
  await expect(at(135)).rejects.toThrow("no queue named orders at 2027-01-04 00:11:16 UTC");
  await expect(at(-100)).rejects.toThrow("no polls from");
  await expect(at(400)).rejects.toThrow("no polls from");
});
