/** Services, what changed, and the incidents that rest on them. */
import { describe, expect, test } from "vitest";
import { alertMatches } from "@/lib/engine/notify/match";
import { describeClient, inferServiceName, withoutReplicaParts } from "@/lib/signals/client-names";
import { ClusterModel } from "../support/cluster-model";
import { LOAD, servicesTimeline } from "../support/services";

const SEEDS = [1, 2, 3, 4, 5];
const changesOf = (watch) => watch.state.memory.recentChanges.map(({ text }) => text);

describe("a service's name", () => {
  test.for([
    ["billing-worker-7d9f8b6c5d-x2k4q", "billing-worker"],
    ["billing-worker-3", "billing-worker"],
    ["mailer_2", "mailer"],
    ["worker12", "worker"],
    ["orders-api@ip-10-0-3-17.ec2.internal", "orders-api"],
    ["indexer 3f2504e0-4f89-11d3-9a0c-0305e82c3301", "indexer"],
    ["thumbnails.a1b2c3d4e5f6", "thumbnails"],
    ["reports[4211]", "reports"],
    ["reports:pid=4211:consumer", "reports:consumer"],
    ["checkout#5f3a2b1:0", "checkout"],
    ["s3-sync", "s3-sync"],
    ["api-v2", "api-v2"],
    ["feedback-decade", "feedback-decade"],
    ["rabbitConnectionFactory#5f3a2b1:0", null],
    ["undefined", null],
    ["10.0.0.7:51234", null],
  ])("is what replicas share: %s", ([label, name]) => expect(withoutReplicaParts(label)).toBe(name));

  test("comes from a Celery worker's control queue, or else from the queues that it consumes", () => {
    const client = { name: "10.0.0.7:51234 -> 10.0.0.1:5672", host: "10.0.0.7", label: null, user: "app", product: "py-amqp" };
    expect(inferServiceName(client, ["mail"], "emails2@web-1")).toBe("emails");
    expect(inferServiceName(client, ["mail"], "celery@web-1")).toBe("celery-mail");
    expect(inferServiceName(client, ["orders", "invoices"], undefined)).toBe("invoices-consumer");
    expect(inferServiceName({ ...client, vhost: "billing" }, ["celery"], "celery@web-1")).toBe("celery in billing");
    expect(inferServiceName(client, [], undefined)).toBe("py-amqp client of app");
    expect(describeClient({ ...client, label: "undefined" })).toBe("the py-amqp client on 10.0.0.7 (port 51234)");
  });

  test("is safe whatever a client calls itself", () => {
    const { watch } = servicesTimeline({ a: "__proto__", b: "constructor" });
    watch.keepViews = true;
    watch.run(30);
    expect([watch.views.get("a").services, watch.views.get("b").services]).toEqual([["proto"], ["constructor"]]);
  });

  test("can be set in the config, with a team for the queues that have none; regrouping is no deploy", () => {
    const config = `
services: [{ name: billing, match: { connection: "bill*" }, team: money, runbook: "https://wiki.test/billing" }]
queues: [{ match: b, team: tax }]`;
    const { watch, queues } = servicesTimeline({ a: "bill-a-*", b: "bill-b-*" });
    watch.run(300);
    watch.policy = servicesTimeline({}, { config }).watch.policy;
    watch.run(10);
    expect(changesOf(watch)).toEqual([]);
    for (const queue of Object.values(queues)) queue.set({ consumers: 0 });
    watch.run(90);
    const alerts = watch.open[0].alerts.filter(({ rule }) => rule === "no-consumers");
    expect(alerts).toMatchObject([
      { team: "money", runbook: "https://wiki.test/billing", services: ["billing"] },
      { team: "tax", services: ["billing"] },
    ]);
    expect([alertMatches({ service: ["bill*"] }, alerts[0]), alertMatches({ service: ["other"] }, alerts[0])]).toEqual([true, false]);
  });
});

describe("one incident", () => {
  test.for(SEEDS)("for a process that consumes five queues and dies, which names it (seed %i)", (seed) => {
    const { watch, queues } = servicesTimeline(
      { ...Object.fromEntries([..."abcde"].map((name) => [name, "billing-*"])), other: "mailer" },
      { seed },
    );
    queues.e.set({ publishPerSecond: 0.02 });
    watch.run(600);
    for (const name of "abcde") queues[name].set({ consumers: 0 });
    watch.run(600);
    expect(watch.pages).toHaveLength(1);
    expect(watch.pages[0].diagnosis.title).toMatch(/^billing has stopped consuming [45] queues$/);
    expect(watch.pages[0].diagnosis.nextStep).toContain("billing");
    expect(watch.open[0].alerts[0].diagnosis.title).toBe("billing has stopped consuming 5 queues");
  });

  test("but two for two services, or for one service's faults that are far apart", () => {
    const { watch, queues } = servicesTimeline({ a: "billing", b: "billing", c: "mailer" });
    watch.run(600);
    for (const name of "ac") queues[name].set({ hung: 2 });
    watch.run(600);
    queues.b.set({ hung: 2 });
    watch.run(120);
    expect(watch.pages.map(({ queue }) => queue).sort()).toEqual(["a", "b", "c"]);
  });

  test.for(SEEDS)("for a fault that backs up along a chain (seed %i)", (seed) => {
    const { watch, clients, queues } = servicesTimeline({ orders: "checkout", prices: "pricing", unrelated: "mailer" }, { seed });
    clients.publish("checkout", queues.prices);
    watch.run(600);
    // checkout waits for an answer to each request, so it stops when pricing does.
    queues.prices.set({ consumers: 0 });
    watch.run(5);
    queues.prices.set({ publishPerSecond: 0 });
    for (const name of ["orders", "unrelated"]) queues[name].set({ hung: 2 });
    watch.run(400);
    const queuesIn = ({ alerts }) => [...new Set(alerts.map(({ subject }) => subject.name))];
    expect(watch.open.map(queuesIn).sort()).toEqual([["prices", "orders"], ["unrelated"]]);
  });
});

test("of four workers that share a name and a host, the one that hangs is told apart", () => {
  const { watch, queues } = servicesTimeline({ mail: "mailer" });
  queues.mail.set({ consumers: 4 });
  watch.run(600);
  queues.mail.set({ hung: 1 });
  watch.run(120);
  expect(watch.pages[0].diagnosis.nextStep).toContain("mailer on 10.0.0.7 (port 10001)");
});

describe("what changed", () => {
  test("a deploy with a gap is one change, with the new library and prefetch, and a fault just after it names it", () => {
    const { watch, clients, queues } = servicesTimeline({ invoices: "billing-worker-*" });
    queues.invoices.set({ consumers: 4 });
    watch.run(600);
    queues.invoices.set({ consumers: 0 });
    watch.run(20);
    expect(changesOf(watch)).toEqual(["billing-worker's 4 consumers left"]);
    Object.assign(clients, { version: "1.3.2", generations: { "billing-worker-*": 1 } });
    queues.invoices.set({ consumers: 4, prefetch: 1 });
    watch.run(45);
    const replaced = "billing-worker's 4 consumers were replaced (from Pika 1.2.0 to Pika 1.3.2; from prefetch 5 to 1)";
    expect(changesOf(watch)).toEqual([replaced]);
    queues.invoices.set({ hung: 4 });
    watch.run(3600);
    for (const { summary } of [watch.pages[0].diagnosis, watch.open[0].alerts[0].diagnosis])
      expect(summary.replace(/began [345]\d s/, "began 40 s")).toContain(`It began 40 s after ${replaced}.`);
  });

  test("scaling, edited limits and notes are recorded, and only those on the queue are named", () => {
    const { watch, clients, queues } = servicesTimeline({ orders: "checkout", mail: "mailer" });
    watch.run(600);
    queues.orders.set({ consumers: 5 });
    const note = (text: string, service: string) => ({ id: text, at: watch.broker.now, text, service, author: "CI" });
    let notes = [note("v2.1", "checkout"), note("v9", "mailer")];
    watch.distort = (snapshot) => {
      for (const row of snapshot.queues.value.rows) if (row.name === "mail") row.settings = { ...row.settings, maxLength: 5000 };
      return { ...clients.distort(snapshot), notes: notes.splice(0) };
    };
    watch.run(60);
    expect(changesOf(watch).sort()).toEqual([
      "checkout went from 2 to 5 consumers",
      "the settings of mail changed (max-length from none to 5,000)",
      "v2.1",
      "v9",
    ]);
    notes = [];
    queues.orders.set({ hung: 5 });
    watch.run(90);
    expect(watch.pages[0].diagnosis.summary).toMatch(/ It began (5\d s|1(\.\d)? min) after the note "v2\.1"\.$/);
  });

  test.for([
    ["may explain consumers that hang", { hung: 2 }, true],
    ["does not explain consumers that leave", { consumers: 0 }, false],
  ] as const)("a new binding %s", ([, fault, isNamed]) => {
    const { watch, clients, queues } = servicesTimeline({ orders: "checkout" });
    const bindings = [];
    watch.distort = (snapshot) => ({
      ...clients.distort(snapshot),
      topology: { status: "seen", at: snapshot.at, source: "management", value: { exchanges: [], bindings: [...bindings] } },
    });
    watch.run(600);
    bindings.push({ vhost: "/", source: "shop", destination: "orders", destinationKind: "queue", routingKey: "order.*" });
    watch.run(20);
    expect(changesOf(watch)).toEqual(["a binding from shop to orders was added"]);
    queues.orders.set(fault);
    watch.run(90);
    expect(watch.pages[0].diagnosis.summary.includes("after a binding")).toBe(isNamed);
  });
});

test("a purge, a binding that goes and comes back, and a node's restart are changes", () => {
  const { watch, queues } = servicesTimeline({ orders: "checkout" });
  queues.orders.set({ publishPerSecond: 0, consumers: 0 }).publish(5000);
  watch.run(120);
  queues.orders.purge();
  watch.run(60);
  expect(changesOf(watch)).toEqual(["orders was purged of about 5,000 messages"]);

  const cluster = new ClusterModel();
  cluster.queue("orders");
  cluster.bind("orders");
  for (const change of [
    () => {},
    () => cluster.unbind("orders"),
    () => cluster.bind("orders"),
    () => (cluster.node("b").uptimeSeconds = 9),
  ]) {
    change();
    cluster.run(60);
  }
  expect(changesOf(cluster)).toEqual([
    "a binding from shop to orders was removed",
    "a binding from shop to orders was added",
    "the node b restarted",
  ]);
});

describe("a publisher that leaves", () => {
  function publishing(seed = 1) {
    const world = servicesTimeline({ clicks: "counter", views: "counter", orders: "checkout" }, { seed });
    const { clicks, views } = world.queues;
    function run(seconds: number, perSecond = 2.5) {
      for (const queue of [clicks, views]) queue.set({ publishPerSecond: perSecond });
      const publisher = world.clients.publish("tracker-1", clicks, views);
      world.watch.run(seconds);
      world.clients.close(publisher);
      for (const queue of [clicks, views]) queue.set({ publishPerSecond: 0 });
    }
    return { ...world, run };
  }

  test.for(SEEDS)("warns with its name and the queues that it starves, until they are fed again (seed %i)", (seed) => {
    const { watch, run } = publishing(seed);
    run(600);
    watch.run(120);
    expect(watch.pages).toMatchObject([
      { rule: "publisher-gone", severity: "warning", diagnosis: { title: "tracker has stopped publishing" } },
    ]);
    expect(watch.pages[0].diagnosis.summary).toContain("clicks and views have had nothing since");
    run(20);
    expect(watch.open).toEqual([]);
  });

  test.for(SEEDS)("does not warn for a deploy, a burst, a trickle, or a job that has run before (seed %i)", (seed) => {
    const { watch, run } = publishing(seed);
    for (const [seconds, perSecond, gap] of [
      [600, 2.5, 45],
      [600, 2.5, 45],
      [90, 20, 600],
      [1200, 0.01, 600],
    ]) {
      run(seconds, perSecond);
      watch.run(gap);
    }
    expect(watch.pages).toEqual([]);
    for (let night = 0; night < 3; night++) {
      run(1200);
      watch.run(3600);
    }
    expect(watch.pages).toHaveLength(1);
  });

  test("does not warn when another carries on", () => {
    const { watch, queues, run } = publishing();
    run(600);
    for (const name of ["clicks", "views"]) queues[name].set(LOAD);
    watch.run(600);
    expect(watch.pages).toEqual([]);
  });
});

describe("channels", () => {
  test("that leak warn with the time left, and go on warning at the limit", () => {
    const { watch, clients, queues } = servicesTimeline({ orders: "checkout" });
    const publisher = clients.publish("shop-api", queues.orders);
    watch.run(120);
    watch.run(1200, () => (publisher.channels = Math.min(2047, publisher.channels + 15)));
    expect(watch.pages).toMatchObject([
      { rule: "channel-leak", severity: "warning", diagnosis: { title: "shop-api is leaking channels" } },
    ]);
    expect(watch.pages[0].diagnosis.timeLeft).toMatch(/^It reaches its limit of 2,047 in about 10(\.\d)? min\.$/);
    expect(watch.open[0].alerts[0].diagnosis.timeLeft).toBe("It has reached its limit.");
    clients.close(publisher);
    watch.run(90);
    expect(watch.open).toEqual([]);
  });

  test.for(SEEDS)("of a pool that fills, or that come and go, raise nothing (seed %i)", (seed) => {
    const { watch, clients, queues } = servicesTimeline({ orders: "checkout" }, { seed });
    const [pool, busy] = ["pool", "busy"].map((label) => clients.publish(label, queues.orders));
    watch.run(1800, (seconds) => {
      pool.channels = Math.min(200, 1 + seconds * 8);
      busy.channels = Math.round(watch.random.between(1, 300));
    });
    expect(watch.pages).toEqual([]);
  });
});

describe("connections", () => {
  const idle = (clients, label, count) => Array.from({ length: count }, () => clients.publish(label));

  test("that leak warn, and name their service", () => {
    const { watch, clients } = servicesTimeline({ orders: "checkout" });
    watch.run(120);
    watch.run(300, () => idle(clients, "shop-api", 5));
    expect(watch.pages).toMatchObject([
      { rule: "connection-leak", severity: "warning", diagnosis: { title: "shop-api is leaking connections" } },
    ]);
    expect(watch.pages[0].diagnosis.summary).toContain("has been gaining 1/s");
    clients.publishers = [];
    watch.run(90);
    expect(watch.open).toEqual([]);
  });

  test("of a pool that fills, of jobs that end, or of replicas that are added raise nothing", () => {
    const { watch, clients, queues } = servicesTimeline({ orders: "checkout" });
    const jobs = [];
    watch.run(60);
    watch.run(30, () => idle(clients, "pool", 30));
    watch.run(600, () => {
      jobs.push(...idle(clients, "job", 3));
      while (jobs.length > 90) clients.close(jobs.shift());
      clients.publish("api", queues.orders);
      idle(clients, "api", 2);
    });
    expect(watch.pages).toEqual([]);
  });
});
