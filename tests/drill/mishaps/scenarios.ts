/** Everyday mishaps whose cause is easy to get wrong, and the harmless things that look like them. All play at once, on one broker. */
import type { Channel } from "amqplib";
import { type Scenario, type Stage, consume, send } from "@/tests/drill/flows/stage";
import type { ConsumerOptions } from "@/tests/support/traffic/consumer";
import type { QueueOptions } from "@/tests/support/traffic/queue";
import { seededRandom } from "@/tests/support/traffic/random";

/** Seconds from Thump's first poll. A publisher must have run for three minutes before it is missed. */
export const FAULT = 120;
export const PUBLISHERS_FAULT = 220;
export const END = 450;

const through = (to: string) => ({ "x-dead-letter-exchange": "", "x-dead-letter-routing-key": to });

async function fed({ traffic }: Stage, name: string, perSecond: number, options?: QueueOptions) {
  const queue = await traffic.queue(name, options);
  return { queue, publisher: await queue.publisher({ perSecond }) };
}

/** A queue that is healthy until `FAULT`, which is when this resolves. */
async function healthy(stage: Stage, name: string, perSecond: number, habits: ConsumerOptions = {}, options?: QueueOptions) {
  const { queue, publisher } = await fed(stage, name, perSecond, options);
  const consumer = await queue.consumer({ workMs: 50, ...habits });
  await stage.at(FAULT);
  return { queue, publisher, consumer };
}

/** Tells a handler whether the fault has begun. */
function faultFlag(stage: Stage, seconds = FAULT) {
  const fault = { hasBegun: false };
  stage.at(seconds).then(
    () => (fault.hasBegun = true),
    () => {},
  );
  return fault;
}

async function repeat(stage: Stage, from: number, everySeconds: number, act: () => Promise<unknown>, until = END) {
  for (let second = from; second + everySeconds < until; second += everySeconds) {
    await stage.at(second);
    await act();
  }
}

/** As the management UI's "Get messages" does. */
const lookAt = ({ broker }: Stage, name: string) =>
  broker.api("POST", `/queues/%2F/${name}/get`, { count: 20, ackmode: "ack_requeue_true", encoding: "auto" });

const CONSUMERS: Scenario[] = [
  async (stage) => {
    const { queue, consumer } = await healthy(stage, "crashing", 3, { prefetch: 1 });
    await consumer.stop();
    await repeat(stage, FAULT + 4, 4.3, async () => {
      const brief = await queue.consumer({ prefetch: 1, workMs: 60_000 });
      await stage.traffic.wait(0.1);
      await brief.stop();
    });
  },
  async (stage) => {
    const habits = { prefetch: 50, workMs: 150 };
    const { queue, consumer } = await healthy(stage, "restarting", 5, habits);
    await consumer.stop();
    await repeat(stage, FAULT + 20, 35, async () => {
      const brief = await queue.consumer(habits);
      await stage.traffic.wait(15);
      await brief.stop();
    });
  },
  async (stage) => {
    const { queue } = await fed(stage, "brief-visits", 3);
    await repeat(stage, 0, 3.7, async () => {
      const brief = await queue.consumer({ prefetch: 100 });
      await stage.traffic.wait(0.3);
      await brief.stop();
    });
  },
  async (stage) => {
    const { queue, consumer } = await healthy(stage, "rolled-back", 4);
    await consumer.stop();
    await stage.at(FAULT + 35);
    const next = await queue.consumer({ workMs: 50 });
    await stage.at(FAULT + 65);
    await next.stop();
    await stage.at(FAULT + 100);
    await queue.consumer({ workMs: 50 });
  },
  async (stage) => {
    await fed(stage, "acked-twice", 3);
    const [fault, channel] = [faultFlag(stage), await stage.channel("invoicer")];
    await channel.consume("acked-twice", (message) => {
      for (let acks = fault.hasBegun ? 2 : 1; acks > 0; acks--) channel.ack(message!);
    });
  },
  async (stage) => {
    await fed(stage, "cancelled", 3);
    const channel = await stage.channel("labeller");
    const { consumerTag } = await channel.consume("cancelled", (message) => channel.ack(message!));
    await stage.at(FAULT);
    await channel.cancel(consumerTag);
  },
  async (stage) => {
    const { queue, consumer } = await healthy(stage, "looked-at", 2);
    await consumer.stop();
    await repeat(stage, FAULT + 90, 12, () => lookAt(stage, queue.name), FAULT + 150);
  },
  async (stage) => {
    const { queue } = await fed(stage, "one-slow", 6);
    const [slow] = await queue.consumers(3, { prefetch: 250, workMs: 100 });
    await stage.at(FAULT);
    slow!.set({ workMs: 3000 });
  },
  (stage) => healthy(stage, "acks-by-hundreds", 1, { prefetch: 200, workMs: 1, ackEvery: 100 }),
  async (stage) => {
    await fed(stage, "leaks-to-a-stop", 5);
    const fault = faultFlag(stage);
    let taken = 0;
    await consume(stage, "leaks-to-a-stop", 25, (message, own) => (fault.hasBegun && taken++ % 25 === 0) || own.ack(message));
  },
];

const FAILURES: Scenario[] = [
  async (stage) => {
    const { queue } = await fed(stage, "one-failing", 6, { deadLetterTo: await stage.traffic.queue("one-failing.dlq", { maxLength: 60 }) });
    const [failing] = await queue.consumers(3, { workMs: 50 });
    await stage.at(FAULT);
    failing!.set({ rejectShare: 1 });
  },
  async (stage) => (await healthy(stage, "database-down", 3, { workMs: 100 })).consumer.set({ requeueShare: 1 }),
  async (stage) => {
    const delay = { "x-delayed-retry-type": "all", "x-delayed-retry-min": 60_000, "x-delayed-retry-max": 60_000 };
    const { consumer } = await healthy(stage, "all-delayed", 3, { workMs: 20 }, { type: "quorum", arguments: delay });
    consumer.set({ requeueShare: 1 });
  },
  async (stage) => {
    const dead = await stage.traffic.queue("inspected.dlq");
    (await dead.publisher()).burst(300);
    await healthy(stage, "inspected", 3, {}, { deadLetterTo: dead });
    await repeat(stage, FAULT, 6, () => lookAt(stage, dead.name), FAULT + 60);
  },
  async (stage) => {
    await stage.traffic.queue("ring.wait", { ttlSeconds: 10, arguments: through("ring") });
    await fed(stage, "ring", 1, { arguments: through("ring.wait") });
    const [fault, random] = [faultFlag(stage), seededRandom("ring")];
    await consume(stage, "ring", 10, (message, own) =>
      fault.hasBegun && random.chance(0.5) ? own.reject(message, false) : own.ack(message),
    );
  },
  async (stage) => {
    await stage.traffic.queue("second-connection.retry", { arguments: through("second-connection") });
    await fed(stage, "second-connection", 3);
    const [fault, second] = [faultFlag(stage), await stage.channel()];
    await consume(stage, "second-connection", 10, (message, own) => {
      if (fault.hasBegun) send(second, "second-connection.retry", { expiration: "30000" });
      own.ack(message);
    });
  },
  async (stage) => {
    await fed(stage, "multiplying", 2);
    const fault = faultFlag(stage);
    function finish(message, own: Channel) {
      for (let copies = fault.hasBegun ? 2 : 0; copies > 0; copies--) send(own, "multiplying");
      own.ack(message);
    }
    await consume(stage, "multiplying", 1, (message, own) => setTimeout(finish, 60, message, own).unref());
  },
];

const LOSSES: Scenario[] = [
  async (stage) => {
    const dead = await stage.traffic.queue("route-gone.dlq");
    await healthy(stage, "route-gone", 6, { rejectShare: 0.08 }, { deadLetterTo: dead });
    await dead.delete();
  },
  async (stage) => {
    const { publisher, consumer } = await healthy(stage, "batch-rejected", 2, { prefetch: 100, workMs: 0 });
    consumer.set({ rejectShare: 1 });
    publisher.burst(1500);
    await stage.at(FAULT + 3);
    consumer.set({ rejectShare: 0 });
  },
  async (stage) => {
    const { queue, publisher } = await healthy(stage, "purged-at-once", 4, { workMs: 100 });
    publisher.burst(3000);
    await stage.at(FAULT + 1.5);
    await queue.purge();
  },
  async (stage) => {
    (await healthy(stage, "limit-lowered", 3, { prefetch: 1, workMs: 150 })).publisher.burst(500);
    await stage.at(FAULT + 25);
    await stage.broker.api("PUT", "/policies/%2F/short", { pattern: "^limit-lowered$", definition: { "max-length": 50 } });
  },
  async (stage) => {
    const queue = await stage.traffic.queue("expiring");
    await queue.publisher({ perSecond: 5, properties: () => ({ expiration: "15000" }) });
    const consumer = await queue.consumer({ prefetch: 1, workMs: 50 });
    await stage.at(FAULT);
    consumer.set({ workMs: 600 });
  },
  async (stage) => {
    const later = await stage.traffic.queue("misdirected.later", { ttlSeconds: 20, arguments: through("nowhere") });
    await stage.at(FAULT);
    await later.publisher({ perSecond: 2 });
  },
];

const PUBLISHERS: Scenario[] = [
  async (stage) => (await healthy(stage, "deleted", 3)).queue.delete(),
  // Reply queues come and go all the time, and must not excuse the unroutable publishes of others.
  async (stage) => {
    const channel = await stage.channel("caller");
    await repeat(stage, 0, 12, async () => {
      const { queue } = await channel.assertQueue("", { exclusive: true });
      await channel.consume(queue, () => {}, { noAck: true });
      for (let replies = 0; replies < 40; replies++) await stage.traffic.wait(0.25).then(() => send(channel, queue));
      await channel.deleteQueue(queue);
    });
  },
  async (stage) => {
    const channel = await stage.channel();
    await channel.assertExchange("strays", "fanout");
    await channel.assertExchange("shop", "direct", { alternateExchange: "strays" });
    await stage.traffic.queue("strays");
    await channel.bindQueue("strays", "strays", "");
    await stage.at(FAULT);
    stage.every(0.5, () => channel.publish("shop", "typo", Buffer.from("{}")));
  },
  // Three publishers stop at one moment: one exits, one loses its channel, and one is deployed.
  async (stage) => {
    const { publisher } = await healthy(stage, "exited", 2);
    await stage.at(PUBLISHERS_FAULT);
    await publisher.stop();
  },
  async (stage) => {
    await (await stage.traffic.queue("channel-closed")).consumer();
    const [fault, channel] = [faultFlag(stage, PUBLISHERS_FAULT), await stage.channel("ticker")];
    stage.every(0.2, () => fault.hasBegun || send(channel, "channel-closed"));
    await stage.at(PUBLISHERS_FAULT);
    channel.publish("no-such-exchange", "", Buffer.from("{}"));
  },
  async (stage) => {
    const { queue, publisher } = await healthy(stage, "deployed", 3.3);
    await stage.at(PUBLISHERS_FAULT);
    await publisher.stop();
    await stage.at(PUBLISHERS_FAULT + 40);
    await queue.publisher({ perSecond: 3.3 });
  },
];

export const MISHAPS: Scenario[] = [...CONSUMERS, ...FAILURES, ...LOSSES, ...PUBLISHERS];
