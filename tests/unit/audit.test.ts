import { expect, test } from "vitest";
import { audit } from "@/lib/audit/audit";
import { searchReport } from "@/lib/audit/search";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { SimulatedBroker } from "@/lib/simulator/broker";
import type { Declaration } from "@/lib/simulator/queue";
import { ClusterModel } from "@/tests/support/cluster-model";
import { policyOf } from "@/tests/support/config";

const NO_TOPOLOGY = { exchanges: [], bindings: [], mirroringPolicies: [] };
const limited = (name: string, vhost = "/") => ({ name, vhost, settings: { deliveryLimit: 20 } });

function evidenceOf(queues: Declaration[], cluster = "prod") {
  const broker = new SimulatedBroker({ cluster, startAt: 0 });
  for (const queue of queues) broker.declare(queue);
  const tick = step(newState(cluster), broker.snapshot(), { policy: policyOf(), silences: [], acknowledgements: [] }, 0);
  return { cluster: tick.cluster, queues: tick.queues, consumers: [], channels: [], connections: [], topology: NO_TOPOLOGY };
}

const reportOf = (clusters, config = "") => audit({ clusters, policy: policyOf(config), current: true });
const names = ([finding]) => finding.places.map(({ cluster, vhost, name }) => `${cluster} ${vhost} ${name}`);

test("like findings are one group across clusters, with critical queues first", () => {
  const clusters = [evidenceOf([limited("a"), limited("z")]), evidenceOf([limited("__proto__")], "test")];
  const { findings } = reportOf(clusters, "queues: [{ match: z, critical: true }]");
  const limits = findings.filter(({ id }) => id === "delivery-limit-drops");
  expect(names(limits)).toEqual(["prod / z", "test / __proto__", "prod / a"]);
});

test("accepting a finding in one place leaves it open elsewhere", () => {
  const config = "audit: { accept: [{ finding: delivery-limit-drops, match: { vhost: staging }, reason: Test data. }] }";
  const { findings, accepted } = reportOf([evidenceOf([limited("a"), limited("a", "staging")])], config);
  expect([names(findings), names(accepted)]).toEqual([["prod / a"], ["prod staging a"]]);
  expect(accepted[0]!.places[0]!.acceptedBecause).toBe("Test data.");
});

test.each([
  ["{ finding: auto-ack }", /reason/],
  ["{ finding: auto-ack, reason: ' ' }", /must say why/],
  ["{ finding: auto-akc, reason: Fine. }", /auto-ack/],
])("the acceptance %s is refused", (entry, message) => {
  expect(() => policyOf(`audit: { accept: [${entry}] }`)).toThrow(message);
});

test("a temporary queue is left alone unless it is critical", () => {
  const evidence = evidenceOf([{ name: "replies", settings: { exclusive: true, deliveryLimit: 20 } }]);
  expect(reportOf([evidence]).findings).toEqual([]);
  expect(reportOf([evidence], "queues: [{ match: replies, critical: true }]").findings[0]!.id).toBe("critical-not-durable");
});

test("dead letters that come back to their own queue do go somewhere", () => {
  const { findings } = reportOf([
    evidenceOf([
      { name: "again", deadLetterTo: "again" },
      { name: "lost", deadLetterTo: "missing" },
    ]),
  ]);
  expect(names(findings)).toEqual(["prod / lost"]);
});

test("what was not seen is a gap, neither a finding nor a pass", () => {
  const evidence = evidenceOf([{ name: "orders", settings: { deadLetterExchange: "failed" } }]);
  expect(reportOf([evidence]).findings).toMatchObject([{ id: "dead-letters-go-nowhere" }]);
  const { findings, gaps } = reportOf([{ ...evidence, topology: null }]);
  expect(findings).toEqual([]);
  expect(gaps).toMatchObject([{ cluster: "prod", message: expect.stringMatching(/topology.*dead-letters-go-nowhere/) }]);
});

test("the store of a worker that has stopped is a gap", () => {
  const { gaps } = audit({ clusters: [evidenceOf([])], policy: policyOf(), current: false });
  expect(gaps).toMatchObject([{ message: expect.stringContaining("out of date") }]);
});

test("the delayed-message exchange's dropped publishes are not unroutable", () => {
  const evidence = evidenceOf([]);
  const dropping = { ...evidence, cluster: { ...evidence.cluster, unroutablePerSecond: 5 } };
  const exchanges = [{ vhost: "/", name: "later", type: "x-delayed-message", alternateExchange: null }];
  expect(reportOf([dropping]).findings).toMatchObject([{ id: "steady-unroutable" }]);
  expect(reportOf([{ ...dropping, topology: { ...NO_TOPOLOGY, exchanges } }]).findings).toEqual([]);
});

const evidenceFrom = ({ tick }: ClusterModel, clients = {}) => ({
  ...evidenceOf([]),
  cluster: tick.cluster,
  queues: tick.queues,
  ...clients,
});
const idsIn = (evidence) => reportOf([evidence]).findings.map(({ id }) => id);

/** A client for each name, consuming from orders. */
function clientsNamed(labels: string[], more: object) {
  return {
    consumers: labels.map((name) => ({ vhost: "/", queue: "orders", channel: name, connection: name, active: true, ...more })),
    channels: labels.map((name) => ({ name, connection: name, globalPrefetch: 0, consumers: 1, publish: null, unacked: null })),
    connections: labels.map((name) => ({ name, label: name, protocol: "amqp-0-9-1" })),
  };
}

test("a one-member quorum queue is found only where there are nodes to spare", () => {
  const model = new ClusterModel();
  model.queue("lonely", { members: ["a"] });
  model.run(5);
  expect(idsIn(evidenceFrom(model))).toEqual(["unreplicated-quorum"]);
  expect(idsIn({ ...evidenceFrom(model), cluster: { ...model.tick.cluster, nodes: [model.node("a")] } })).toEqual([]);
});

test("a basic.get client that has moved to manual acks is no longer called auto-ack", () => {
  const model = new ClusterModel();
  const queue = model.queue("orders", { consumers: 0 });
  const counting =
    (...names: string[]) =>
    () => {
      queue.counters = { ...queue.counters, ...Object.fromEntries(names.map((name) => [name, (queue.counters[name] ?? 0) + 10])) };
    };
  model.run(60, counting("publish", "getNoAck"));
  expect(idsIn(evidenceFrom(model))).toContain("auto-ack");
  model.run(90, counting("publish", "get", "ack"));
  expect(idsIn(evidenceFrom(model))).not.toContain("auto-ack");
});

test.each([
  [5, true],
  [30, false],
])("with 500 held and acks every %i s, a lower prefetch is advised: %s", (everySeconds, advised) => {
  const model = new ClusterModel();
  const queue = model.queue("orders", { unacked: 500, ready: 1000 });
  const advice = new Set<boolean>();
  for (let seconds = 5; seconds <= 240; seconds += 5) {
    const acked = 10 * everySeconds * Math.floor(seconds / everySeconds);
    queue.counters = { ...queue.counters, publish: 1500 + acked, deliver: 500 + acked, ack: acked };
    model.run(4);
    const evidence = evidenceFrom(model, clientsNamed(["batcher"], { manualAck: true, prefetch: 500 }));
    const queues = evidence.queues.map((view) => ({ ...view, prefetchCeiling: 500 }));
    if (seconds > 90) advice.add(idsIn({ ...evidence, queues }).includes("prefetch-too-high"));
  }
  expect([...advice]).toEqual([advised]);
});

test("a search finds a client that the evidence has no room to name", () => {
  const report = reportOf([{ ...evidenceOf([{ name: "orders" }]), ...clientsNamed(["a", "b", "c", "d", "Mailer"], { manualAck: false }) }]);
  expect(searchReport(report, " mailer ").findings).toMatchObject([{ id: "auto-ack", places: [{ name: "orders" }] }]);
  expect(searchReport(report, "billing").findings).toEqual([]);
});
