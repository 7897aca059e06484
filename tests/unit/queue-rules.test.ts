import { describe, expect, test } from "vitest";
import { timeline } from "../support/timeline";

/** Tasks can be held for long only where the consumer timeout has been raised. */
const CELERY = { name: "celery", settings: { consumerTimeoutSeconds: 86_400 } };

const STEADY = { publishPerSecond: 60, consumers: 2, perConsumerPerSecond: 40, prefetch: 20 };

/** Ten healthy minutes of one queue, `orders`, beside `orders.dead` and `orders_error`. */
function afterHealthyStart({ load = {}, declare = {}, config = "", seed = 1 } = {}) {
  const watch = timeline({ config, seed });
  const orders = watch.broker.declare({ name: "orders", ...declare }).set({ ...STEADY, errorQueue: "orders_error", ...load });
  const dead = watch.broker.declare({ name: "orders.dead" });
  watch.broker.declare({ name: "orders_error" });
  watch.run(600);
  expect(watch.events).toEqual([]);
  return { watch, orders, dead };
}

const toDead = { deadLetterTo: "orders.dead" };

describe("a fault opens one incident with its cause, which ends once it is mended", () => {
  test.for([
    { name: "traffic doubles", fault: { publishPerSecond: 120 }, rule: "depth-growth", cause: "traffic-rose", severity: "warning" },
    {
      name: "consumers slow down",
      fault: { perConsumerPerSecond: 20 },
      rule: "depth-growth",
      cause: "consumers-slowed",
      severity: "warning",
    },
    { name: "half the consumers leave", fault: { consumers: 1 }, rule: "depth-growth", cause: "consumers-left", severity: "warning" },
    { name: "all consumers leave", fault: { consumers: 0 }, rule: "no-consumers", cause: "consumers-left", severity: "warning" },
    { name: "all consumers hang", fault: { hung: 2 }, rule: "stuck-consumer", cause: "consumers-hung", severity: "critical" },
    {
      name: "one of four hangs",
      load: { consumers: 4 },
      fault: { hung: 1 },
      rule: "stuck-consumer",
      cause: "consumer-hung",
      severity: "warning",
    },
    {
      name: "a message is requeued for ever",
      fault: { requeuePerSecond: 10 },
      rule: "redelivery-loop",
      cause: "poison-message",
      severity: "warning",
    },
    {
      name: "rejects rise",
      declare: toDead,
      load: { rejectShare: 0.01 },
      fault: { rejectShare: 0.25 },
      rule: "dead-letter-rate",
      cause: "rejects-rose",
      severity: "warning",
    },
    {
      name: "everything is rejected",
      declare: toDead,
      fault: { rejectShare: 1 },
      rule: "dead-letter-rate",
      cause: "rejects-rose",
      severity: "critical",
    },
    {
      name: "failures go to an error queue",
      fault: { errorShare: 0.25 },
      rule: "dead-letter-rate",
      cause: "rejects-rose",
      severity: "warning",
    },
    { name: "rejects have nowhere to go", fault: { rejectShare: 0.25 }, rule: "message-loss", cause: "rejects-rose", severity: "critical" },
    {
      name: "max-length drops the head",
      declare: { settings: { maxLength: 100 } },
      fault: { publishPerSecond: 120 },
      rule: "message-loss",
      cause: "max-length",
      severity: "critical",
    },
    {
      name: "waiting messages expire",
      declare: { settings: { ttlSeconds: 5 } },
      fault: { publishPerSecond: 160 },
      rule: "message-loss",
      cause: "ttl-expiry",
      severity: "critical",
    },
    {
      name: "expired messages are dead-lettered",
      declare: { ...toDead, settings: { ttlSeconds: 5 } },
      fault: { publishPerSecond: 160 },
      rule: "dead-letter-rate",
      cause: "ttl-expiry",
      severity: "warning",
    },
  ])("$name", ({ fault, rule, cause, severity, ...setUp }) => {
    const { watch, orders } = afterHealthyStart(setUp);
    const healthy = { ...orders.load };
    orders.set(fault);
    watch.run(90);
    expect(watch.open).toHaveLength(1);
    expect(watch.open[0]).toMatchObject({ severity, quiet: null, alerts: expect.arrayContaining([expect.anything()]) });
    expect(watch.open[0].alerts[0]).toMatchObject({ rule, subject: { name: "orders" }, diagnosis: { cause } });

    watch.run(150);
    orders.set({ ...healthy, consumers: 4 });
    while (orders.depth > 200) {
      expect(watch.open, "it stays open while the backlog lasts").toHaveLength(1);
      watch.run(5);
    }
    watch.run(90);
    expect(watch.pages).toHaveLength(1);
    expect(watch.events.at(-1)).toMatchObject({ kind: "ended", incident: { ended: { how: "recovered" } } });
  });
});

test("one hung consumer stays one when a poll brings the same counters again", () => {
  const { watch, orders } = afterHealthyStart({ load: { consumers: 4 } });
  orders.set({ hung: 1 });
  watch.run(60);
  const stale = watch.broker.snapshot();
  watch.distort = (snapshot) => ({
    ...snapshot,
    queues: { ...stale.queues, at: snapshot.at },
    channels: { ...stale.channels, at: snapshot.at },
  });
  watch.run(5);
  expect(watch.open).toMatchObject([{ severity: "warning", alerts: [{ diagnosis: { cause: "consumer-hung" } }] }]);
});

test("rejects keep their cause when a busy broker counts deliveries a round after publishes", () => {
  const { watch, orders } = afterHealthyStart({ declare: toDead });
  orders.set({ rejectShare: 0.2 });
  watch.run(60);
  let earlier = orders.row().counters;
  watch.distort = (snapshot) => {
    const row = snapshot.queues.value.rows.find(({ name }) => name === "orders");
    [row.counters, earlier] = [{ ...earlier, publish: row.counters.publish }, row.counters];
    return snapshot;
  };
  watch.run(60);
  expect(new Set(watch.events.map(({ incident }) => incident.alerts[0].diagnosis.cause))).toEqual(new Set(["rejects-rose"]));
});

describe("nobody is woken for", () => {
  const quietThrough = (setUp, act) => {
    for (const seed of [1, 2, 3]) {
      const world = afterHealthyStart({ ...setUp, seed });
      act(world);
      world.watch.run(600);
      expect(world.watch.events).toEqual([]);
    }
  };

  test("one large batch that is already draining", () => quietThrough({}, ({ orders }) => orders.publish(9000)));

  test("a deploy", () =>
    quietThrough({}, ({ watch, orders }) => {
      orders.set({ consumers: 0 });
      watch.run(45);
      orders.set({ consumers: 2 });
    }));

  test("a purge of old dead letters, or of the queue itself", () =>
    quietThrough({ declare: toDead, load: { rejectShare: 0.01 } }, ({ watch, orders, dead }) => {
      dead.purge();
      orders.publish(5000);
      watch.run(20);
      orders.purge();
    }));

  test("a share of rejects that has always been so", () => quietThrough({ declare: toDead, load: { rejectShare: 0.12 } }, () => {}));

  test("a scaler that takes four minutes to wake", () =>
    quietThrough({}, ({ watch, orders }) => {
      orders.set({ publishPerSecond: 0 });
      watch.run(120);
      orders.set({ consumers: 0 });
      watch.run(600);
      orders.set({ publishPerSecond: 10 });
      watch.run(240);
      orders.set({ consumers: 2 });
    }));

  test("jobs of two minutes on many consumers", () =>
    quietThrough({ load: { publishPerSecond: 0.1, consumers: 20, perConsumerPerSecond: 1 / 120, prefetch: 1 } }, () => {}));

  test("a temporary queue that nobody reads, while it is small", () =>
    quietThrough({}, ({ watch }) => watch.broker.declare({ name: "replies", settings: { exclusive: true } }).set({ publishPerSecond: 2 })));

  test("tasks that are held until due, under a prefetch that rises with them", () => {
    const watch = timeline();
    watch.broker.declare(CELERY).set({ publishPerSecond: 0.2, consumers: 1, hung: 1, prefetch: 0 });
    watch.distort = (snapshot) => {
      for (const channel of snapshot.channels.value) channel.globalPrefetch = channel.unacked + 16;
      return snapshot;
    };
    watch.run(3600);
    expect(watch.events).toEqual([]);
  });
});

test("a Celery worker whose prefetch is hidden may hold tasks for long, but not leave work waiting", () => {
  const watch = timeline();
  const tasks = watch.broker.declare(CELERY).set({ publishPerSecond: 2, consumers: 1, perConsumerPerSecond: 1, prefetch: 0 });
  watch.distort = (snapshot) => {
    snapshot.consumers.value.push({
      ...snapshot.consumers.value[0],
      queue: "celery@worker.celery.pidbox",
      channel: "control",
      manualAck: false,
    });
    return snapshot;
  };
  watch.run(600);
  tasks.set({ hung: 1 });
  watch.run(1200);
  expect(watch.events).toEqual([]);
  tasks.set({ prefetch: 1 });
  watch.run(60);
  expect(watch.pages).toMatchObject([{ cause: "consumers-hung" }]);
});

test("a job that polls every few minutes is fine throughout, even if Thump connects just before it runs", () => {
  const watch = timeline();
  watch.broker.declare({ name: "reports" }).set({ publishPerSecond: 2, pollEverySeconds: 150 });
  watch.broker.advance(140);
  const states = new Set();
  watch.run(1800, () => states.add(watch.views.get("reports")?.state));
  expect(watch.events).toEqual([]);
  expect([...states]).toEqual([undefined, "ok"]);
});

test.each([5, 30])("the first wait for a job that polls ends once its timetable is known, at polls of %i s", (pollSeconds) => {
  const watch = timeline({ pollSeconds });
  const reports = watch.broker.declare({ name: "reports" }).set({ publishPerSecond: 2, pollEverySeconds: 240 });
  watch.run(1200);
  expect(watch.open).toEqual([]);
  reports.set({ pollEverySeconds: 0 });
  watch.run(1200);
  expect(watch.pages.slice(1)).toMatchObject([{ cause: "never-woke" }]);
});

test.each([5, 10, 15])("consumers that leave a busy queue %i s after they came did not leave it idle", (seconds) => {
  const watch = timeline();
  const orders = watch.broker.declare({ name: "orders" });
  watch.run(10);
  orders.set({ publishPerSecond: 2, consumers: 1, perConsumerPerSecond: 50 });
  watch.run(seconds);
  orders.set({ consumers: 0 });
  watch.run(120);
  expect(watch.pages).toMatchObject([{ rule: "no-consumers", cause: "consumers-left" }]);
});

describe("the diagnosis", () => {
  test("says how fast, how old, how long is left and how many consumers it takes", () => {
    const { watch, orders } = afterHealthyStart({ config: "rules: { oldest-age: { critical: 2m } }" });
    orders.set({ publishPerSecond: 120 });
    watch.run(60);
    expect(watch.open[0].alerts[0].diagnosis).toMatchObject({
      title: "orders is falling behind",
      summary: expect.stringMatching(
        /^1[12]\d\/s in, (79|80|81)\/s out, 2,\d{3} waiting, oldest about (1[89]|2\d) s\. Traffic rose from its usual (59|60|61)\/s\.$/,
      ),
      timeLeft: expect.stringMatching(/^Its 2 min deadline passes in about (4\.\d|5|5\.\d) min\.$/),
      nextStep: expect.stringMatching(/^Both consumers are at their prefetch limit; [45] would clear it in/),
    });
  });

  test("names the one consumer that is stuck, and ages the message that it holds", () => {
    const { watch, orders } = afterHealthyStart({ load: { consumers: 4 } });
    orders.set({ hung: 1 });
    watch.run(200);
    expect(watch.open[0].alerts[0].diagnosis.nextStep).toContain("Restart consumer-1.");
    const { oldestAge, consumerViews } = watch.views.get("orders");
    expect(oldestAge.source).toBe("stuck-consumer");
    expect(Math.abs(oldestAge.seconds - 200)).toBeLessThan(15);
    expect(consumerViews.filter(({ stuck }) => stuck)).toMatchObject([{ host: "host-1" }]);
  });
});

test("rejects that are retried through short-lived delay queues are a warning, not a loss", () => {
  const { watch, orders } = afterHealthyStart();
  watch.broker.declare({ name: "delay_orders_1000_retry", deadLetterTo: "orders", settings: { ttlSeconds: 1, expiresSeconds: 11 } });
  orders.set({ rejectShare: 0.25 });
  watch.run(60);
  expect(watch.pages).toMatchObject([{ severity: "warning", diagnosis: { title: "orders is failing messages" } }]);
});

describe("on first connect", () => {
  function connectTo(prepare) {
    const watch = timeline();
    const queue = watch.broker.declare({ name: "orders" });
    prepare(queue);
    watch.broker.advance(30);
    return { watch, queue };
  }

  test("an abandoned pile is shown and pages nobody, until work arrives on it again", () => {
    const { watch, queue } = connectTo((orders) => orders.publish(500));
    watch.run(3600);
    expect(watch.pages).toEqual([]);
    expect(watch.open).toMatchObject([{ quiet: "already-so" }]);
    expect(watch.views.get("orders").oldestAge).toMatchObject({ source: "history", high: null });
    queue.set({ publishPerSecond: 1 });
    watch.run(60);
    expect(watch.pages).toMatchObject([{ rule: "no-consumers" }]);
  });

  test.for([
    { load: { hung: 2 }, cause: "consumers-hung" },
    { load: { consumers: 0 }, cause: "consumers-left" },
    { load: { publishPerSecond: 120 }, cause: "under-capacity" },
  ])("a fault under way still alerts: $cause", ({ load, cause }) => {
    const { watch } = connectTo((orders) => orders.set({ ...STEADY, ...load }));
    watch.run(75);
    expect(watch.pages).toMatchObject([{ cause }]);
  });

  test("a cluster under observation pages only once that is over", () => {
    const watch = timeline({ config: "clusters: [{ name: default, url: 'http://rabbit.test', observe_for: 10m }]" });
    watch.broker.declare({ name: "orders" }).set({ ...STEADY, publishPerSecond: 120 });
    watch.run(590);
    expect(watch.open).toMatchObject([{ quiet: "observation" }]);
    watch.run(20);
    expect(watch.pages).toHaveLength(1);
  });
});

describe("configured rules", () => {
  test.for([
    { rules: "oldest-age: { warning: 20s }, depth-growth: off", fault: { publishPerSecond: 160 }, rule: "oldest-age" },
    {
      rules: "unacked-saturation: { warning: 90%, for: 30s }, depth-growth: off",
      fault: { publishPerSecond: 100 },
      rule: "unacked-saturation",
    },
    { rules: "depth: { critical: 500, for: 0s }, depth-growth: off", fault: { publishPerSecond: 100 }, rule: "depth" },
    { rules: "min-consumers: { warning: 2 }", fault: { consumers: 1, publishPerSecond: 0 }, rule: "min-consumers" },
    { rules: "queue-silent: { for: 1m }", fault: { publishPerSecond: 0 }, rule: "queue-silent" },
    { rules: "depth-growth: off", declare: { settings: { maxLength: 1900 } }, fault: { publishPerSecond: 100 }, rule: "near-limit" },
  ])("$rule fires and clears", ({ rules, fault, rule, declare }) => {
    const { watch, orders } = afterHealthyStart({ declare, config: `queues: [{ match: orders, team: checkout, rules: { ${rules} } }]` });
    orders.set(fault);
    watch.run(90);
    expect(watch.pages).toMatchObject([{ rule }]);
    expect(watch.open[0].alerts[0].team).toBe("checkout");
    orders.set({ ...STEADY, consumers: 6 });
    watch.run(180);
    expect(watch.open).toEqual([]);
  });

  test("a configured drain interval beats the learned one", () => {
    const { watch, orders } = afterHealthyStart({ config: "rules: { depth-growth: { drain_interval: 3m } }" });
    orders.set({ publishPerSecond: 120 });
    watch.run(240);
    expect(watch.pages).toHaveLength(1);
    expect(watch.pages[0].seconds - 600).toBeGreaterThanOrEqual(180);
  });

  test("queue-missing fires when a named queue is deleted, and clears when it is back", () => {
    const { watch, orders } = afterHealthyStart({ config: "queues: [{ match: orders, rules: { queue-missing: on } }]" });
    watch.broker.delete(orders);
    watch.run(60);
    expect(watch.pages).toMatchObject([{ rule: "queue-missing", queue: "orders", severity: "critical" }]);
    watch.broker.declare({ name: "orders" });
    watch.run(10);
    expect(watch.open).toEqual([]);
  });
});
