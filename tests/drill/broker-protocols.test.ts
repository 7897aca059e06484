/** AMQP 1.0 and MQTT consumers, whose work RabbitMQ 4 does not count, watched by the real worker with no config. */
import { setTimeout as sleep } from "node:timers/promises";
import { connectAsync } from "mqtt";
import rhea from "rhea";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startBroker, type Broker } from "@/tests/support/broker";
import { startWatch, type Watch } from "@/tests/support/broker-watch";
import { amqp1Address } from "@/tests/support/broker-version";
import { startTraffic, type Traffic } from "@/tests/support/traffic/traffic";

const PER_SECOND = 10;
const BACKLOG_RULES = ["depth-growth", "stuck-consumer", "unacked-saturation", "oldest-age"];

let broker: Broker;
let traffic: Traffic;
let watch: Watch;
const endings: (() => unknown)[] = [];

beforeAll(async () => {
  broker = await startBroker({ plugins: ["rabbitmq_amqp1_0", "rabbitmq_mqtt"] });
  traffic = await startTraffic(broker.amqpUrl);
  watch = await startWatch({ RABBITMQ_URL: broker.managementUrl });
});

afterAll(async () => {
  for (const end of endings) await end();
  traffic?.stop();
  await watch?.stop();
  await broker?.stop();
});

function steadily(send: () => unknown) {
  const timer = setInterval(send, 1000 / PER_SECOND);
  endings.unshift(() => clearInterval(timer));
}

/** A consumer of one message at a time. It is fed over AMQP 1.0 too, or over AMQP 0-9-1, whose publishes are counted. */
async function overAmqp1(queue: string, fedBy: "1.0" | "0-9-1", type: "classic" | "quorum") {
  const declared = await traffic.queue(queue, { type });
  const consumer = { queue, workMs: 20 };
  const address = amqp1Address(traffic.brokerVersion, queue);
  const connection = rhea
    .create_container()
    .connect({ host: "127.0.0.1", port: broker.ports.amqp, username: "guest", password: "guest", reconnect: false });
  endings.push(() => connection.on("disconnected", () => {}).close());
  const receiver = connection.open_receiver({ source: address, autoaccept: false, credit_window: 0 });
  let work = Promise.resolve();
  receiver.on("message", ({ delivery }) => {
    work = work.then(() => sleep(consumer.workMs, undefined, { ref: false })).then(() => (delivery.accept(), receiver.add_credit(1)));
  });
  receiver.add_credit(10);
  if (fedBy === "0-9-1") await declared.publisher({ perSecond: PER_SECOND });
  else {
    const sender = connection.open_sender(address);
    steadily(() => sender.sendable() && sender.send({ body: "work" }));
  }
  return consumer;
}

/** A subscriber at QoS 1 with a lasting session, which acknowledges a message once it has worked on it. */
async function overMqtt(clientId: string) {
  const consumer = { queue: `mqtt-subscription-${clientId}qos1`, workMs: 20 };
  const url = `mqtt://guest:guest@127.0.0.1:${broker.ports.mqtt}`;
  const [subscriber, publisher] = [await connectAsync(url, { clientId, clean: false, keepalive: 0 }), await connectAsync(url)];
  endings.push(() => Promise.all([subscriber.endAsync(true), publisher.endAsync(true)]));
  subscriber.handleMessage = (_message, done) => void setTimeout(done, consumer.workMs).unref();
  await subscriber.subscribeAsync(clientId, { qos: 1 });
  steadily(() => publisher.publish(clientId, "work", { qos: 1 }));
  return consumer;
}

const oneOfEach = async (role: string) => [
  await overAmqp1(`${role}-a`, "1.0", "classic"),
  await overAmqp1(`${role}-b`, "0-9-1", "quorum"),
  await overMqtt(role),
];

test("healthy consumers never page, and a backlog behind a slow or a hung one does", async () => {
  const [healthy, slow, hung] = [await oneOfEach("healthy"), await oneOfEach("slow"), await oneOfEach("hung")];
  const rulesOn = (consumers) => consumers.flatMap(({ queue }) => watch.rulesOn(queue).map((rule) => `${rule} ${queue}`));
  await traffic.wait(90);
  expect(rulesOn([...healthy, ...slow, ...hung])).toEqual([]);

  for (const consumer of slow) consumer.workMs = 300;
  for (const consumer of hung) consumer.workMs = 3_600_000;
  await Promise.all([...[...slow, ...hung].map(({ queue }) => watch.paged(queue, ...BACKLOG_RULES)), traffic.wait(120)]);
  expect([rulesOn(healthy), watch.rulesOn(null)]).toEqual([[], []]);
  expect(rulesOn([...slow, ...hung]).join()).not.toMatch(/message-loss|no-consumers/);
});
