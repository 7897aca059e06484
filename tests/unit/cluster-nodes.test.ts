import { describe, expect, test } from "vitest";
import { ClusterModel, EVERY_PART, GB } from "@/tests/support/cluster-model";

const ALL = ["a", "b", "c"];

/** Three nodes, a quorum queue and a classic one on b, watched for a minute. */
function healthy(config?: string) {
  const cluster = new ClusterModel({ config });
  const orders = cluster.queue("orders", { members: ALL });
  const mail = cluster.queue("mail", { node: "b" });
  cluster.run(60);
  return { cluster, orders, mail };
}

type Scene = ReturnType<typeof healthy>;

function away(cluster: ClusterModel, node: string, seconds: number) {
  cluster.node(node).state = "down";
  cluster.run(seconds);
  cluster.node(node).state = "running";
}

const outage =
  (seconds: number) =>
  ({ cluster }: Scene) => {
    cluster.fail(EVERY_PART);
    cluster.run(seconds);
    cluster.failures = {};
  };

test.each<[string, (scene: Scene) => void]>([
  ["one lost poll", outage(5)],
  ["nodes hidden, as on shared hosting", ({ cluster }) => cluster.fail(["nodes", "links"], "denied")],
  [
    "a blind spot that hides no queue",
    ({ cluster }) => {
      cluster.blindSpots.push({ id: "nodes", message: "Nodes are hidden", fix: "Add a tag.", hidesQueues: false, missing: [] });
    },
  ],
  [
    "a listing that times out for half a minute",
    ({ cluster }) => {
      cluster.fail(["queues"], "timeout");
      cluster.run(30);
      cluster.failures = {};
    },
  ],
  [
    "a new quorum queue whose members are slow to show",
    ({ cluster }) => {
      const fresh = cluster.queue("fresh", { members: ALL, online: ["a"] });
      cluster.run(10);
      fresh.online = ALL;
    },
  ],
  [
    "queues declared with one and two members",
    ({ cluster }) => {
      for (const members of [["a"], ["a", "b"]]) cluster.queue(`of${members.length}`, { members });
    },
  ],
  ["one member of five lost", ({ cluster }) => cluster.queue("wide", { members: [...ALL, "d", "e"], online: [...ALL, "d"] })],
  ["figures that the broker does not give", ({ cluster }) => Object.assign(cluster.node("a"), { diskFreeBytes: null, descriptorLimit: 0 })],
  [
    "memory that peaks before a collection",
    ({ cluster }) => {
      cluster.run(900, () => (cluster.node("a").memoryBytes = cluster.seconds % 90 < 30 ? 0.95 * GB : 0.5 * GB));
    },
  ],
  ["memory that climbs far below its limit", ({ cluster }) => cluster.run(600, () => (cluster.node("a").memoryBytes! += 0.004 * GB))],
  ["one large file written to disk", ({ cluster }) => cluster.run(60, () => (cluster.node("a").diskFreeBytes! -= 2 * GB))],
])("no page for %s", (_name, play) => {
  const scene = healthy();
  play(scene);
  scene.cluster.run(600);
  expect(scene.cluster.pages()).toEqual([]);
});

describe("cluster-unreachable", () => {
  test("a broker that was never reached gets one alert, with the cause and the fix", () => {
    const cluster = new ClusterModel();
    cluster.fail(EVERY_PART, "denied");
    cluster.run(900);
    expect(cluster.pages()).toEqual(["cluster-unreachable critical"]);
    expect(cluster.alert("cluster-unreachable").diagnosis).toMatchObject({ cause: "denied", nextStep: "Check the address." });
  });

  test("a restart of the one node that Thump asks is a warning, and a longer silence critical", () => {
    const scene = healthy();
    outage(60)(scene);
    scene.cluster.run(60);
    expect([scene.cluster.pages(), scene.cluster.open()]).toEqual([["cluster-unreachable warning"], []]);
    outage(150)(scene);
    expect(scene.cluster.pages().at(-1)).toBe("cluster-unreachable critical");
  });

  test("is critical at once when the URLs of all the nodes fail", () => {
    const { cluster } = healthy();
    cluster.fail(EVERY_PART);
    cluster.failures.queues!.addressesTried = 3;
    cluster.run(25);
    expect(cluster.pages()).toEqual(["cluster-unreachable critical"]);
  });

  test("resolves nothing, and joins the incident of a node that was already down", () => {
    const scene = healthy();
    scene.cluster.node("c").state = "down";
    scene.cluster.run(120);
    outage(300)(scene);
    expect(scene.cluster.open()).toEqual([["cluster-unreachable", "node-down", "quorum-at-risk"]]);
  });
});

describe("blind-spot", () => {
  test("gives the line that mends a hidden vhost, even at first connect", () => {
    const cluster = new ClusterModel();
    cluster.blindSpots = [
      { id: "vhosts", message: "12 queues are hidden", fix: "rabbitmqctl set_permissions", hidesQueues: true, missing: [] },
    ];
    cluster.run(25);
    expect(cluster.pages()).toEqual(["blind-spot warning"]);
    expect(cluster.alert("blind-spot").diagnosis.nextStep).toBe("rabbitmqctl set_permissions");
    cluster.blindSpots = [];
    cluster.run(40);
    expect(cluster.open()).toEqual([]);
  });

  test.each([
    ["too-large", 1],
    ["timeout", 70],
  ] as const)("a listing that fails as %s fires within %i s", (kind, seconds) => {
    const { cluster } = healthy();
    cluster.fail(["queues"], kind);
    cluster.run(seconds);
    expect(cluster.open()).toEqual([["blind-spot"]]);
  });
});

describe("nodes and majorities", () => {
  test("one node down is one incident: a warning for ten minutes, then critical, then over", () => {
    const { cluster } = healthy();
    cluster.node("b").state = "down";
    cluster.run(540);
    expect(cluster.open()).toEqual([["node-down", "queue-unavailable", "quorum-at-risk"]]);
    expect(cluster.pages()).toEqual(["node-down warning"]);
    expect(cluster.alert("node-down").diagnosis.summary).toContain("1 queue stopped: mail");
    away(cluster, "b", 90);
    cluster.run(60);
    expect([cluster.pages(), cluster.open()]).toEqual([["node-down warning", "node-down critical"], []]);
  });

  test("a node that is back before its queues are read again makes none of them critical", () => {
    const { cluster } = healthy();
    cluster.node("b").state = "down";
    cluster.run(60);
    cluster.node("b").state = "running";
    const snapshot = cluster.snapshot.bind(cluster);
    cluster.snapshot = () => ({ ...snapshot(), queues: { status: "not-asked" } });
    cluster.run(15);
    expect(cluster.pages()).toEqual(["node-down warning"]);
  });

  test("two down is critical, and the majority is seen lost although the queue still says that it runs", () => {
    const { cluster } = healthy();
    cluster.node("b").state = cluster.node("c").state = "down";
    cluster.run(25);
    expect(cluster.pages()).toEqual(["node-down critical"]);
    expect(cluster.tick.incidents[0]!.alerts.map(({ diagnosis }) => diagnosis.title)).toContain("orders has lost its majority");
  });

  test("a rolling restart is never critical, although `online` trails the nodes", () => {
    const { cluster, orders } = healthy();
    for (const node of ALL) {
      cluster.node(node).state = "down";
      cluster.run(20);
      orders.online = ALL.filter((name) => name !== node);
      away(cluster, node, 20);
    }
    cluster.run(15);
    orders.online = ALL;
    cluster.run(90);
    expect([cluster.pages(), cluster.open()]).toEqual([["node-down warning"], []]);
  });

  test("a hung node is named, and takes in the listing that hangs with it", () => {
    const { cluster } = healthy();
    cluster.fail(EVERY_PART, "timeout");
    cluster.run(19);
    cluster.node("c").state = "unresponsive";
    delete cluster.failures.nodes;
    cluster.run(1);
    expect(cluster.pages()).toEqual(["node-down warning"]);
    cluster.run(80);
    expect(cluster.open()).toEqual([["node-down", "blind-spot"]]);
    expect(cluster.alert("node-down").diagnosis).toMatchObject({ cause: "node-unresponsive", title: "c is not answering" });
  });

  test("queues are judged again while a node stays down, and a later fault elsewhere is its own incident", () => {
    const { cluster, orders } = healthy("rules: { depth: { warning: 100 } }");
    cluster.node("c").state = "down";
    cluster.run(300);
    orders.ready = 500;
    cluster.run(120);
    expect(cluster.open()).toEqual([["node-down", "quorum-at-risk"], expect.arrayContaining(["depth"])]);
  });

  test("totals are distrusted when they lose a hidden node's share, but not when a reply is a little old", () => {
    const { cluster } = healthy();
    cluster.fail(["nodes"], "denied");
    const trusted = [49, 30].map((connectionsOpened) => {
      cluster.totals.connectionsOpened = connectionsOpened;
      cluster.run(1);
      return cluster.tick.cluster.publishedPerSecond !== null;
    });
    expect(trusted).toEqual([true, false]);
  });

  test("a partition speaks for the nodes that it cuts off", () => {
    const { cluster } = healthy();
    cluster.node("c").state = "down";
    cluster.node("a").partitionedFrom = ["c"];
    cluster.run(30);
    expect(cluster.open()).toEqual([["partition", "node-down"]]);
    expect(cluster.pages()).toEqual(["partition critical"]);
  });

  test("a node that comes back split from the others stays in its incident", () => {
    const { cluster } = healthy();
    cluster.node("c").state = "down";
    cluster.run(100);
    cluster.node("a").partitionedFrom = ["c"];
    cluster.run(30);
    expect(cluster.open()).toEqual([["partition", "node-down", "quorum-at-risk"]]);
  });

  test("a queue that cannot wait is critical as soon as its node is down", () => {
    const { cluster } = healthy("queues: [{ match: mail, rules: { queue-unavailable: { critical_after: 0s } } }]");
    away(cluster, "b", 30);
    expect(cluster.alert("queue-unavailable").severity).toBe("critical");
  });

  test("with the nodes hidden, the queue's own members show a loss", () => {
    const { cluster, orders } = healthy();
    cluster.fail(["nodes"], "denied");
    orders.online = ["a", "b"];
    cluster.run(70);
    orders.online = ["a"];
    cluster.run(60);
    expect(cluster.pages()).toEqual(["quorum-at-risk warning", "queue-unavailable critical"]);
    expect(cluster.open()).toEqual([["queue-unavailable", "quorum-at-risk"]]);
  });

  test("a queue that crashes is critical, but one found crashed at first connect pages nobody", () => {
    const cluster = new ClusterModel();
    cluster.queue("old", { state: "crashed" });
    const mail = cluster.queue("mail");
    cluster.run(120);
    expect([cluster.pages(), cluster.open()]).toEqual([[], [["queue-unavailable"]]]);
    mail.state = "crashed";
    cluster.run(20);
    expect(cluster.pages()).toEqual(["queue-unavailable critical"]);
  });
});

describe("node-resources", () => {
  test("an alarm and the publishers that it blocks are one incident", () => {
    const { cluster } = healthy();
    const api = cluster.publisher("api", { routedPerSecond: 20 });
    cluster.run(30);
    cluster.node("b").memoryAlarm = api.blocked = true;
    cluster.run(20);
    expect(cluster.open()).toEqual([["node-resources", "publishers-blocked"]]);
    expect(cluster.alert("publishers-blocked").diagnosis.summary).toContain("the memory alarm on b: api on 10.0.0.7");
    cluster.node("b").memoryAlarm = api.blocked = false;
    cluster.run(40);
    expect([cluster.pages(), cluster.open()]).toEqual([["node-resources critical"], []]);
  });

  test("a filling disk warns with the time left", () => {
    const { cluster } = healthy();
    cluster.run(600, () => (cluster.node("a").diskFreeBytes! -= 0.15 * GB));
    expect(cluster.pages()).toEqual(["node-resources warning"]);
    expect(cluster.alert("node-resources").diagnosis).toMatchObject({
      cause: "disk-low",
      timeLeft: expect.stringMatching(/about 1[67] min/),
    });
  });

  test("a node near its limit at first connect pages only once it gets worse", () => {
    const cluster = new ClusterModel();
    cluster.node("a").descriptors = 9100;
    cluster.run(600);
    expect([cluster.pages(), cluster.open()]).toEqual([[], [["node-resources"]]]);
    cluster.node("a").descriptors = 9600;
    cluster.run(10);
    expect(cluster.pages()).toEqual(["node-resources warning"]);
  });
});

describe("link-down", () => {
  const shovel = (name: string, up: boolean) =>
    ({ kind: "shovel", vhost: "/", name, up, queue: "mail", reason: up ? null : "econnrefused" }) as const;

  test("a reconnect and a link long dead page nobody; one that stays down does, and takes in its queue", () => {
    const cluster = new ClusterModel({ config: "rules: { depth: { warning: 100 } }" });
    const mail = cluster.queue("mail");
    for (const [up, seconds] of [
      [true, 60],
      [false, 15],
      [true, 900],
    ] as const) {
      cluster.links = [shovel("old", false), shovel("out", up)];
      cluster.run(seconds);
    }
    expect(cluster.pages()).toEqual([]);
    cluster.links = [shovel("old", false), shovel("out", false)];
    mail.ready = 500;
    cluster.run(620);
    expect(cluster.pages()).toEqual(["link-down warning", "link-down critical"]);
    expect(cluster.open()).toEqual([["link-down"], expect.arrayContaining(["link-down", "depth"])]);
  });
});
