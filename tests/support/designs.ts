/** Real clients and topologies for the audit to judge: a well-built application, and one of each flaw. */
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import amqp, { type Channel, type Options } from "amqplib";
import type { FindingId } from "@/lib/config/audit";
import { DEFAULT_CLUSTER } from "@/lib/config/environment";
import type { Broker } from "./broker";
import { startSlowLink } from "./slow-link";
import { refusesDeprecatedFeatures } from "./broker-version";

const BODY = Buffer.from("{}");
const quorum = (more: object = {}): Options.AssertQueue => ({ arguments: { "x-queue-type": "quorum", ...more } });
const toDeadLetters = { "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders.dead" };
const ignore = () => {};

export type Workshop = Awaited<ReturnType<typeof openWorkshop>>;

export async function openWorkshop(broker: Broker) {
  const ending = new AbortController();
  setMaxListeners(0, ending.signal);
  const pause = (ms: number) => sleep(ms, undefined, { signal: ending.signal });

  async function connect(name: string, url = broker.amqpUrl) {
    const connection = await amqp.connect(url, { noDelay: true, signal: ending.signal, clientProperties: { connection_name: name } });
    return connection.on("error", ignore);
  }
  const channel = async (name: string) => (await connect(name)).createChannel();
  const confirming = async (name: string) => (await connect(name)).createConfirmChannel();
  /** With a round trip of 50 ms. */
  async function distant(name: string) {
    const link = await startSlowLink(broker.ports.amqp, 50);
    ending.signal.addEventListener("abort", link.stop);
    return (await connect(name, `amqp://127.0.0.1:${link.port}`)).createChannel();
  }

  /** Until the workshop closes. */
  function every(ms: number, act: () => unknown) {
    const loop = async () => {
      for (;;) await Promise.all([act(), pause(ms)]);
    };
    loop().catch((error) => {
      if (!ending.signal.aborted) throw error;
    });
  }

  /** One message at a time. */
  async function work(on: Channel, queue: string, { prefetch = 5, workMs = 0 } = {}) {
    let done: Promise<unknown> = Promise.resolve();
    await on.prefetch(prefetch);
    await on.consume(queue, (message) => {
      done = done.then(() => pause(workMs)).then(() => on.ack(message!), ignore);
    });
  }

  const provisioning = await connect("provisioning");
  const brokerVersion = provisioning.connection.serverProperties.version;
  const admin = await provisioning.createConfirmChannel();
  async function queue(name: string, options: Options.AssertQueue = {}, messages = 0) {
    await admin.assertQueue(name, options);
    for (let sent = 0; sent < messages; sent++) admin.sendToQueue(name, BODY);
    await admin.waitForConfirms();
    return name;
  }
  return { broker, brokerVersion, admin, connect, channel, confirming, distant, every, work, queue, close: () => ending.abort() };
}

/** Needs three nodes. It includes habits that look like flaws and are none. */
export async function buildWell({ brokerVersion, admin, connect, channel, confirming, every, work, queue }: Workshop) {
  await admin.assertExchange("failed", "topic");
  await admin.bindQueue(await queue("orders.dead"), "failed", "orders.#");
  await queue(
    "orders",
    quorum({ "x-dead-letter-exchange": "failed", "x-dead-letter-routing-key": "orders.failed", "x-delivery-limit": 5 }),
  );
  await work(await channel("orders-worker"), "orders", { workMs: 20 });
  await work(await channel("orders-worker"), "orders", { workMs: 20 });
  const api = await confirming("orders-api");
  every(500, () => api.sendToQueue("orders", BODY, { persistent: true }));

  await queue("orders.retry", { messageTtl: 5000, deadLetterExchange: "", deadLetterRoutingKey: "orders" });
  await work(await channel("slow-worker"), await queue("slow-jobs", {}, 1000), { prefetch: 1, workMs: 1000 });
  await work(await channel("stream-reader"), await queue("events", { arguments: { "x-queue-type": "stream" } }, 10));

  const caller = await confirming("rpc-caller");
  const { queue: replies } = await caller.assertQueue("", { exclusive: true });
  await caller.consume(replies, ignore, { noAck: true });
  every(2000, () => caller.sendToQueue(replies, BODY));

  const celery = await connect("celery");
  const [tasks, commands] = [await celery.createChannel(), await celery.createChannel()];
  await tasks.prefetch(104, !refusesDeprecatedFeatures(brokerVersion));
  await tasks.consume(await queue("countdown-tasks", {}, 100), ignore);
  await commands.consume(await queue("celery@worker.celery.pidbox", { autoDelete: true }), ignore, { noAck: true });
}

/** For each finding, what makes it. Each gives the name that the audit should show. */
export const FLAWS: Record<Exclude<FindingId, "unreplicated-quorum">, (workshop: Workshop) => Promise<string>> = {
  "critical-not-durable": ({ queue, brokerVersion }) =>
    queue("payments.transient", refusesDeprecatedFeatures(brokerVersion) ? { autoDelete: true } : { durable: false }),
  "critical-on-one-node": ({ queue }) => queue("payments.lonely", quorum({ "x-quorum-initial-group-size": 1, ...toDeadLetters })),
  "even-quorum": ({ queue }) => queue("pair", quorum({ "x-quorum-initial-group-size": 2, ...toDeadLetters })),
  "delivery-limit-drops": ({ queue }) => queue("limited", quorum({ "x-delivery-limit": 3 })),
  async "dead-letters-go-nowhere"({ queue }) {
    await queue("invoices.dlq");
    return queue("invoices", { deadLetterExchange: "failed", deadLetterRoutingKey: "invoices.failed" });
  },
  async "mirroring-policy"({ broker }) {
    await broker.api("PUT", "/policies/%2F/ha-legacy", { pattern: "^legacy", definition: { "ha-mode": "all" } });
    return "ha-legacy";
  },
  async "auto-ack"({ channel, queue }) {
    await (await channel("careless")).consume(await queue("<b>metrics</b>"), ignore, { noAck: true });
    return "<b>metrics</b>";
  },
  async "get-loop"({ channel, every, queue }) {
    const [poller, name] = [await channel("poller"), await queue("polled")];
    every(100, () => poller.get(name));
    return name;
  },
  async "unlimited-prefetch"({ channel, queue, work }) {
    await work(await channel("greedy"), await queue("unbounded"), { prefetch: 0 });
    return "unbounded";
  },
  async "hoarding-consumer"({ channel, queue, work }) {
    await work(await channel("first-up"), await queue("hoarded", {}, 45), { prefetch: 45, workMs: 20_000 });
    await work(await channel("late-comer"), "hoarded", { prefetch: 45, workMs: 20_000 });
    return "hoarded";
  },
  async "prefetch-too-high"({ channel, queue, work }) {
    await work(await channel("reporter"), await queue("reports", {}, 2000), { prefetch: 500, workMs: 250 });
    return "reports";
  },
  async "prefetch-too-low"({ distant, queue, work }) {
    await work(await distant("clicker"), await queue("clicks", {}, 10_000), { prefetch: 1, workMs: 5 });
    return "clicks";
  },
  async redeliveries({ channel, queue }) {
    const [fussy, name] = [await channel("fussy"), await queue("retried", {}, 5)];
    await fussy.prefetch(5);
    await fussy.consume(name, (message) => (message!.fields.redelivered ? fussy.ack(message!) : fussy.nack(message!)));
    return name;
  },
  async "no-confirms"({ channel, every }) {
    const publisher = await channel("fire-and-forget");
    every(2000, () => publisher.sendToQueue("orders", BODY));
    return "fire-and-forget";
  },
  async "shared-connection"({ connect, every, queue, work }) {
    const connection = await connect("all-in-one");
    await work(await connection.createChannel(), await queue("relay"));
    const publisher = await connection.createConfirmChannel();
    every(2000, () => publisher.sendToQueue("relay", BODY));
    return "all-in-one";
  },
  async "steady-unroutable"({ confirming, every }) {
    const publisher = await confirming("mistyped");
    every(1000, () => publisher.sendToQueue("odrers", BODY));
    return "mistyped";
  },
  async "steady-churn"({ connect, every }) {
    for (let gateway = 0; gateway < 5; gateway++) {
      every(500, async () => {
        const connection = await connect("gateway");
        const publisher = await connection.createConfirmChannel();
        publisher.sendToQueue("orders", BODY);
        await publisher.waitForConfirms();
        await connection.close();
      });
    }
    return DEFAULT_CLUSTER;
  },
};
