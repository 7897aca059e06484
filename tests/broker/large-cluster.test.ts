/** A real broker with more queues than Thump lists at every poll. */
import { connect } from "amqplib";
import { afterAll, beforeAll, test, vi } from "vitest";
import { createClients } from "@/lib/rabbitmq/http/client";
import { keyOf } from "@/lib/text/keys";
import { Addresses } from "@/lib/rabbitmq/management/schedule/addresses";
import { NamedReads } from "@/lib/rabbitmq/management/queues/named-reads";
import { getNodes } from "@/lib/rabbitmq/management/replies/nodes";
import { PluginDiscovery } from "@/lib/rabbitmq/prometheus/discovery";
import { TopologyWatch } from "@/lib/rabbitmq/management/schedule/topology-watch";
import { type Broker, startBroker } from "@/tests/support/broker";
import { startGateway } from "@/tests/support/broker-gateway";
import { pollerFor, queueIn, seenIn } from "@/tests/support/broker-polls";
import { startReceiver } from "@/tests/support/receiver";

const FILLERS = Array.from({ length: 1050 }, (_, index) => `filler-${index}`);
const ODD_NAMES = ["a/b c?#%2F", "größe.(1)", "größe.[2]", "filler-10+"];
const PLAIN = ["woken", "counted", "fallen-back", "found", "plain", "stamped"];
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

test("names of any kind are read on their own", async ({ expect, onTestFinished }) => {
  const addresses = new Addresses(createClients({ name: "test", urls: [broker.managementUrl], metricsUrls: [] }, "management"));
  onTestFinished(() => addresses.close());
  const reads = new NamedReads(addresses, new TopologyWatch(addresses));
  const wanted = [...ODD_NAMES, "filler-1"];
  const followed = [...wanted, "gone"].map((name) => ({ key: keyOf("/", name), queue: { vhost: "/", name } }));
  const { rows, notFound } = await reads.read(Date.now() + 60_000, followed, "statistics");
  expect([...rows.values()].map(({ name }) => name).sort()).toEqual(wanted.toSorted());
  expect(notFound).toEqual([keyOf("/", "gone")]);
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

test("beside the plugin a growing backlog is read by name now and then, and at each change if its messages have timestamps", async (context) => {
  const { expect } = context;
  const gateway = await startGateway(broker);
  const publishing = setInterval(() => {
    channel.sendToQueue("plain", Buffer.from("ab"));
    channel.sendToQueue("stamped", Buffer.from("ab"), { timestamp: Math.floor(Date.now() / 1000) });
  }, 200);
  context.onTestFinished(() => (clearInterval(publishing), gateway.stop()));
  const { until } = pollerFor(context, gateway.url, { metricsUrls: [broker.metricsUrl] });
  await until((each) =>
    expect([each.queues.source, queueIn(each, "stamped").headTimestampSeconds]).toEqual(["prometheus", expect.any(Number)]),
  );
  const timesAsked = (name: string) => gateway.requests.filter(({ url }) => url.includes(`/${name}?`)).length;
  // The first sweep has both read for a while.
  await vi.waitFor(
    async () => {
      gateway.requests.length = 0;
      const plain = queueIn(await until(() => expect(timesAsked("stamped")).toBeGreaterThanOrEqual(8)), "plain");
      expect(timesAsked("plain")).toBeLessThanOrEqual(3);
      expect(plain.readyBytes).toBe(2 * plain.ready);
    },
    { timeout: 100_000 },
  );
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

test("the plugin is found at the port that the overview lists, and is sent no credentials", async (context) => {
  const { expect } = context;
  const metrics = await startReceiver(async ({ url }) => ({ status: 200, body: await (await fetch(broker.metricsUrl + url)).text() }));
  const moveListener = ({ listeners }) => {
    for (const listener of listeners) if (listener.protocol === "http/prometheus") listener.port = Number(new URL(metrics.url).port);
  };
  const gateway = await startGateway(broker, ({ resource, forward }) => resource === "overview" && forward(moveListener));
  context.onTestFinished(() => Promise.all([metrics.stop(), gateway.stop()]));
  const { until, cost } = pollerFor(context, gateway.url, { username: "guest", password: "guest", findsPlugin: true });
  await work("found", 10, 3);
  await until((each) => {
    expect(each.queues.source).toBe("prometheus");
    expect(queueIn(each, "found")).toMatchObject({ ready: 5, unacked: 2, counters: { publish: 10, ack: 3 } });
  });
  expect(metrics.requests.length).toBeGreaterThan(0);
  expect(metrics.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect(cost().source).toBe("prometheus");
  expect(cost().requestsPerMinute).toBeGreaterThan(0);
});

test("the plugin of another broker with the same names is not taken for its own", async ({ expect, onTestFinished }) => {
  const twin = await startBroker();
  onTestFinished(twin.stop);
  const connection = { name: "test", urls: [broker.managementUrl], metricsUrls: [] };
  const [management] = createClients(connection, "management");
  onTestFinished(management.abortAll);
  async function foundAt({ ports }: Broker) {
    const onFound = vi.fn();
    const clientFor = (url: string) => createClients({ ...connection, metricsUrls: [url] }, "metrics")[0];
    const discovery = new PluginDiscovery({ hosts: ["127.0.0.1"], clientFor, management: () => management, onFound });
    discovery.follow([{ node: broker.nodes[0].name, scheme: "http", port: ports.metrics }], await getNodes(management));
    await vi.waitFor(() => expect(onFound).toHaveBeenCalled(), { timeout: 100_000 });
    return onFound.mock.calls[0][0].map((client) => (client.abortAll(), Number(new URL(client.target.base).port)));
  }
  expect(twin.nodes[0].name).toBe(broker.nodes[0].name);
  expect(await foundAt(twin)).toEqual([]);
  await vi.waitFor(async () => expect(await foundAt(broker)).toEqual([broker.ports.metrics]), { timeout: 100_000 });
});
