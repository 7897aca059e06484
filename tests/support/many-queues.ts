/**
 * Many queues on a real broker. Each has a binding and a consumer, and has carried a message. The busy ones carry one a second and
 * have work in flight, three of them are in trouble, and connections come and go.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { type ChannelModel, connect } from "amqplib";
import { batches } from "@/lib/store/rows/batches";
import { seededRandom } from "./traffic/random";

const EXCHANGE = "many-queues";
/** A quiet service consumes all its queues on one channel. A busy queue's consumer has a channel to itself. */
const QUEUES_A_SERVICE = { quiet: 100, busy: 20 };
const PUBLISH_EVERY_MS = 100;
const LONGEST_JOB_MS = 1400;
/** A script connects, publishes once and leaves at the first interval. A busy service is replaced at the second. */
const SCRIPT_EVERY_MS = 2000;
const DEPLOY_EVERY_MS = 60_000;
const MOST_QUORUM_QUEUES = 333;
const BODY = Buffer.alloc(200);

const SERVICES = "billing catalog checkout crm fraud identity inventory ledger mail media pricing search shipping tax".split(" ");
const EVENTS = "created updated deleted approved rejected expired imported exported synced requested".split(" ");

/** The names tell nothing of which queues are busy. */
export function manyQueueNames(size: number, seed = 1): string[] {
  const random = seededRandom(seed).fork("estate");
  const names = new Set<string>();
  while (names.size < size) {
    names.add(`${random.pick(SERVICES)}.tenant-${Math.floor(random.between(0, size))}.${random.pick(EVENTS)}`);
  }
  return [...names];
}

export type Estate = Awaited<ReturnType<typeof startManyQueues>>;

/** A third are quorum queues, up to as many as 1,000 queues have. */
export async function startManyQueues(amqpUrl: string, { queues, busy }: { queues: number; busy: number }) {
  const names = manyQueueNames(queues);
  const busyNames = names.slice(0, busy);
  const [overrun, hung, abandoned] = busyNames;
  const quorum = new Set(names.filter((_, index) => index % 3 === 0).slice(0, MOST_QUORUM_QUEUES));
  const random = seededRandom(1).fork("publishes");
  const connections = new Set<ChannelModel>();

  async function open(label: string) {
    const connection = await connect(amqpUrl, { noDelay: true, clientProperties: { connection_name: label } });
    connections.add(connection.on("error", () => {}).on("close", () => connections.delete(connection)));
    return connection;
  }
  const channelOn = async (connection: ChannelModel) => (await connection.createChannel()).on("error", () => {});

  async function startService(label: string, own: string[], isBusy: boolean) {
    const connection = await open(label);
    const shared = await channelOn(connection);
    for (const name of own) {
      const channel = isBusy ? await channelOn(connection) : shared;
      await channel.assertQueue(name, { durable: true, arguments: { "x-queue-type": quorum.has(name) ? "quorum" : "classic" } });
      await channel.bindQueue(name, EXCHANGE, name);
      await channel.prefetch(name === overrun ? 1 : 10);
      if (name !== abandoned)
        await channel.consume(name, async (message) => {
          await sleep(name === overrun ? LONGEST_JOB_MS : random.between(0, LONGEST_JOB_MS));
          if (message && name !== hung && connections.has(connection) && !leaving.has(connection)) channel.ack(message);
        });
      shared.publish(EXCHANGE, name, BODY);
    }
    return connection;
  }

  const leaving = new WeakSet<ChannelModel>();
  const close = (connection: ChannelModel) => (leaving.add(connection), connection.close().catch(() => {}));
  const publisher = await channelOn(await open("publisher"));
  await publisher.assertExchange(EXCHANGE, "direct");
  const services = [
    ...[...batches(busyNames, QUEUES_A_SERVICE.busy)].map((own) => ({ own, isBusy: true })),
    ...[...batches(names.slice(busy), QUEUES_A_SERVICE.quiet)].map((own) => ({ own, isBusy: false })),
  ].map(({ own, isBusy }, index) => ({ isBusy, start: () => startService(`service-${index}`, own, isBusy) }));
  const running: ChannelModel[] = [];
  for (const together of batches(services, 10)) running.push(...(await Promise.all(together.map(({ start }) => start()))));

  function publish() {
    for (const name of busyNames) if (random.between(0, 1000) < PUBLISH_EVERY_MS) publisher.publish(EXCHANGE, name, BODY);
  }
  async function runScript() {
    const connection = await open("script");
    const channel = await channelOn(connection);
    channel.publish(EXCHANGE, random.pick(busyNames), BODY);
    await channel.close();
    await close(connection);
  }
  let deploys = 0;
  async function deploy() {
    const index = ++deploys % services.filter(({ isBusy }) => isBusy).length;
    const old = running[index]!;
    running[index] = await services[index]!.start();
    await close(old);
  }
  const clocks =
    busy === 0
      ? []
      : [
          setInterval(publish, PUBLISH_EVERY_MS),
          // Either may be under way when the broker is stopped.
          setInterval(() => runScript().catch(() => {}), SCRIPT_EVERY_MS),
          setInterval(() => deploy().catch(() => {}), DEPLOY_EVERY_MS),
        ];

  return {
    names,
    /** One gets more than its consumer can do, one's consumer hangs, and one has none. */
    troubled: busyNames.slice(0, 3),
    /** Ends the flow of messages, and leaves the clients connected. */
    pause: () => clocks.forEach(clearInterval),
    stop() {
      this.pause();
      for (const connection of connections) void close(connection);
    },
  };
}
