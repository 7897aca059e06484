/** Three real nodes under healthy traffic, watched by the real worker with no rule configured. `ESTATE=1500` adds that many quiet queues. */
import { afterAll, afterEach, beforeAll, expect, test, vi } from "vitest";
import { RULES } from "@/lib/engine/rules/registry";
import { CLUSTER_RULES } from "@/lib/engine/rules/cluster/registry";
import { type Broker, type TestNode, startCluster } from "@/tests/support/broker";
import { startManyQueues } from "@/tests/support/many-queues";
import { type Pager, startPager } from "@/tests/support/pager";
import type { TrafficQueue } from "@/tests/support/traffic/queue";
import { type Traffic, startTraffic } from "@/tests/support/traffic/traffic";

const QUEUE_RULES = RULES.slice(CLUSTER_RULES.length).map(({ id }) => id);
/** Long enough for totals to settle and for any queue rule that they misled to fire. */
const AFTERMATH_SECONDS = 60;

let broker: Broker;
let traffic: Traffic;
let pager: Pager;
const quorumQueues: TrafficQueue[] = [];
const away = new Set<TestNode>();

/** As real clients do, it connects again, to the next of `nodes` that is up, whenever its connection ends. */
async function keepConnected(nodes: TestNode[], home: number, connect: (url: string) => Promise<{ name: string }>) {
  for (let attempt = home; ; attempt++) {
    const node = nodes[attempt % nodes.length]!;
    const client = away.has(node) ? null : await connect(`${node.amqpUrl}?heartbeat=5`).catch(() => null);
    do await traffic.wait(0.5);
    while (client && !traffic.health().dropped.includes(client.name));
  }
}

beforeAll(async () => {
  broker = await startCluster(3);
  await startManyQueues(broker.amqpUrl, { queues: Number(process.env.ESTATE ?? 0), busy: 0 });
  traffic = await startTraffic(broker.amqpUrl);
  for (const [index, name] of ["orders", "invoices", "parcels"].entries()) {
    // Declared on each node in turn, so that each leads one.
    const definition = { durable: true, arguments: { "x-queue-type": "quorum" } };
    await broker.nodes[index]!.api("PUT", `/queues/%2F/${name}`, definition);
    const queue = await traffic.queue(name, { type: "quorum" });
    quorumQueues.push(queue);
    keepConnected(broker.nodes, index, (url) => queue.consumer({ url, prefetch: 20, workMs: 10 })).catch(() => {});
    keepConnected(broker.nodes, index + 1, (url) => queue.publisher({ url, perSecond: 10, confirms: true })).catch(() => {});
  }
  const [mail, itsNode] = [await traffic.queue("mail"), broker.nodes.slice(0, 1)];
  keepConnected(itsNode, 0, (url) => mail.consumer({ url, workMs: 10 })).catch(() => {});
  keepConnected(itsNode, 0, (url) => mail.publisher({ url, perSecond: 5 })).catch(() => {});
  pager = await startPager(broker.nodes);
  await traffic.wait(60);
}, 600_000);

afterAll(async () => {
  traffic?.stop();
  await pager?.stop();
  await broker?.stop();
});

// So that one failure does not fail the tests after it.
afterEach(() => bringBack(...away));

async function bringBack(...nodes: TestNode[]) {
  await Promise.all(nodes.map((node) => node.start()));
  for (const node of nodes) away.delete(node);
}

/** Plays a fault, waits for every incident to end, and gives what was heard. It prints the time to the first page. */
async function hear(title: string, play: (since: number) => Promise<void>) {
  const since = Date.now();
  await play(since);
  await traffic.wait(AFTERMATH_SECONDS);
  const incidents = new Set(pager.heard(since).map(({ incident }) => incident));
  for (const incident of incidents) await pager.ended(incident);
  const heard = pager.heard(since);
  const rules = new Set(heard.map(({ rule }) => rule));
  console.log(`${traffic.brokerVersion}, ${title}: first page after ${((heard[0]?.at ?? NaN) - since) / 1000} s; ${[...rules].join(", ")}`);
  expect(QUEUE_RULES.filter((rule) => rules.has(rule))).toEqual([]);
  return { first: heard[0], incidents: incidents.size, critical: heard.some(({ severity }) => severity === "critical") };
}

test("healthy traffic pages nobody", () => expect(pager.heard()).toEqual([]));

// First, while the node still has clients and leads a queue.
test("pausing a node for 100 s is one incident that names it", async () => {
  const node = broker.nodes[2]!;
  const heard = await hear("one paused", async (since) => {
    away.add(node);
    node.pause();
    await traffic.wait(100);
    node.resume();
    // By default a cluster on Mnesia stays split after this, until the node is restarted.
    if (traffic.brokerVersion.startsWith("3.")) {
      await pager.firing("partition", since);
      await node.stop();
    }
    await bringBack(node);
  });
  expect(heard).toMatchObject({ first: { cause: "node-unresponsive", text: expect.stringContaining(node.name) }, incidents: 1 });
});

test("killing the node that Thump asks is one warning, with its queues at risk", async () => {
  const node = broker.nodes[0]!;
  const heard = await hear("one killed", async (since) => {
    away.add(node);
    await node.kill();
    await pager.firing("quorum-at-risk", since);
    await bringBack(node);
  });
  expect(heard).toMatchObject({ first: { cause: "node-down", text: expect.stringContaining(node.name) }, incidents: 1, critical: false });
});

test("killing two nodes is one critical incident, with majorities lost and confirms stalled", async () => {
  const nodes = broker.nodes.slice(1);
  // Only a channel that was publishing before waits for confirms: a new one is refused.
  const survivor = await quorumQueues[0]!.publisher({ url: broker.amqpUrl, perSecond: 2, confirms: true });
  await traffic.wait(15);
  const heard = await hear("two killed", async (since) => {
    await Promise.all(nodes.map((node) => away.add(node) && node.kill()));
    expect(await pager.firing("queue-unavailable", since)).toMatchObject({ cause: "majority-lost" });
    await pager.firing("confirms-stalled", since);
    await bringBack(...nodes);
  });
  await survivor.stop();
  expect(heard).toMatchObject({ first: { cause: "node-down" }, incidents: 1, critical: true });
});

test("a rolling restart is never critical", async () => {
  const heard = await hear("rolling restart", async () => {
    for (const node of broker.nodes) {
      away.add(node);
      await node.stop();
      await bringBack(node);
      // What an operator's `rabbitmq-upgrade await_online_quorum_plus_one` waits for.
      const online = async () => (await node.api<{ online?: string[] }[]>("GET", "/queues")).flatMap((queue) => queue.online?.length ?? []);
      await vi.waitFor(async () => expect(await online()).toEqual([3, 3, 3]), { timeout: 180_000, interval: 1000 });
    }
  });
  expect(heard.critical).toBe(false);
});
