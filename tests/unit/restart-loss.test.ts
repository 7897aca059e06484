import { describe, expect, test } from "vitest";
import { ClusterModel, EVERY_PART } from "@/tests/support/cluster-model";

const UNCOUNTED = new ClusterModel().queue("none").counters;

/** `orders` holds 5,000 with its one consumer hung. */
function withBacklog(more = {}, settings = {}, seed = 1) {
  const cluster = new ClusterModel({ seed, config: "rules: { stuck-consumer: off, oldest-age: off, no-consumers: off }" });
  const counters = { ...UNCOUNTED, publish: 5100, deliver: 110, ack: 100 };
  const orders = cluster.queue("orders", { ready: 4990, unacked: 10, counters, ...more }, settings);
  cluster.run(120);
  return { cluster, orders };
}

/** Nothing answers for a while. The counters then start from nothing. */
function restart(cluster: ClusterModel, { awaySeconds = 20, node = "a" } = {}) {
  cluster.fail(EVERY_PART);
  cluster.run(awaySeconds);
  cluster.failures = {};
  const startedAt = cluster.seconds;
  cluster.beforeEachPoll = () => (cluster.node(node).uptimeSeconds = cluster.seconds - startedAt);
  for (const queue of cluster.queues) Object.assign(queue, { ready: 0, unacked: 0, consumers: 0, counters: UNCOUNTED });
}

const lossesIn = (cluster: ClusterModel) => cluster.pages().filter((page) => page.startsWith("restart-loss"));

describe("a restart that loses waiting messages", () => {
  test.each([20, 1800])("is a warning with their number after %i s away, which ends by itself", (awaySeconds) => {
    const { cluster } = withBacklog();
    restart(cluster, { awaySeconds });
    cluster.run(90);
    expect(cluster.alert("restart-loss").diagnosis).toMatchObject({
      cause: "transient-messages",
      title: "orders lost at least 4,990 messages when a restarted",
    });
    cluster.run(400);
    expect([lossesIn(cluster), cluster.open()]).toEqual([["restart-loss warning"], []]);
  });

  test("is found where the node is back before a poll has missed it, and gives its uptime late", () => {
    const { cluster, orders } = withBacklog();
    cluster.node("a").uptimeSeconds = null;
    Object.assign(orders, { ready: 0, unacked: 0, consumers: 0 });
    cluster.run(10);
    restart(cluster, { awaySeconds: 0 });
    cluster.run(90);
    expect(lossesIn(cluster)).toEqual(["restart-loss warning"]);
    expect(cluster.state.memory.recentChanges.map(({ text }) => text)).toEqual(["the node a restarted"]);
  });

  test("is not overstated where new messages have come since", () => {
    const { cluster, orders } = withBacklog();
    restart(cluster);
    Object.assign(orders, { ready: 300, counters: { ...UNCOUNTED, publish: 300 } });
    cluster.run(90);
    expect(cluster.alert("restart-loss").diagnosis.title).toBe("orders lost at least 4,690 messages when a restarted");
  });

  test("with their queue says that it was not durable", () => {
    const { cluster } = withBacklog({}, { durable: false });
    restart(cluster);
    cluster.queues = [];
    cluster.run(90);
    expect(cluster.alert("restart-loss").diagnosis.cause).toBe("transient-queue");
  });

  test("in several queues is one incident", () => {
    const { cluster } = withBacklog();
    cluster.queue("mail", { ready: 12, consumers: 0 });
    cluster.run(30);
    restart(cluster);
    cluster.run(90);
    const incidents = cluster.tick.incidents.filter(({ alerts }) => alerts.some(({ rule }) => rule === "restart-loss"));
    expect(incidents.map(({ alerts }) => alerts.length)).toEqual([2]);
  });
});

describe("no restart is blamed", () => {
  test("for messages that are drained at any moment after it, though the counters trail the depth", () => {
    for (let seed = 1; seed <= 20; seed++) {
      const { cluster, orders } = withBacklog({}, {}, seed);
      restart(cluster);
      orders.ready = 5000;
      cluster.run(5 * seed);
      orders.ready = 0;
      cluster.run(10);
      Object.assign(orders, { consumers: 1, counters: { ...UNCOUNTED, deliver: 5000, ack: 5000 } });
      cluster.run(120);
      expect(lossesIn(cluster), `seed ${seed}`).toEqual([]);
    }
  });

  test("for what consumers were about to finish", () => {
    const { cluster, orders } = withBacklog({ ready: 200 });
    cluster.run(60, () => {
      const { publish, deliver, ack } = orders.counters;
      orders.counters = { ...orders.counters, publish: publish + 250, deliver: deliver + 250, ack: ack + 250 };
    });
    restart(cluster);
    cluster.run(120);
    expect(lossesIn(cluster)).toEqual([]);
  });

  test.each([{ unacked: 1 }, { ready: 40, unacked: 10 }])("for what a quiet queue had only just been sent: %j", (depths) => {
    const { cluster, orders } = withBacklog({ ready: 0, unacked: 0 });
    Object.assign(orders, depths);
    cluster.run(5);
    restart(cluster);
    cluster.run(120);
    expect(lossesIn(cluster)).toEqual([]);
  });

  test("for what went while Thump was not running", () => {
    const { cluster } = withBacklog();
    cluster.seconds += 7200;
    restart(cluster);
    cluster.run(120);
    expect(lossesIn(cluster)).toEqual([]);
  });

  test.each([
    ["another node restarted", {}, { node: "b" }, {}],
    ["they had a TTL", { ttlSeconds: 600 }, {}, {}],
    ["the queue was one client's", { exclusive: true }, {}, {}],
    ["a consumer with no counters took them", {}, {}, { consumers: 1 }],
  ])("where %s", (_, settings, how, afterwards) => {
    const { cluster, orders } = withBacklog({}, settings);
    restart(cluster, how);
    Object.assign(orders, afterwards);
    cluster.run(120);
    expect(lossesIn(cluster)).toEqual([]);
  });
});
