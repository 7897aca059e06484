import { describe, expect, test } from "vitest";
import { ClusterModel } from "@/tests/support/cluster-model";

const SEEDS = [1, 2, 3, 4, 5];

/** `api` publishes to orders, among busier traffic and a steady flow of events that nobody subscribes to. */
function shop({ seed = 1, config = "", perSecond = 20 } = {}) {
  const cluster = new ClusterModel({ seed, config });
  cluster.queue("orders");
  cluster.bind("orders");
  const api = cluster.publisher("api", { routedPerSecond: perSecond });
  const events = cluster.publisher("events", { routedPerSecond: 30, unroutablePerSecond: 15 });
  const bulk = cluster.publisher("bulk", { routedPerSecond: 400, inFlight: 40 });
  cluster.run(120);
  const route = (routed: boolean) =>
    Object.assign(api, { routedPerSecond: routed ? perSecond : 0, unroutablePerSecond: routed ? 0 : perSecond });
  return { cluster, api, events, bulk, route };
}

type Scene = ReturnType<typeof shop>;

function visit({ cluster }: Scene, seconds: number, unroutablePerSecond: number) {
  const job = cluster.publisher("job", { unroutablePerSecond });
  cluster.run(seconds);
  cluster.close(job);
}

const HEALTHY: [string, (scene: Scene) => void][] = [
  ["a steady unroutable flow", ({ cluster }) => cluster.run(1800)],
  ["its traffic rising tenfold", ({ events }) => Object.assign(events, { routedPerSecond: 300, unroutablePerSecond: 150 })],
  ["its routed half falling silent", ({ events }) => (events.routedPerSecond = 0)],
  [
    "its publisher reconnecting",
    ({ cluster, events }) => {
      cluster.close(events);
      cluster.run(40);
      cluster.publisher("events", { routedPerSecond: 30, unroutablePerSecond: 15 });
    },
  ],
  [
    "publishers to nobody that come and go",
    (scene) => {
      for (const seconds of [10, 45, 240, 60]) {
        visit(scene, seconds, 100);
        scene.cluster.run(60);
      }
    },
  ],
  [
    "a burst of unsubscribed events beside routed ones",
    ({ cluster, api }) => {
      api.unroutablePerSecond = 200;
      cluster.run(120);
      api.unroutablePerSecond = 0;
    },
  ],
  ["a stray message now and then", ({ api }) => (api.unroutablePerSecond = 0.05)],
  [
    "a binding removed that nobody publishes to",
    ({ cluster, api }) => {
      api.routedPerSecond = 0;
      cluster.run(10);
      cluster.unbind("orders");
    },
  ],
  [
    "a binding moved to another queue, with a short gap",
    ({ cluster, route }) => {
      route(false);
      cluster.run(3);
      route(true);
      cluster.unbind("orders");
      cluster.bind("orders-v2", "orders");
    },
  ],
  [
    "a subscriber with a temporary queue leaving",
    ({ cluster }) => {
      const live = cluster.queue("amq.gen-1", {}, { exclusive: true });
      cluster.bind(live.name, "prices");
      const prices = cluster.publisher("prices", { routedPerSecond: 50 });
      cluster.run(120, () => {
        const { publish } = prices.channel;
        live.counters = { ...live.counters, publish, deliverNoAck: publish };
      });
      cluster.queues.pop();
      cluster.unbind(live.name);
      Object.assign(prices, { routedPerSecond: 0, unroutablePerSecond: 50 });
    },
  ],
  [
    "totals that fall and jump with a hidden node",
    ({ cluster }) => {
      cluster.fail(["nodes"], "denied");
      for (const change of [-1, 1]) {
        for (const total of ["published", "unroutable", "connectionsOpened"] as const) cluster.totals[total] += change * 40;
        cluster.run(60);
      }
    },
  ],
  [
    "a slow publisher caught with a message in flight",
    ({ cluster }) => {
      const slow = cluster.publisher("slow", { routedPerSecond: 0.05 });
      cluster.run(900, () => (slow.inFlight = Number(cluster.seconds % 20 < 5)));
      slow.inFlight = 0;
    },
  ],
  [
    "every client reconnecting after a deploy",
    ({ cluster }) => {
      cluster.openedPerSecond.connections = 600;
      cluster.run(30);
      cluster.openedPerSecond.connections = 0;
    },
  ],
  ["a few more connections beside far more messages", ({ cluster }) => (cluster.openedPerSecond.connections = 20)],
];

test.each(HEALTHY)("no page for %s", (_name, play) => {
  for (const seed of SEEDS) {
    const scene = shop({ seed });
    play(scene);
    scene.cluster.run(900);
    expect(scene.cluster.pages()).toEqual([]);
  }
});

test("no page for busy channels on a broker that renews its statistics once a minute", () => {
  const cluster = new ClusterModel();
  cluster.statisticsSeconds = 60;
  cluster.publisher("events", { routedPerSecond: 300, unroutablePerSecond: 100, inFlight: 30 });
  cluster.run(1800);
  expect(cluster.pages()).toEqual([]);
});

test("no page for a connection a request, through a day's rise and fall", () => {
  const cluster = new ClusterModel();
  const php = cluster.publisher("php", { listed: false });
  cluster.run(86_400, () => {
    const perSecond = 0.2 + 200 * Math.sin((cluster.seconds / 86_400) * Math.PI) ** 8;
    Object.assign(php, { routedPerSecond: perSecond * 0.8, unroutablePerSecond: perSecond * 0.2 });
    cluster.openedPerSecond = { connections: perSecond, channels: perSecond };
  });
  expect(cluster.pages()).toEqual([]);
});

describe("unroutable", () => {
  test.each([
    [20, 20],
    [2, 25],
    [1 / 30, 240],
  ])("a lost binding under %d messages a second is named within %i s", (perSecond, seconds) => {
    for (const seed of SEEDS) {
      const { cluster, route } = shop({ seed, perSecond });
      cluster.run(300);
      cluster.unbind("orders");
      route(false);
      cluster.run(seconds);
      const { diagnosis, subject } = cluster.alert("unroutable");
      expect(subject).toMatchObject({ kind: "queue", name: "orders" });
      expect(diagnosis).toMatchObject({ cause: "unroutable", title: "Messages no longer reach orders" });
      expect(diagnosis.summary).toContain("from api on 10.0.0.7. The binding from exchange shop to queue orders with key orders");
      cluster.run(600);
      cluster.bind("orders");
      route(true);
      cluster.run(60);
      expect([cluster.pages(), cluster.open()]).toEqual([["unroutable critical"], []]);
    }
  });

  test("is not learned while it lasts, through a reconnect and a restart of Thump", () => {
    const { cluster, api, route } = shop({ perSecond: 100 });
    cluster.unbind("orders");
    route(false);
    cluster.run(600);
    cluster.close(api);
    cluster.publisher("api", { unroutablePerSecond: 100 });
    cluster.state = JSON.parse(JSON.stringify(cluster.state));
    cluster.run(7200);
    expect([cluster.pages(), cluster.open()]).toEqual([["unroutable critical"], [["unroutable"]]]);
  });

  test("a binding given up on purpose can be switched off, and hides no later loss", () => {
    const { cluster, bulk, route } = shop({ config: "queues: [{ match: orders, rules: { unroutable: off } }]" });
    cluster.bind("parcels");
    cluster.unbind("orders");
    route(false);
    cluster.run(1800);
    expect(cluster.pages()).toEqual([]);
    cluster.unbind("parcels");
    Object.assign(bulk, { routedPerSecond: 0, unroutablePerSecond: 400 });
    cluster.run(30);
    expect(cluster.alert("unroutable").diagnosis.summary).toContain(
      "from bulk on 10.0.0.7. The binding from exchange shop to queue parcels",
    );
  });

  test("a binding that goes and comes back with its queue's node is part of that node's warning", () => {
    const { cluster, route } = shop();
    cluster.node("b").state = "down";
    cluster.unbind("orders");
    route(false);
    cluster.run(90);
    expect(cluster.open()).toEqual([["node-down", "unroutable"]]);
    cluster.node("b").state = "running";
    cluster.bind("orders");
    route(true);
    cluster.run(120);
    expect([cluster.pages(), cluster.open()]).toEqual([["node-down warning"], []]);
  });

  test("a binding that went earlier and harmlessly is not blamed, before or after the right one is restored", () => {
    const { cluster, route } = shop();
    cluster.bind("unused");
    cluster.run(10);
    cluster.unbind("unused");
    cluster.run(60);
    cluster.unbind("orders");
    route(false);
    cluster.run(60);
    cluster.bind("orders");
    route(true);
    cluster.run(60);
    expect(new Set(cluster.events.flatMap(({ incident }) => incident.alerts.map(({ subject }) => subject.name)))).toEqual(
      new Set(["orders"]),
    );
    expect(cluster.open()).toEqual([]);
  });

  test("a binding lost under a part of a publisher's traffic fires", () => {
    const { cluster, events } = shop();
    cluster.unbind("orders");
    Object.assign(events, { routedPerSecond: 10, unroutablePerSecond: 35 });
    cluster.run(40);
    expect(cluster.pages()).toEqual(["unroutable critical"]);
  });

  test("a wrong routing key fires with every binding in place, and again the next time", () => {
    const { cluster, route } = shop();
    for (const routed of [false, true, false]) {
      route(routed);
      cluster.run(routed ? 3600 : 45);
    }
    expect(cluster.pages()).toEqual(["unroutable warning", "unroutable warning"]);
  });

  test("a large new flow warns once it lasts, and not after it has come on three days", () => {
    const scene = shop();
    visit(scene, 1200, 200);
    expect(scene.cluster.alert("unroutable").diagnosis.title).toBe("Messages from job on 10.0.0.7 reach no queue");
    for (let day = 1; day <= 3; day++) {
      scene.cluster.run(86_400 - 1200);
      visit(scene, 1200 + day * 30, 200);
    }
    expect(scene.cluster.pages()).toEqual(Array(3).fill("unroutable warning"));
  });

  test("a configured rate beats what is learned", () => {
    expect(shop({ config: "rules: { unroutable: { warning: 5/s } }" }).cluster.open()).toEqual([["unroutable"]]);
  });
});

describe("confirms-stalled", () => {
  test.each([Infinity, 1])("fires and clears for a publisher with a window of %d", (window) => {
    const { cluster, api } = shop();
    Object.assign(api, { confirming: false, window });
    cluster.run(25);
    expect(cluster.alert("confirms-stalled").diagnosis.title).toBe("api on 10.0.0.7 gets no confirms");
    api.confirming = true;
    cluster.run(45);
    expect([cluster.pages(), cluster.open()]).toEqual([["confirms-stalled critical"], []]);
  });

  test("a channel stalled at first connect pages only if its publishes go on", () => {
    const cluster = new ClusterModel();
    cluster.publisher("bulk", { routedPerSecond: 100 });
    const old = cluster.publisher("old", { confirming: false });
    old.channel = { ...old.channel, publish: 9, confirm: 8, unconfirmed: 1 };
    cluster.run(300);
    expect([cluster.pages(), cluster.open()]).toEqual([[], [["confirms-stalled"]]]);
    old.routedPerSecond = 5;
    cluster.run(15);
    expect(cluster.pages()).toEqual(["confirms-stalled critical"]);
  });

  test("warns near a configured window", () => {
    const { cluster } = shop({ config: "rules: { confirms-stalled: { window: 42 } }" });
    expect(cluster.alert("confirms-stalled")).toMatchObject({ severity: "warning", subject: { name: "bulk" } });
  });
});

test.each(["connections", "channels"] as const)("connection-churn fires for as long as %s open with each message", (noun) => {
  const { cluster } = shop();
  cluster.openedPerSecond[noun] = 450;
  cluster.run(3600);
  expect(cluster.alert("connection-churn").diagnosis.title).toBe(`Clients of prod keep opening ${noun}`);
  cluster.openedPerSecond[noun] = 0;
  cluster.run(90);
  expect([cluster.pages(), cluster.open()]).toEqual([["connection-churn warning"], []]);
});

test("memory forgets the publishers, temporary queues and bindings that are gone", () => {
  const scene = shop();
  const { cluster } = scene;
  const size = () => JSON.stringify(cluster.state.memory.cluster).length;
  cluster.run(600);
  const before = size();
  for (let round = 0; round < 100; round++) {
    cluster.queue(`reply-${round}`, {}, { exclusive: true });
    cluster.bind(`old-${round}`);
    const client = cluster.publisher(`client-${round}`, { routedPerSecond: 1 });
    cluster.run(15);
    cluster.close(client);
    cluster.queues.pop();
    cluster.unbind(`old-${round}`);
  }
  cluster.run(900);
  expect(size()).toBeLessThan(before * 1.1);
});
