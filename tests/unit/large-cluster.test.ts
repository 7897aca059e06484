/** The poller and the engine together on clusters of every size, on a virtual clock. */
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { hotSet } from "@/lib/engine/hot-set";
import { HotSet } from "@/lib/rabbitmq/management/queues/hot-set";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { seenIn } from "@/tests/support/broker-polls";
import { policyOf } from "@/tests/support/config";
import { manyQueueNames } from "@/tests/support/many-queues";
import { simulatedApi, simulatedPoller } from "@/tests/support/simulated-api";
import { seededRandom } from "@/tests/support/traffic/random";

beforeEach(() => void vi.useFakeTimers({ now: Date.UTC(2026, 3, 1) }));
afterEach(() => void vi.useRealTimers());

const kindOf = (url: string) => {
  const resource = /^\/api\/(\w+)/.exec(url)![1]!;
  if (resource !== "queues") return resource;
  return url.includes("queues/") ? "one" : url.includes("disable_stats") ? "depths" : "statistics";
};

function largeCluster(quietQueues: number, config = "") {
  const random = seededRandom(7);
  const broker = new SimulatedBroker({ cluster: "test", startAt: Date.now(), random: () => random.between(0, 1) });
  const answer = simulatedApi(broker, quietQueues);
  const [state, inputs] = [newState("test"), { policy: policyOf(config), silences: [], acknowledgements: [] }];
  const model = {
    broker,
    state,
    asked: [] as string[],
    /** Gives a status to answer with, or waits. */
    intercept: (() => undefined) as (kind: string) => unknown,
    /** The queues are listed with no figures, as they are for some seconds after they are declared or their node starts. */
    lacksStatistics: false,
    hasChurn: false,
    fired: [] as { at: number; rule: string; name: string }[],
    open: [] as string[],
    timesAsked: (kind: string) => model.asked.filter((each) => each === kind).length,
    async run(seconds: number) {
      const snapshots = [];
      for (let passed = 0; passed < seconds; passed += 5) {
        broker.advance(5);
        const polling = poll("test", hotSet(state, inputs.policy));
        await vi.advanceTimersByTimeAsync(5000);
        snapshots.push(await polling);
        const alerts = step(state, await polling, inputs, Date.now()).incidents.flatMap((incident) => incident.alerts);
        for (const { firedAt: at, rule, subject } of alerts) if (at === Date.now()) model.fired.push({ at, rule, name: subject.name });
        model.open = alerts.filter(({ ended }) => !ended).map(({ subject }) => subject.name);
      }
      return snapshots;
    },
  };
  const poll = simulatedPoller(async (url) => {
    model.asked.push(kindOf(url));
    const status = await model.intercept(kindOf(url));
    if (typeof status === "number") return { status, body: "" };
    const reply = answer(url);
    if (model.hasChurn && kindOf(url) === "overview")
      return { ...reply, body: JSON.stringify({ ...JSON.parse(reply.body), churn_rates: { connection_created: Date.now() } }) };
    if (!model.lacksStatistics || kindOf(url) !== "statistics") return reply;
    return {
      ...reply,
      body: JSON.stringify(JSON.parse(reply.body), (key, value) => (/^(messages?_|consumers)/.test(key) ? undefined : value)),
    };
  });
  return model;
}

const WORKING = { publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 15 };
const timesListed = (snapshots, name: string) =>
  snapshots.filter(({ queues }) => seenIn(queues).rows.some((row) => row.name === name)).length;

describe("what the broker is asked", () => {
  test("a small one is listed whole at every poll", async () => {
    const { run, timesAsked } = largeCluster(150);
    await run(30);
    expect(["statistics", "depths", "one"].map(timesAsked)).toEqual([6, 0, 0]);
  });

  test("on a large one the busy queue is read at every poll, and the quiet ones by a sweep of depths", async () => {
    const { broker, run, timesAsked } = largeCluster(10_000);
    broker.declare({ name: "busy" }).set(WORKING);
    broker.declare({ name: "quiet" }).set({ consumers: 1 });
    await run(30);
    const snapshots = await run(120);
    expect(["busy", "quiet"].map((name) => timesListed(snapshots, name))).toEqual([24, 2]);
    expect(snapshots.filter(({ queues }) => seenIn(queues).complete)).toHaveLength(2);
    expect(["statistics", "consumers", "channels"].map(timesAsked)).toEqual([1, 2, 8]);
  });

  test("where many are busy, they are read by name at every other poll, and one with a backlog at each", async () => {
    const model = largeCluster(5000);
    for (let index = 0; index < 200; index++)
      model.broker.declare({ name: `shard-${index}` }).set({ ...WORKING, perConsumerPerSecond: 500 });
    model.broker.declare({ name: "behind" }).set({ ...WORKING, perConsumerPerSecond: 5 });
    await model.run(60);
    model.asked = [];
    const snapshots = await model.run(20);
    expect(["shard-150", "behind"].map((name) => timesListed(snapshots, name))).toEqual([2, 4]);
    expect(model.timesAsked("statistics")).toBe(0);
  });

  test("a poll at which they answer slowly puts the rest off to the next, and brings on no list", async () => {
    const model = largeCluster(10_000);
    for (let index = 0; index < 240; index++)
      model.broker.declare({ name: `shard-${index}` }).set({ ...WORKING, perConsumerPerSecond: 500 });
    await model.run(70);
    model.asked = [];
    model.intercept = (kind) => kind === "one" && new Promise((resolve) => setTimeout(resolve, 60));
    await model.run(10);
    model.intercept = () => undefined;
    const snapshots = await model.run(20);
    for (const name of ["shard-0", "shard-120", "shard-239"]) expect(timesListed(snapshots, name), name).toBeGreaterThan(0);
    expect(model.timesAsked("statistics")).toBe(0);
  });

  test("where most are busy, the list takes the place of those requests", async () => {
    const model = largeCluster(0);
    for (const name of manyQueueNames(1500)) model.broker.declare({ name }).set({ ...WORKING, perConsumerPerSecond: 500 });
    await model.run(30);
    model.asked = [];
    await model.run(20);
    expect(["statistics", "depths", "one"].map(model.timesAsked)).toEqual([2, 0, 0]);
  });

  test("consumers are listed again when some are replaced by as many", async () => {
    const model = largeCluster(2000);
    const queue = model.broker.declare({ name: "busy" }).set(WORKING);
    await model.run(65);
    model.asked = [];
    await model.run(20);
    expect(model.timesAsked("consumers")).toBe(0);
    queue.set({ consumers: 0 }).advance(0);
    queue.set({ consumers: 2 });
    await model.run(30);
    expect(model.timesAsked("consumers")).toBeGreaterThan(0);
  });

  test("connections that come and go are listed now and then, but a consumer's as soon as its channel shows", async () => {
    const model = largeCluster(50);
    const queue = model.broker.declare({ name: "busy" }).set(WORKING);
    model.hasChurn = true;
    await model.run(20);
    model.asked = [];
    await model.run(120);
    expect(model.timesAsked("connections")).toBe(6);
    for (const consumers of [3, 4, 5]) {
      queue.set({ consumers });
      const { connections } = (await model.run(10)).findLast((each) => each.connections.status === "seen");
      expect(seenIn(connections)).toHaveLength(50 + consumers);
    }
  });

  test("a queue that was busy is no longer read by name once the plugin gives its counts", () => {
    const [hot, queue] = [new HotSet(), largeCluster(0).broker.declare({ name: "busy" }).set(WORKING)];
    const before = queue.row();
    queue.advance(5);
    hot.observe("busy", queue.row(), before);
    expect([false, true].map((usesPlugin) => hot.all(usesPlugin).length)).toEqual([1, 0]);
  });

  test("quiet queues whose statistics come late are not taken to be busy", async () => {
    const model = largeCluster(1200);
    model.broker.declare({ name: "busy" }).set(WORKING);
    model.lacksStatistics = true;
    await model.run(5);
    model.lacksStatistics = false;
    await model.run(60);
    model.asked = [];
    expect(timesListed(await model.run(30), "busy")).toBe(6);
    expect(["statistics", "one"].map(model.timesAsked)).toEqual([0, 6]);
  });

  test("a broker that slows down is asked for less, and for as much again once it has recovered", async () => {
    const model = largeCluster(3000);
    for (const name of manyQueueNames(100, 2)) model.broker.declare({ name: `${name}.x` }).set(WORKING);
    const requestsIn = async (seconds: number) => ((model.asked = []), await model.run(seconds), model.asked.length);
    await model.run(30);
    const usual = await requestsIn(60);
    model.intercept = (kind) => !/overview|nodes/.test(kind) && new Promise((resolve) => setTimeout(resolve, kind === "one" ? 500 : 3000));
    await model.run(60);
    expect(await requestsIn(60)).toBeLessThan(usual / 2);
    model.intercept = () => undefined;
    await model.run(90);
    expect(await requestsIn(60)).toBeGreaterThan(usual * 0.8);
    expect(model.fired).toEqual([]);
  });
});

describe("a queue that had been quiet among 10,000", () => {
  test.each([
    ["gets more than its consumers can do", { publishPerSecond: 20, perConsumerPerSecond: 5 }, "depth-growth"],
    ["gets work while its consumer hangs", { publishPerSecond: 5, hung: 1 }, "stuck-consumer"],
    ["has most of its work rejected, so that no depth shows", { publishPerSecond: 20, rejectShare: 0.6 }, "message-loss"],
  ])("is caught within 90 s, and resolves, when it %s", async (_, load, rule) => {
    const model = largeCluster(10_000);
    const queue = model.broker.declare({ name: "sleeper" }).set({ consumers: 1 });
    await model.run(70);
    queue.set(load);
    await model.run(90);
    expect(model.fired[0]).toMatchObject({ rule, name: "sleeper" });
    queue.set({ rejectShare: 0, hung: 0, perConsumerPerSecond: 500 });
    await model.run(120);
    expect(model.open).toEqual([]);
  });

  test("pages nobody for a short burst, or a slow job, that came just before a sweep", async () => {
    const model = largeCluster(10_000, "rules: { oldest-age: { warning: 30s } }");
    const [burst, job] = [20, 0.06].map((perConsumerPerSecond, index) =>
      model.broker.declare({ name: `sleeper-${index}` }).set({ consumers: 1, perConsumerPerSecond }),
    );
    await model.run(60);
    burst!.set({ publishPerSecond: 40 });
    job!.publish(1);
    await model.run(20);
    burst!.set({ publishPerSecond: 0 });
    await model.run(60);
    expect(model.fired).toEqual([]);
  });
});

describe("on a large cluster", () => {
  test("channels that are read seldom do not make a working consumer look stuck", async () => {
    const model = largeCluster(15_000);
    model.broker.declare({ name: "busy" }).set({ ...WORKING, perConsumerPerSecond: 11 });
    await model.run(240);
    expect(model.timesAsked("channels")).toBe(10);
    expect(model.fired).toEqual([]);
  });

  test("a queue that must not go silent is not taken to be, although no depth and no channel shows its traffic", async () => {
    const model = largeCluster(2000, "queues: [{ match: pulse, rules: { queue-silent: { for: 2m } } }]");
    const queue = model.broker.declare({ name: "pulse" }).set({ publishPerSecond: 0.5, consumers: 1, perConsumerPerSecond: 1e6 });
    const snapshot = model.broker.snapshot.bind(model.broker);
    model.broker.snapshot = () => ({ ...snapshot(), channels: { status: "seen", value: [] } });
    await model.run(240);
    expect(model.fired).toEqual([]);
    queue.set({ publishPerSecond: 0 });
    await model.run(160);
    expect(model.fired).toMatchObject([{ rule: "queue-silent", name: "pulse" }]);
  });

  test("a first list that takes several polls is no fault", async () => {
    const model = largeCluster(10_000);
    model.intercept = (kind) => kind === "statistics" && new Promise((resolve) => setTimeout(resolve, 12_000));
    expect((await model.run(15)).map(({ queues }) => queues.status)).toEqual(["not-asked", "not-asked", "seen"]);
  });

  test("a new queue is found and a deleted one forgotten", async () => {
    const { broker, run, state } = largeCluster(2000);
    const known = () => Object.values(state.memory.queueStates.queues).filter(({ queue }) => queue.name.startsWith("own"));
    const old = broker.declare({ name: "own.old" }).set(WORKING);
    await run(20);
    broker.delete(old);
    broker.declare({ name: "own.new" }).set({ consumers: 3 });
    await run(45);
    expect(known().map(({ queue }) => queue)).toMatchObject([{ name: "own.new", consumers: 3 }]);
  });

  test.each([
    ["requests by name", "one", 404],
    ["sweeps of depths", "depths", 500],
    ["channels", "channels", 500],
  ])("a fault is still caught where %s fail", async (_, failing, status) => {
    const model = largeCluster(2000);
    model.intercept = (kind) => kind === failing && status;
    const queue = model.broker.declare({ name: "orders" }).set(WORKING);
    await model.run(90);
    queue.set({ rejectShare: 0.5 });
    await model.run(90);
    expect(model.fired.map(({ name }) => name)).toEqual(["orders"]);
  });

  test("blind-spot says so when no sweep succeeds", async () => {
    const model = largeCluster(2000);
    await model.run(20);
    model.intercept = (kind) => /depths|statistics/.test(kind) && 500;
    await model.run(240);
    expect(model.fired.map(({ rule }) => rule)).toEqual(["blind-spot"]);
  });
});
