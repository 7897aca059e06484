/** A broker whose management statistics are off, which also has more queues than fit on a page. */
import { connect } from "amqplib";
import { afterAll, beforeAll, describe, test } from "vitest";
import { startBroker, type Broker } from "@/tests/support/broker";
import { startGateway } from "@/tests/support/broker-gateway";
import { nonsenseIn } from "@/tests/support/broker-mutations";
import { engineFor, pollerFor, problemIn, queueIn, seenIn } from "@/tests/support/broker-polls";
import { startReceiver } from "@/tests/support/receiver";
import { seededRandom } from "@/tests/support/traffic/random";

const QUEUES = 723;
const ODD_NAME = 'a "quoted", \\ {odd} name';

let broker: Broker;

beforeAll(async () => {
  broker = await startBroker({ config: { "management_agent.disable_metrics_collector": true, collect_statistics_interval: 1000 } });
  await broker.api("PUT", "/policies/%2F/short", { pattern: "odd", definition: { "max-length": 99 }, "apply-to": "queues" });
  const amqp = (await connect(broker.amqpUrl)).on("error", () => {});
  const channel = await amqp.createConfirmChannel();
  await channel.assertQueue(ODD_NAME);
  for (let index = 1; index < QUEUES; index++) await channel.assertQueue(`filler-${index}`, { durable: false, exclusive: true });
  for (let sent = 0; sent < 10; sent++) channel.sendToQueue(ODD_NAME, Buffer.from("ab"));
  channel.sendToQueue("nowhere", Buffer.from("lost"));
  await channel.waitForConfirms();
  await channel.get(ODD_NAME, { noAck: true });
  await channel.prefetch(2);
  let acks = 3;
  await channel.consume(ODD_NAME, (message) => acks-- > 0 && channel.ack(message));
});
afterAll(() => broker?.stop());

const withPlugin = () => ({ metricsUrls: [`${broker.metricsUrl}/metrics`] });
const ODD_QUEUE = {
  ready: 4,
  unacked: 2,
  readyBytes: 8,
  consumers: 1,
  counters: { publish: 10, deliver: 5, ack: 3, getNoAck: 1, redeliver: 0 },
};

describe("with the statistics off", () => {
  test("the plugin gives the counts, and the management API the settings", async (context) => {
    const { expect } = context;
    const snapshot = await pollerFor(context, broker.managementUrl, withPlugin()).until((each) => {
      expect(queueIn(each, ODD_NAME)).toMatchObject({ ...ODD_QUEUE, settings: { maxLength: 99 } });
      expect(seenIn(each.nodes)).toMatchObject([
        { state: "running", memoryBytes: expect.any(Number), memoryAlarm: false, diskAlarm: false },
      ]);
      expect(each.queues).toMatchObject({ source: "prometheus", value: { complete: true, rows: { length: QUEUES } } });
    }, 1000);
    expect(seenIn(snapshot.channels)).toContainEqual(expect.objectContaining({ publish: 11, confirm: 11, unroutable: 1, confirms: true }));
    expect(seenIn(snapshot.overview).unroutable).toBe(1);
    expect(snapshot.blindSpots).toMatchObject([{ hidesQueues: false, missing: expect.arrayContaining(["consumers"]) }]);
  });

  test("with no plugin there are only depths, and blind-spot says why", async (context) => {
    const { expect } = context;
    const snapshot = await pollerFor(context, broker.managementUrl).until((each) => expect(queueIn(each, ODD_NAME).ready).toBe(4));
    expect(queueIn(snapshot, ODD_NAME)).toMatchObject({ unacked: 2, consumers: null, counters: { publish: null } });
    expect(problemIn(snapshot.consumers).kind).toBe("statistics-off");
    expect(snapshot.blindSpots).toMatchObject([
      { message: expect.stringContaining("statistics are off"), fix: expect.stringContaining("RABBITMQ_METRICS_URL") },
    ]);
    expect(engineFor().alertsAfter(snapshot)).toContain("blind-spot test");
  });

  test("a plugin that does not answer leaves the depths, and is named", async (context) => {
    const metrics = await startReceiver(() => ({ status: 404 }));
    context.onTestFinished(metrics.stop);
    const { until } = pollerFor(context, broker.managementUrl, { metricsUrls: [metrics.url] });
    const { blindSpots } = await until((each) => context.expect(queueIn(each, ODD_NAME).ready).toBe(4));
    context
      .expect(blindSpots.filter(({ hidesQueues }) => hidesQueues))
      .toMatchObject([{ message: context.expect.stringContaining(metrics.url) }]);
  });

  test("the plugin alone keeps the queues watched when the management API refuses", async (context) => {
    const { until } = pollerFor(context, broker.managementUrl, { ...withPlugin(), password: "wrong" });
    const snapshot = await until((each) => context.expect(queueIn(each, ODD_NAME)).toMatchObject(ODD_QUEUE));
    context.expect(seenIn(snapshot.queues).complete).toBe(false);
    context.expect(snapshot.blindSpots).toMatchObject([{ message: context.expect.stringContaining("refused the password") }]);
  });

  test("no damage to the plugin's text crashes a tick or gives NaN", async (context) => {
    const random = seededRandom(5);
    let lines: string[] = [];
    const damaged = (line: string) =>
      random.pick([
        line.slice(0, random.whole(0, line.length)),
        line.replace(/\S+$/, random.pick(["NaN", "+Inf", "-1", "1e400", "0"])),
        "",
      ]);
    const metrics = await startReceiver(async ({ url }) => {
      if (lines.length < 100)
        lines = (await (await fetch(broker.metricsUrl + url)).text()).split("\n").filter((line) => !line.includes("filler"));
      return { status: 200, body: lines.map((line) => (random.chance(0.1) ? damaged(line) : line)).join("\n") };
    });
    context.onTestFinished(metrics.stop);
    const [{ poll }, engine] = [pollerFor(context, metrics.url.replace("http", "amqp"), { metricsUrls: [metrics.url] }), engineFor()];
    const sources = [];
    for (let round = 0; round < 40; round++) {
      const snapshot = await poll();
      sources.push(snapshot.queues.source);
      context.expect(nonsenseIn([snapshot, { ...engine.tick(snapshot) }, engine.state])).toEqual([]);
    }
    context.expect(sources).toContain("prometheus");
  });
});

describe("behind a gateway that gives up on the whole list", () => {
  test("every queue is read in pages, and a listing with a page missing deletes nothing", async (context) => {
    const { expect } = context;
    const failing =
      (pages) =>
      ({ resource, query }) =>
        resource === "queues" && pages.includes(query.get("page")) && { status: 504 };
    const gateway = await startGateway(broker, failing([null]));
    context.onTestFinished(gateway.stop);
    const { until } = pollerFor(context, gateway.url);
    const whole = await until(({ queues }) => expect(seenIn(queues)).toMatchObject({ complete: true, rows: { length: QUEUES } }));
    gateway.intercept = failing([null, "2"]);
    const partial = await until(({ queues }) => expect(seenIn(queues)).toMatchObject({ complete: false, rows: { length: 500 } }));
    expect(partial.blindSpots).toContainEqual(expect.objectContaining({ hidesQueues: true, message: expect.stringContaining("504") }));
    expect(gateway.requests.filter(({ url }) => url.startsWith("/api/queues") && !url.includes("page="))).toHaveLength(1);

    const engine = engineFor();
    expect([whole, partial, partial, partial].flatMap((snapshot) => engine.tick(snapshot).gone)).toEqual([]);
  });
});
