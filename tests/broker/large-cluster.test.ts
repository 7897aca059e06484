/** A real broker with more queues than Thump lists at every poll. */
import { connect } from "amqplib";
import { afterAll, beforeAll, test } from "vitest";
import { createClients } from "@/lib/rabbitmq/http/client";
import { keyOf } from "@/lib/text/keys";
import { Addresses } from "@/lib/rabbitmq/management/schedule/addresses";
import { PlannedReads } from "@/lib/rabbitmq/management/large/planned-reads";
import { NamePatterns } from "@/lib/rabbitmq/management/large/name-pattern";
import { TopologyWatch } from "@/lib/rabbitmq/management/schedule/topology-watch";
import { type Broker, startBroker } from "@/tests/support/broker";
import { pollerFor, queueIn, seenIn } from "@/tests/support/broker-polls";
import { startReceiver } from "@/tests/support/receiver";

const FILLERS = Array.from({ length: 1050 }, (_, index) => `filler-${index}`);
const ODD_NAMES = ["a/b c?#%2F", "größe.(1)", "größe.[2]", "filler-10+"];
const PLAIN = ["woken", "counted", "fallen-back"];
const ALL = [...FILLERS, ...ODD_NAMES, ...PLAIN];

let broker: Broker;
let channel;

beforeAll(async () => {
  broker = await startBroker({ config: { collect_statistics_interval: 1000 } });
  channel = await (await connect(broker.amqpUrl)).on("error", () => {}).createConfirmChannel();
  for (const name of ALL) await channel.assertQueue(name, { durable: false, exclusive: true });
});
afterAll(() => broker?.stop());

async function work(name: string, messages: number, acks: number) {
  await channel.prefetch(2);
  await channel.consume(name, (message) => acks-- > 0 && channel.ack(message));
  for (let sent = 0; sent < messages; sent++) channel.sendToQueue(name, Buffer.from("ab"));
}

test("names of any kind are read on their own and in a filtered page", async ({ expect, onTestFinished }) => {
  const addresses = new Addresses(createClients({ name: "test", urls: [broker.managementUrl], metricsUrls: [] }, "management"));
  onTestFinished(() => addresses.close());
  const reads = new PlannedReads(addresses, new TopologyWatch(addresses));
  const wanted = [...ODD_NAMES, "filler-1"];
  const followed = [...wanted, "gone"].map((name) => ({ key: keyOf("/", name), queue: { vhost: "/", name } }));
  const pattern = new NamePatterns(ALL).find(wanted)!.source;
  for (const plan of [
    { byName: followed, inPage: [] },
    { byName: [], inPage: followed, pattern },
  ]) {
    const { rows, notFound } = await reads.read(Date.now() + 60_000, plan, "statistics");
    expect([...rows.values()].map(({ name }) => name).sort()).toEqual(wanted.toSorted());
    expect(notFound).toEqual([keyOf("/", "gone")]);
  }
});

test("a quiet queue that gets work is read between sweeps, with its consumers", async (context) => {
  const { expect } = context;
  const { until } = pollerFor(context, broker.managementUrl);
  await until(({ queues }) => expect(seenIn(queues)).toMatchObject({ complete: true, rows: { length: ALL.length } }));
  await work("woken", 10, 3);
  let consumers = [];
  await until((each) => {
    if (each.consumers.status === "seen") consumers = each.consumers.value;
    expect(queueIn(each, "woken")).toMatchObject({ ready: 5, unacked: 2, consumers: 1, readyBytes: 10, counters: { publish: 10, ack: 3 } });
    expect(seenIn(each.queues).complete).toBe(false);
    expect(seenIn(each.queues).rows.length).toBeLessThan(ALL.length / 2);
    expect(consumers).toContainEqual(expect.objectContaining({ queue: "woken", prefetch: 2 }));
  });
});

test("the plugin gives the counts of all, and the management API the bytes of one in trouble", async (context) => {
  const { expect } = context;
  const { until } = pollerFor(context, broker.managementUrl, { metricsUrls: [broker.metricsUrl] });
  await until(({ queues }) => expect(queues).toMatchObject({ source: "prometheus", value: { rows: { length: ALL.length } } }));
  await work("counted", 10, 3);
  const { blindSpots } = await until((each) => {
    expect(each.queues.source).toBe("prometheus");
    expect(queueIn(each, "counted")).toMatchObject({
      ready: 5,
      unacked: 2,
      consumers: 1,
      readyBytes: 10,
      counters: { publish: 10, ack: 3 },
    });
  });
  expect(blindSpots).toEqual([]);
});

test("a plugin that does not answer leaves the work to the management API", async (context) => {
  const metrics = await startReceiver(() => ({ status: 503 }));
  context.onTestFinished(metrics.stop);
  const { until } = pollerFor(context, broker.managementUrl, { metricsUrls: [metrics.url] });
  await until(() => context.expect(metrics.requests.length).toBeGreaterThan(0));
  await work("fallen-back", 4, 0);
  const { queues } = await until((each) => context.expect(queueIn(each, "fallen-back")).toMatchObject({ ready: 2, unacked: 2 }));
  context.expect(queues.source).toBe("management");
});
