/** Traffic whose figures are easy to get wrong. All of it plays at once, on one broker. */
import { connectAsync } from "mqtt";
import { seededRandom } from "@/tests/support/traffic/random";
import { FAULT, FREEZE, type Scenario, type Stage, THAW, consume, send } from "./stage";

type Type = "classic" | "quorum";

const onBothTypes = (play: (stage: Stage, type: Type) => Promise<unknown>): Scenario[] =>
  (["classic", "quorum"] as const).map((type) => (stage) => play(stage, type));

async function routed(stage: Stage, name: string, type: Type) {
  return stage.queue(name, { type, deadLetterTo: await stage.queue(`${name}-graveyard`, { type }) });
}

const ALL_ACKED = [
  ...onBothTypes(async (stage, type) => {
    const queue = await routed(stage, `steady-${type}`, type);
    await queue.consumers(2, { workMs: 120 });
    await queue.publisher({ perSecond: 8 });
  }),
  ...onBothTypes(async (stage, type) => {
    const queue = await routed(stage, `long-jobs-${type}`, type);
    await queue.consumer({ prefetch: 30, workers: 30, workMs: 1600, spread: 0.875 });
    await queue.publisher({ perSecond: 8 });
  }),
  ...onBothTypes(async (stage, type) => {
    const queue = await routed(stage, `bursts-${type}`, type);
    await queue.consumers(2, { prefetch: 50, workMs: 10 });
    const publisher = await queue.publisher({ perSecond: 5 });
    for (const [index, messages] of [2000, 300, 900, 150, 3000].entries()) {
      await stage.at(FAULT + index * 91);
      publisher.burst(messages);
    }
  }),
  ...onBothTypes(async (stage, type) => {
    const queue = await routed(stage, `purged-${type}`, type);
    await queue.consumer({ workMs: 100 });
    const publisher = await queue.publisher({ perSecond: 4 });
    await stage.at(FAULT);
    publisher.burst(800);
    await stage.at(FAULT + 25);
    await queue.purge();
  }),
];

const STOPPED = [
  ...onBothTypes(async (stage, type) => {
    const queue = await stage.queue(`refusing-${type}`, { type, maxLength: 400, overflow: "reject-publish" });
    const consumer = await queue.consumer();
    await queue.publisher({ perSecond: 2 });
    await stage.at(FAULT);
    await consumer.stop();
  }),
  ...onBothTypes(async (stage, type) => {
    const queue = await stage.queue(`frozen-${type}`, { type });
    const consumer = await queue.consumer({ workMs: 30 });
    const publisher = await queue.publisher({ perSecond: 5 });
    await stage.at(FAULT * 2 - 10);
    // A backlog that is draining when the consumer freezes must not be said to clear.
    if (type === "quorum") publisher.burst(1000);
    await stage.at(FAULT * 2);
    consumer.hang();
    await stage.at(FAULT * 5);
    consumer.resume();
  }),
  ...onBothTypes(async (stage, type) => {
    const queue = await stage.queue(`returning-${type}`, { type });
    const consumer = await queue.consumer({ workMs: 10 });
    await queue.publisher({ perSecond: 3 });
    await stage.at(FAULT);
    await consumer.stop();
    await stage.at(FAULT + 360);
    await queue.consumer({ workMs: type === "classic" ? 5 : 25 });
  }),
];

const OUT_OF_ORDER: Scenario[] = [
  ...onBothTypes(async (stage, type) => {
    const name = `never-acked-${type}`;
    const queue = await stage.traffic.queue(name, { type });
    let [isLeaking, taken] = [false, 0];
    await consume(stage, name, 0, (message, channel) => (isLeaking && taken++ % 20 === 0) || channel.ack(message));
    const channel = await stage.channel();
    if (type === "classic") stage.every(0.1, () => send(channel, name));
    else await queue.publisher({ perSecond: 10 });
    await stage.at(FAULT);
    isLeaking = true;
  }),
  async (stage) => {
    await stage.traffic.queue("starved", { type: "quorum" });
    const channel = await stage.channel();
    let workMs = 50;
    await consume(stage, "starved", 1, (message, own) => setTimeout(() => own.ack(message), workMs).unref());
    const urgent = () => send(channel, "starved", { priority: 9 });
    stage.every(0.2, urgent);
    await stage.at(FAULT - 2);
    workMs = 197;
    for (let sent = 0; sent < 40; sent++) urgent();
    await stage.at(FAULT);
    for (let sent = 0; sent < 10; sent++) send(channel, "starved", { priority: 1 });
    await stage.at(FAULT + 230);
    workMs = 50;
  },
];

const FAILING: Scenario[] = [
  async (stage) => {
    const delay = { "x-delayed-retry-type": "all", "x-delayed-retry-min": 60_000, "x-delayed-retry-max": 60_000 };
    const queue = await stage.traffic.queue("delayed-retry", { type: "quorum", arguments: delay });
    const random = seededRandom("delayed-retry");
    const nacked = new Set<string>();
    let share = 0;
    await consume(stage, queue.name, 20, (message, channel) => {
      const body = message.content.toString();
      if (nacked.delete(body) || !random.chance(share)) return channel.ack(message);
      nacked.add(body);
      channel.nack(message);
    });
    await queue.publisher({ perSecond: 10 });
    await stage.at(FAULT * 2);
    share = 0.3;
    await stage.at(FAULT * 6);
    share = 0;
  },
  async (stage) => {
    const limit = parseInt(stage.traffic.brokerVersion) < 4 ? { "x-delivery-limit": 20 } : {};
    await stage.traffic.queue("delivery-limit", { type: "quorum", arguments: limit });
    await consume(stage, "delivery-limit", 10, (message, own) => (message.properties.type ? own.reject(message) : own.ack(message)));
    const channel = await stage.channel();
    let [isFailing, sent, failed] = [false, 0, 0];
    stage.every(0.2, () => {
      const fails = isFailing && sent++ % 10 === 0;
      send(channel, "delivery-limit", fails ? { type: "poison" } : {});
      if (fails) stage.note("delivery-limit dropped", ++failed);
    });
    await stage.at(FAULT);
    isFailing = true;
    await stage.at(FAULT * 6);
    isFailing = false;
  },
  ...onBothTypes(async (stage, type) => {
    // The bindings allow the dead letters through, but the messages carry a key that the dead-letter exchange does not bind.
    const name = `misrouted-${type}`;
    const channel = await stage.channel();
    await stage.traffic.queue(`${name}.rejected`, { type });
    await channel.assertExchange(`${name}.dlx`, "direct");
    await channel.bindQueue(`${name}.rejected`, `${name}.dlx`, "rejected");
    const queue = await stage.queue(name, { type, arguments: { "x-dead-letter-exchange": `${name}.dlx` } });
    await channel.bindQueue(name, "amq.topic", `${name}.#`);
    const consumer = await queue.consumer({ workMs: 20 });
    await queue.publisher({ perSecond: 6 });
    await stage.at(FAULT);
    consumer.set({ rejectShare: 0.3 });
    await stage.at(FAULT * 5);
    consumer.set({ rejectShare: 0 });
  }),
  ...onBothTypes(async (stage, type) => {
    // Rejects go round a delay queue and come back, so neither queue's depth shows them.
    const name = `ring-${type}`;
    const through = (to: string) => ({ "x-dead-letter-exchange": "", "x-dead-letter-routing-key": to });
    await stage.traffic.queue(`${name}.wait`, { type, ttlSeconds: 10, arguments: through(name) });
    const queue = await stage.traffic.queue(name, { type, arguments: through(`${name}.wait`) });
    const random = seededRandom(name);
    let share = 0;
    await consume(stage, name, 10, (message, own) => (random.chance(share) ? own.reject(message, false) : own.ack(message)));
    await queue.publisher({ perSecond: 8 });
    await stage.at(FAULT * 2);
    share = 0.3;
    await stage.at(FAULT * 6);
    share = 0;
  }),
];

const expiring = (name: string, seconds: number): Scenario =>
  async function play(stage) {
    const queue = await stage.traffic.queue(name, { arguments: { "x-expires": seconds * 1000 } });
    const consumer = await queue.consumer();
    const publisher = await queue.publisher({ perSecond: 1 });
    await stage.at(FAULT - 5);
    publisher.setRate(0);
    await stage.at(FAULT);
    await consumer.stop();
    publisher.burst(121);
  };

const OTHERS: Scenario[] = [
  expiring("expires-late", 240),
  expiring("expires-soon", 25),
  ...[0, 1, 2].map((device): Scenario => async (stage) => {
    const url = `mqtt://guest:guest@127.0.0.1:${stage.broker.ports.mqtt}`;
    const clientId = `device-${device}`;
    const publisher = await connectAsync(url, { keepalive: 0 });
    stage.onEnd(() => publisher.endAsync(true));
    for (let round = 0; round < 5; round++) {
      const subscriber = await connectAsync(url, { clientId, clean: false, keepalive: 0 });
      await subscriber.subscribeAsync(clientId, { qos: 1 });
      if (round === 0) stage.every(0.5, () => publisher.publish(clientId, "reading", { qos: 1 }));
      // Some are awake for less than a poll, so that no poll need see them.
      const awake = [1, 4, 20][device]!;
      await stage.traffic.wait(awake);
      await subscriber.endAsync();
      await stage.traffic.wait(100);
    }
  }),
  ...["stream-hung", "stream-healthy"].map((name): Scenario => async (stage) => {
    const queue = await stage.traffic.queue(name, { type: "stream" });
    let isHung = false;
    await consume(stage, name, 50, (message, channel) => isHung || channel.ack(message));
    await queue.publisher({ perSecond: 5 });
    await stage.at(FAULT);
    isHung = name === "stream-hung";
  }),
];

async function freeze({ at, broker }: Stage) {
  await at(FREEZE);
  broker.nodes[0]!.pause();
  await at(THAW).finally(broker.nodes[0]!.resume);
}

export const SCENARIOS: Scenario[] = [...ALL_ACKED, ...STOPPED, ...OUT_OF_ORDER, ...FAILING, ...OTHERS, freeze];
