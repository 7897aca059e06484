/** A client that opens a connection for each message and closes none, beside one that closes them, with no config. */
import { connect } from "amqplib";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { startBroker } from "@/tests/support/broker";
import { startPager } from "@/tests/support/pager";

test("names the service that leaks connections", async ({ expect, onTestFinished }) => {
  const broker = await startBroker();
  onTestFinished(broker.stop);
  const pager = await startPager(broker.nodes);
  onTestFinished(pager.stop);
  const open = (name: string) => connect(broker.amqpUrl, { clientProperties: { connection_name: name } });
  const kept = [await open("worker")];
  const consuming = await kept[0].createChannel();
  await consuming.assertQueue("orders");
  await consuming.consume("orders", (message) => consuming.ack(message));

  let isRunning = true;
  async function serveRequests(name: string, afterwards) {
    for (; isRunning; await sleep(500)) {
      const connection = await open(name);
      const channel = await connection.createConfirmChannel();
      channel.sendToQueue("orders", Buffer.from("order"));
      await channel.waitForConfirms();
      await afterwards(connection);
    }
  }
  const [page] = await Promise.all([
    pager.firing("connection-leak").finally(() => (isRunning = false)),
    serveRequests("shop-api", (connection) => kept.push(connection)),
    serveRequests("admin", (connection) => connection.close()),
  ]);
  console.log(page.text);
  expect(page.text).toContain("shop-api is leaking connections");
  await Promise.all(kept.slice(1).map((connection) => connection.close()));
  await pager.ended(page.incident);
  expect(new Set(pager.heard().map(({ incident }) => incident)).size).toBe(1);
  await kept[0].close();
});
