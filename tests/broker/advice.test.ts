/** Each piece of advice on limits and dead letters, followed on a real broker. */
import { type ConfirmChannel, connect } from "amqplib";
import { type TestContext, afterAll, beforeAll, describe, test } from "vitest";
import { keepDeadLetters, raiseLengthLimit, raiseTtl, stopLoops } from "@/lib/engine/rules/limit-advice";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { countsNacks } from "@/lib/signals/broker-version";
import { type Broker, startBroker } from "@/tests/support/broker";
import { pollerFor, queueIn, seenIn } from "@/tests/support/broker-polls";

const WAIT = { timeout: 60_000, interval: 250 };

let broker: Broker;
let channel: ConfirmChannel;
let version: string;

beforeAll(async () => {
  broker = await startBroker({ config: { collect_statistics_interval: 1000 } });
  const connection = (await connect(broker.amqpUrl)).on("error", () => {});
  version = connection.connection.serverProperties.version;
  channel = await connection.createConfirmChannel();
});
afterAll(() => broker?.stop());

const setPolicy = (queue: string, definition: object, kind = "policies") =>
  broker.api("PUT", `/${kind}/%2F/for-${queue}`, { pattern: `^${queue}$`, definition, "apply-to": "queues" });

const depthOf = async (queue: string) => (await channel.checkQueue(queue)).messageCount;

async function fill(queue: string, messages: number) {
  for (let sent = 0; sent < messages; sent++) channel.sendToQueue(queue, Buffer.from("work"));
  await channel.waitForConfirms();
  return depthOf(queue);
}

async function rejectOne(queue: string) {
  await fill(queue, 1);
  const message = await channel.get(queue);
  if (message) channel.reject(message, false);
}

/** The queue as Thump reads it, once it has these settings. */
async function seen(context: TestContext, name: string, settings: Partial<Queue["settings"]>) {
  const snapshot = await pollerFor(context, broker.managementUrl).until((each) => {
    seenIn(each.topology);
    context.expect(queueIn(each, name).settings).toMatchObject(settings);
  });
  return queueIn(snapshot, name);
}

describe.concurrent("a length limit", () => {
  test("that a policy sets is raised in that policy", async (context) => {
    await setPolicy("by-policy", { "max-length": 5 });
    await channel.assertQueue("by-policy");
    context
      .expect(raiseLengthLimit(await seen(context, "by-policy", { maxLength: 5 })))
      .toContain('raise max-length in its policy "for-by-policy"');
    await setPolicy("by-policy", { "max-length": 9 });
    await context.expect.poll(() => fill("by-policy", 20), WAIT).toBe(9);
  });

  test("that an argument sets is raised by no policy", async (context) => {
    await setPolicy("by-argument", { "max-length": 9 });
    await channel.assertQueue("by-argument", { maxLength: 5 });
    const queue = await seen(context, "by-argument", { maxLength: 5, policy: "for-by-argument" });
    context.expect(raiseLengthLimit(queue)).toContain("no policy can raise");
    context.expect(await fill("by-argument", 20)).toBe(5);
  });

  test("that an operator policy sets is raised there", async (context) => {
    await setPolicy("by-operator", { "max-length": 50 });
    await setPolicy("by-operator", { "max-length": 5 }, "operator-policies");
    await channel.assertQueue("by-operator");
    const queue = await seen(context, "by-operator", { maxLength: 5, maxLengthSetBy: "operator-policy" });
    context.expect(raiseLengthLimit(queue)).toContain('operator policy "for-by-operator"');
    await setPolicy("by-operator", { "max-length": 9 }, "operator-policies");
    await context.expect.poll(() => fill("by-operator", 20), WAIT).toBe(9);
  });
});

test.concurrent("a TTL that is raised in its policy holds for new messages", async (context) => {
  await setPolicy("short-lived", { "message-ttl": 0 });
  await channel.assertQueue("short-lived");
  context
    .expect(raiseTtl(await seen(context, "short-lived", { ttlSeconds: 0 })))
    .toMatch(/raise message-ttl in .* does not save what already waits/);
  context.expect(await fill("short-lived", 1)).toBe(0);
  await setPolicy("short-lived", { "message-ttl": 600_000 });
  await context.expect.poll(() => fill("short-lived", 1), WAIT).toBeGreaterThan(0);
});

describe.concurrent("dead letters are kept", () => {
  test("by adding the exchange to the policy that applies", async (context) => {
    await setPolicy("unrouted", { "max-length": 50 });
    for (const name of ["unrouted", "unrouted.dead"]) await channel.assertQueue(name);
    const queue = await seen(context, "unrouted", { maxLength: 50 });
    context.expect(keepDeadLetters(queue, null)).toContain('add dead-letter-exchange to its policy "for-unrouted"');
    await channel.assertExchange("unrouted.dlx", "fanout");
    await channel.bindQueue("unrouted.dead", "unrouted.dlx", "");
    await setPolicy("unrouted", { "max-length": 50, "dead-letter-exchange": "unrouted.dlx" });
    await seen(context, "unrouted", { maxLength: 50, deadLetterExchange: "unrouted.dlx" });
    await rejectOne("unrouted");
    await context.expect.poll(() => depthOf("unrouted.dead"), WAIT).toBe(1);
  });

  test("by binding the key that they were published with", async (context) => {
    await channel.assertExchange("misrouted.dlx", "direct");
    await channel.assertQueue("misrouted.dead");
    await channel.assertQueue("misrouted", { deadLetterExchange: "misrouted.dlx" });
    const queue = await seen(context, "misrouted", { deadLetterExchangeSetBy: "argument" });
    context.expect(keepDeadLetters(queue, "misrouted.dead")).toContain('bind misrouted.dead to "misrouted.dlx" with the routing keys');
    await channel.bindQueue("misrouted.dead", "misrouted.dlx", "misrouted");
    await rejectOne("misrouted");
    await context.expect.poll(() => depthOf("misrouted.dead"), WAIT).toBe(1);
  });
});

test.concurrent.for(["classic", "quorum"])(
  "a delivery limit ends a nack loop on a %s queue only where it is advised",
  async (type, context) => {
    const name = `looping-${type}`;
    await setPolicy(name, { "delivery-limit": 3 });
    await channel.assertQueue(name, { arguments: { "x-queue-type": type } });
    const queue = await seen(context, name, { deliveryLimit: type === "quorum" ? 3 : null });
    const advice = stopLoops({ ...queue, settings: { ...queue.settings, deliveryLimit: null } }, version);
    let deliveries = 0;
    await channel.consume(name, (message) => message && ++deliveries < 10 && channel.nack(message));
    await fill(name, 1);
    const isStopped = type === "quorum" && countsNacks(version);
    await context.expect.poll(() => deliveries, WAIT).toBe(isStopped ? 4 : 10);
    context.expect(advice.includes("add delivery-limit")).toBe(isStopped);
  },
);
