import { afterAll, beforeAll, expect, test, vi } from "vitest";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { readQueue } from "@/lib/store/views/queues";
import { type Broker, startBroker } from "@/tests/support/broker";
import { type LocalReceiver, startReceiver } from "@/tests/support/receiver";
import { type Thump, startThump } from "@/tests/support/thump";
import type { Consumer, ConsumerOptions } from "@/tests/support/traffic/consumer";
import type { PublisherOptions } from "@/tests/support/traffic/publisher";
import type { QueueOptions } from "@/tests/support/traffic/queue";
import { type Traffic, startTraffic } from "@/tests/support/traffic/traffic";

const CONFIG = `
routes:
  - { match: { queue: stopped }, to: [slack] } # alone there, so that no digest holds it back
  - { to: [webhook] }
queues:
  - match: stopped
    rules: { no-consumers: { for: 10s, clear_for: 5s } }
  - match: growing
    rules: { depth-growth: { drain_interval: 15s, clear_for: 5s } }
  - match: saturated
    rules: { unacked-saturation: { warning: 90%, for: 10s, clear_for: 5s } }
  - match: "old.*"
    rules: { oldest-age: { warning: 15s, clear_for: 5s } }
  - match: rejecting
    rules: { dead-letter-rate: { baseline: 1%, warning: 10%, clear_for: 5s } }
  - match: capped
    rules: { near-limit: { for: 5s, clear_for: 5s } }
  - match: deep
    rules: { depth: { warning: 100, for: 5s, clear_for: 5s } }
  - match: understaffed
    rules: { min-consumers: { warning: 2, for: 15s, clear_for: 5s } }
  - match: expected
    rules: { queue-missing: { for: 5s } }
  - match: silent
    rules: { queue-silent: { for: 15s } }
  # Short holds for the alerts that fire beside these, so that each incident ends soon.
  - match: [stopped, saturated, "old.*", capped]
    rules: { depth-growth: { clear_for: 5s }, stuck-consumer: { clear_for: 5s } }
`;
const PATIENTLY = { timeout: 150_000, interval: 500 };

let broker: Broker;
let traffic: Traffic;
let slack: LocalReceiver;
let webhook: LocalReceiver;
let thump: Thump;
let stopped: Awaited<ReturnType<typeof service>>;

beforeAll(async () => {
  [broker, slack, webhook] = await Promise.all([startBroker(), startReceiver(), startReceiver()]);
  traffic = await startTraffic(broker.amqpUrl);
  await traffic.queue("expected");
  stopped = await service("stopped");
  // Thump must find this consumer in place: one that comes and soon goes is taken for a scheduled job.
  await vi.waitUntil(async () => (await broker.api<{ consumers?: number }>("GET", "/queues/%2F/stopped")).consumers === 1, PATIENTLY);
  thump = await startThump({
    config: CONFIG,
    env: { RABBITMQ_URL: broker.managementUrl, SLACK_WEBHOOK_URL: slack.url, THUMP_WEBHOOK_URL: webhook.url },
  });
});

afterAll(async () => {
  traffic?.stop();
  await Promise.all([thump?.stop(), slack?.stop(), webhook?.stop(), broker?.stop()]);
});

const viewOf = async (name: string) => readQueue(await thump.db(), { cluster: "rabbitmq", vhost: "/", name });

const seen = (name: string, holds: (view: QueueView) => boolean) =>
  vi.waitUntil(() => viewOf(name).then((view) => view !== null && holds(view)), PATIENTLY);

/** The last that the webhook was told of an alert. */
const latest = (rule: string, queue: string) =>
  webhook.requests.flatMap(({ json }) => json.alerts).findLast(({ labels }) => labels.alertname === rule && labels.queue === queue);

function told(rule: string, queue: string, status: "firing" | "resolved") {
  return vi.waitFor(() => {
    expect(latest(rule, queue)?.status, `${rule} on ${queue}`).toBe(status);
    return latest(rule, queue);
  }, PATIENTLY);
}

/** Checks that the alert has not fired so far, then that it fires on `harm` and clears on `mend`. Gives the firing alert. */
async function firesAndClears(rule: string, queue: string, harm: () => unknown, mend: () => unknown) {
  expect(latest(rule, queue)).toBeUndefined();
  await harm();
  const alert = await told(rule, queue, "firing");
  expect(alert.labels.severity).toMatch(/warning|critical/);
  await mend();
  expect((await told(rule, queue, "resolved")).annotations.ended).toBe("recovered");
  return alert;
}

/** A queue whose consumer can do twice its 20 messages a second. */
async function service(name: string, options: QueueOptions & ConsumerOptions & PublisherOptions = {}) {
  const queue = await traffic.queue(name, options);
  const consumer = await queue.consumer({ prefetch: 20, workMs: 25, ...options });
  const publisher = await queue.publisher({ perSecond: 20, ...options });
  return { queue, consumer, publisher };
}

const seenAtWork = (name: string) => seen(name, (view) => (view.ackPerSecond ?? 0) > 0 && view.consumers === 1);

async function healthy(...given: Parameters<typeof service>) {
  const parts = await service(...given);
  await seenAtWork(parts.queue.name);
  return parts;
}

const slowDown = (consumer: Consumer) => () => consumer.set({ workMs: 250 });
const speedUp = (consumer: Consumer) => () => consumer.set({ workMs: 1 });

test.concurrent("a stopped consumer is told to Slack by the queue's name, and so is its return", async () => {
  const { queue, consumer } = stopped;
  const messages = () => slack.requests.map(({ json }) => json).filter(({ text }) => text.includes("stopped has no consumers"));
  await seenAtWork("stopped");
  await consumer.stop();
  const alert = await vi.waitUntil(() => messages()[0], PATIENTLY);
  expect(alert.text).toMatch(/critical/i);
  expect(JSON.stringify(alert)).toContain('"blocks":[{');
  await queue.consumer();
  await vi.waitFor(() => expect(messages().at(-1).text).toMatch(/recovered|resolved/i), PATIENTLY);
});

test.concurrent("depth-growth fires when traffic outruns the consumers, and clears with the backlog", async () => {
  const { publisher, consumer } = await healthy("growing");
  const alert = await firesAndClears("depth-growth", "growing", () => publisher.setRate(80), speedUp(consumer));
  expect(alert.annotations.title).toBe("growing is falling behind");
});

test.concurrent("unacked-saturation fires while a consumer is at its prefetch, and clears when it has room", async () => {
  const { consumer } = await healthy("saturated", { prefetch: 50 });
  const alert = await firesAndClears("unacked-saturation", "saturated", slowDown(consumer), speedUp(consumer));
  expect(alert.annotations.figures).toMatch(/Unacked: \d+ of 50/);
});

test.concurrent.for([
  { source: "flow", type: "quorum", properties: undefined },
  { source: "timestamp", type: "classic", properties: () => ({ timestamp: Math.floor(Date.now() / 1000) }) },
] as const)("oldest-age fires on a $type queue from its $source, and clears once old messages are worked off", async (given) => {
  const { queue, consumer } = await healthy(`old.${given.type}`, { ...given, prefetch: 5 });
  await firesAndClears("oldest-age", queue.name, slowDown(consumer), async () => {
    expect(queue.truth.oldestAgeSeconds).toBeGreaterThan(10);
    await seen(queue.name, (view) => view.oldestAge?.source === given.source);
    speedUp(consumer)();
  });
});

test.concurrent("dead-letter-rate fires on the source when rejects rise, and clears though the dead letters stay", async () => {
  const dead = await traffic.queue("failures");
  const { consumer } = await healthy("rejecting", { deadLetterTo: dead });
  const reject = (rejectShare: number) => () => consumer.set({ rejectShare });
  const alert = await firesAndClears("dead-letter-rate", "rejecting", reject(0.5), reject(0));
  expect(alert.annotations).toMatchObject({ cause: "rejects-rose", summary: expect.stringContaining("failures") });
  expect(dead.truth.depth).toBeGreaterThan(0);
});

test.concurrent("near-limit fires on a queue close to its max-length", async () => {
  const { consumer, publisher } = await healthy("capped", { maxLength: 10_000 });
  const fill = () => {
    slowDown(consumer)();
    publisher.burst(8200);
  };
  const alert = await firesAndClears("near-limit", "capped", fill, speedUp(consumer));
  expect(alert.annotations.summary).toMatch(/\d+% full/);
});

test.concurrent("depth fires above its bound", async () => {
  const queue = await traffic.queue("deep");
  const publisher = await queue.publisher();
  await seen("deep", (view) => view.ready === 0);
  const alert = await firesAndClears(
    "depth",
    "deep",
    () => publisher.burst(150),
    () => queue.consumer(),
  );
  expect(alert.annotations.figures).toContain("150");
});

test.concurrent("min-consumers fires when one of two leaves an idle queue", async () => {
  const queue = await traffic.queue("understaffed");
  const [first] = await queue.consumers(2);
  await seen("understaffed", (view) => view.consumers === 2);
  const alert = await firesAndClears(
    "min-consumers",
    "understaffed",
    () => first!.stop(),
    () => queue.consumer(),
  );
  expect(alert.annotations.summary).toContain("1 consumer and should have 2");
});

test.concurrent("queue-missing fires when a named queue is deleted, and clears when it is declared again", async () => {
  const queue = await traffic.queue("expected");
  await seen("expected", () => true);
  const alert = await firesAndClears(
    "queue-missing",
    "expected",
    () => queue.delete(),
    () => traffic.queue("expected"),
  );
  expect(alert.labels.severity).toBe("critical");
});

test.concurrent("queue-silent fires when nothing arrives", async () => {
  const { publisher } = await healthy("silent");
  await firesAndClears(
    "queue-silent",
    "silent",
    () => publisher.setRate(0),
    () => publisher.setRate(20),
  );
});
