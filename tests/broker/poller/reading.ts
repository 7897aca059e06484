import { connectAsync } from "mqtt";
import rhea from "rhea";
import { test } from "vitest";
import { pollerFor, queueIn, seenIn } from "@/tests/support/broker-polls";
import { readOneChunk } from "@/tests/support/broker-stream-reader";
import { amqp1Address } from "@/tests/support/broker-version";
import type { Site } from "./site";

export function reading(site: Site) {
  test("one poll gives every part, with the broker's own figures", async (context) => {
    const { expect } = context;
    await context.expect.poll(() => site.broker.api("GET", "/nodes"), { timeout: 60_000 }).toMatchObject([{ uptime: expect.any(Number) }]);
    const snapshot = await pollerFor(context, site.broker.managementUrl).until((all) =>
      [all.topology, all.links, all.channels].map(seenIn),
    );
    expect(queueIn(snapshot, "waiting")).toMatchObject({
      ...{ vhost: "/", type: "classic", state: "running", node: "rabbit1@localhost" },
      ...{ ready: 3, unacked: 0, readyBytes: 3, consumers: 0, headTimestampSeconds: 1_700_000_000 },
      counters: { publish: 3 },
    });
    const consumer = seenIn(snapshot.consumers).find(({ queue }) => queue === "orders")!;
    expect(consumer).toMatchObject({ prefetch: 7, manualAck: true, active: true, host: "127.0.0.1" });
    expect(seenIn(snapshot.channels).find(({ name }) => name === consumer.channel)!.ack).toBeGreaterThan(0);
    expect(seenIn(snapshot.connections).find(({ name }) => name === consumer.connection)).toMatchObject({
      label: expect.stringContaining("orders"),
      protocol: "amqp-0-9-1",
      blocked: false,
      ...{ product: "amqplib", version: expect.stringMatching(/^\d/), channels: expect.any(Number), channelMax: 2047 },
      ...{ heartbeatSeconds: expect.any(Number), connectedAt: expect.any(Number) },
    });
    expect(seenIn(snapshot.nodes)).toMatchObject([{ state: "running", memoryAlarm: false, memoryBytes: expect.any(Number) }]);
    expect(seenIn(snapshot.overview)).toMatchObject({ managementUrl: site.url, user: { name: "guest", tags: ["administrator"] } });
    expect(seenIn(snapshot.topology).bindings).toContainEqual(expect.objectContaining({ source: "shop", destination: "orders" }));
    expect(snapshot.blindSpots).toEqual([]);
    expect(JSON.parse(JSON.stringify(snapshot))).toEqual(snapshot);
  });

  test("a queue's arguments and policy are merged as the broker merges them", async (context) => {
    const definition = { "max-length": 50, "message-ttl": 9000, overflow: "reject-publish", "dead-letter-exchange": "by-policy" };
    await site.broker.api("PUT", "/policies/%2F/limits", { pattern: "^limited", definition, "apply-to": "queues" });
    const own = { "x-max-length": 80, "x-message-ttl": 4000, "x-overflow": "drop-head", "x-dead-letter-exchange": "" };
    for (const type of ["classic", "quorum"])
      await site.channel.assertQueue(`limited-${type}`, { arguments: { ...own, "x-queue-type": type } });
    const both = { maxLength: 50, ttlSeconds: 4, deadLetterExchange: "" };
    const deliveryLimit = site.traffic.brokerVersion.startsWith("3.") ? null : 20;
    await pollerFor(context, site.broker.managementUrl).until((snapshot) => {
      context.expect(queueIn(snapshot, "limited-classic").settings).toMatchObject({ ...both, overflow: "drop-head", deliveryLimit: null });
      context.expect(queueIn(snapshot, "limited-quorum").settings).toMatchObject({ ...both, overflow: "reject-publish", deliveryLimit });
    });
  });

  test("AMQP 1.0 and MQTT consumers are listed, and an MQTT subscription that holds nothing is no gap", async (context) => {
    const { expect, onTestFinished } = context;
    await site.channel.assertQueue("for-rhea");
    const amqp1 = rhea
      .create_container()
      .connect({ host: "127.0.0.1", port: site.broker.ports.amqp, username: "guest", password: "guest", reconnect: false });
    amqp1.on("disconnected", () => {}).open_receiver(amqp1Address(site.traffic.brokerVersion, "for-rhea"));
    const mqtt = await connectAsync(`mqtt://guest:guest@127.0.0.1:${site.broker.ports.mqtt}`, { clientId: "sensor" });
    onTestFinished(() => mqtt.endAsync(true).then(() => amqp1.close()));
    await mqtt.subscribeAsync({ kept: { qos: 1 }, passing: { qos: 0 } });
    await pollerFor(context, site.broker.managementUrl).until(({ connections, consumers, queues, blindSpots }) => {
      expect(seenIn(connections)).toContainEqual(expect.objectContaining({ protocol: "mqtt", label: "sensor" }));
      expect(seenIn(connections)).toContainEqual(expect.objectContaining({ protocol: "amqp-1-0" }));
      expect(seenIn(consumers).map(({ queue }) => queue)).toEqual(expect.arrayContaining(["for-rhea", "mqtt-subscription-sensorqos1"]));
      expect(seenIn(queues).rows.filter(({ name, ready }) => name.startsWith("mqtt-") && ready === null)).toEqual([]);
      expect([seenIn(queues).complete, blindSpots]).toEqual([true, []]);
    });
  });

  test("a stream-protocol consumer that has stopped reading shows its lag, or why it cannot", async (context) => {
    const { expect, onTestFinished } = context;
    await site.channel.assertQueue("events", { arguments: { "x-queue-type": "stream" } });
    site.channel.sendToQueue("events", Buffer.from("first"));
    onTestFinished(await readOneChunk(site.broker.ports.stream, "events"));
    for (let sent = 0; sent < 500; sent++) site.channel.sendToQueue("events", Buffer.from("more"));
    const ofStream = (snapshot) => seenIn(snapshot.consumers).filter(({ queue }) => queue === "events");
    await pollerFor(context, site.broker.managementUrl).until((snapshot) => {
      // The broker leaves the last chunk out of the lag.
      site.channel.sendToQueue("events", Buffer.from("last"));
      expect(ofStream(snapshot)).toMatchObject([{ active: true, channel: null, host: "127.0.0.1" }]);
      expect(ofStream(snapshot)[0].lag).toBeGreaterThanOrEqual(500);
    });
    const { until } = await site.behindGateway(context, ({ resource }) => resource === "stream/consumers" && { status: 404 });
    const snapshot = await until((each) => expect(ofStream(each)).toMatchObject([{ lag: null }]));
    expect(snapshot.blindSpots).toMatchObject([
      { fix: expect.stringMatching(/run: rabbitmq-plugins enable rabbitmq_stream_management$/), hidesQueues: false },
    ]);
  });

  test("shovels and federation links show whether they are up, without their passwords", async (context) => {
    const refused = `amqp://nobody:link-secret@127.0.0.1:${site.broker.ports.amqp}`;
    const shovel = (from: string, queue: string) => ({
      value: { "src-uri": from, "src-queue": queue, "dest-uri": "amqp://", "dest-queue": "moved" },
    });
    await site.broker.api("PUT", "/parameters/shovel/%2F/good", shovel("amqp://", "to-move"));
    await site.broker.api("PUT", "/parameters/shovel/%2F/bad", shovel(refused, "unmoved"));
    await site.broker.api("PUT", "/parameters/federation-upstream/%2F/east", { value: { uri: refused } });
    await site.broker.api("PUT", "/policies/%2F/federate", {
      pattern: "^amq.fanout",
      definition: { "federation-upstream": "east" },
    });
    const snapshot = await pollerFor(context, site.broker.managementUrl).until(({ links }) => {
      const states = seenIn(links).map(({ name, up }) => `${name} ${up}`);
      context.expect(states.sort()).toEqual(["amq.fanout from east false", "bad false", "good true"]);
    });
    context.expect(seenIn(snapshot.links).find(({ name }) => name === "good")!.queue).toBe("to-move");
    context.expect(JSON.stringify(snapshot)).not.toContain("link-secret");
  });
}
