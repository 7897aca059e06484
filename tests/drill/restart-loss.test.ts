/** What a real broker's restart does to the messages that wait, and what Thump says of it with no config. */
import { connect } from "amqplib";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { startCluster } from "@/tests/support/broker";
import { startPager } from "@/tests/support/pager";

const QUEUES = [
  { name: "transient", persistent: false },
  { name: "not-durable", persistent: true, durable: false },
  { name: "persistent", persistent: true },
  { name: "drained", persistent: true },
  { name: "quorum", persistent: false, type: "quorum" },
];

test.for([
  { nodes: 1, plugins: [], end: "stop" },
  { nodes: 1, plugins: ["rabbitmq_prometheus"], end: "kill" },
  { nodes: 3, plugins: [], end: "stop" },
] as const)("names the queues that lost messages: %j", async ({ nodes, plugins, end }, { expect, onTestFinished }) => {
  const broker = await startCluster(nodes, { plugins: [...plugins] });
  onTestFinished(broker.stop);
  const { rabbitmq_version: version } = await broker.api("GET", "/overview");
  // RabbitMQ 4.3 refuses queues that are not durable.
  const queues = QUEUES.filter(({ durable = true }) => durable || version < "4.3");
  const home = broker.nodes.at(-1);
  const pager = await startPager(broker.nodes);
  onTestFinished(pager.stop);

  const before = await connect(home.amqpUrl);
  const publishing = await before.createConfirmChannel();
  for (const { name, persistent, durable = true, type = "classic" } of queues) {
    await publishing.assertQueue(name, { durable, arguments: { "x-queue-type": type } });
    for (let sent = 0; sent < 500; sent++) publishing.sendToQueue(name, Buffer.from("job"), { persistent });
  }
  await publishing.waitForConfirms();
  await before.close();
  await sleep(45_000);

  await home[end]();
  await home.start();
  const after = await connect(home.amqpUrl);
  onTestFinished(() => after.close());
  const consuming = await after.createChannel();
  await consuming.consume("drained", (message) => consuming.ack(message));

  await pager.firing("restart-loss");
  await sleep(45_000);
  const losses = pager.heard().filter(({ rule }) => rule === "restart-loss");
  expect(new Set(losses.map(({ text }) => /(\S+) lost 500 messages when/.exec(text)?.[1]))).toEqual(
    new Set(queues.map(({ name }) => name).filter((name) => name === "transient" || name === "not-durable")),
  );
  expect(new Set(losses.map(({ incident }) => incident)).size).toBe(1);
});
