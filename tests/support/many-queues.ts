/** Many queues on a real broker: each has a binding and a consumer, and has carried a message. Some carry one a second. */
import { type Channel, type ChannelModel, connect } from "amqplib";
import { batches } from "@/lib/store/rows/batches";
import { seededRandom } from "./traffic/random";

const EXCHANGE = "many-queues";
/** A quiet service consumes all its queues on one channel. A busy queue's consumer has a channel to itself. */
const QUEUES_A_SERVICE = { quiet: 100, busy: 20 };
const PUBLISH_EVERY_MS = 100;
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

export async function startManyQueues(amqpUrl: string, { queues, busy }: { queues: number; busy: number }) {
  const names = manyQueueNames(queues);
  const random = seededRandom(1).fork("publishes");
  const connections: ChannelModel[] = [];
  const publishers: { channel: Channel; name: string }[] = [];

  async function startService(own: string[], isBusy: boolean) {
    const connection = await connect(amqpUrl, { noDelay: true, clientProperties: { connection_name: `service-${connections.length}` } });
    connections.push(connection.on("error", () => {}));
    const open = async () => (await connection.createChannel()).on("error", () => {});
    const shared = await open();
    await shared.assertExchange(EXCHANGE, "direct");
    for (const name of own) {
      const channel = isBusy ? await open() : shared;
      await channel.assertQueue(name, { durable: true, arguments: { "x-queue-type": "classic" } });
      await channel.bindQueue(name, EXCHANGE, name);
      await channel.prefetch(10);
      await channel.consume(name, (message) => message && channel.ack(message));
      shared.publish(EXCHANGE, name, BODY);
      if (isBusy) publishers.push({ channel: shared, name });
    }
  }

  const services = [
    ...[...batches(names.slice(0, busy), QUEUES_A_SERVICE.busy)].map((own) => () => startService(own, true)),
    ...[...batches(names.slice(busy), QUEUES_A_SERVICE.quiet)].map((own) => () => startService(own, false)),
  ];
  for (const together of batches(services, 10)) await Promise.all(together.map((start) => start()));

  const clock = setInterval(() => {
    for (const { channel, name } of publishers) if (random.between(0, 1000) < PUBLISH_EVERY_MS) channel.publish(EXCHANGE, name, BODY);
  }, PUBLISH_EVERY_MS);

  return {
    names,
    stop() {
      clearInterval(clock);
      for (const connection of connections) connection.close().catch(() => {});
    },
  };
}
