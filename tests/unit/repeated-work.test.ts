/** Retries, leaks, countdowns and jobs that are cut off, beside the healthy habits that look like them. */
import { describe, expect, test } from "vitest";
import { QUEUE_FAULTS, STEADY, beginQueueFault, holdBack, reopenChannels } from "../support/faults";
import { timeline } from "../support/timeline";

const SEEDS = [1, 2, 3, 4, 5];
const faultOf = (rule: string) => QUEUE_FAULTS.find((fault) => fault.rule === rule)!;
const alertsOf = (watch) => watch.events.flatMap(({ incident }) => incident.alerts);
const rulesOf = (watch) => new Set(alertsOf(watch).map(({ rule }) => rule));
const adviceOf = (watch) =>
  alertsOf(watch)
    .map(({ diagnosis }) => diagnosis.nextStep)
    .join("\n");

function steady(seed: number, load = {}, declaration = {}) {
  const watch = timeline({ seed });
  watch.keepViews = false;
  return { watch, orders: watch.broker.declare({ name: "orders", ...declaration }).set({ ...STEADY, ...load }) };
}

function distortWith(watch, change: (snapshot) => unknown) {
  watch.distort = (snapshot) => (change(snapshot), snapshot);
}

const asCelery = ({ consumers: { value } }) => value.push({ ...value[0], queue: "celery@web-1.celery.pidbox", channel: null });

describe.for(SEEDS)("seed %i", (seed) => {
  test("messages that consumers publish again are failures, and nobody is told to scale", () => {
    const { watch } = beginQueueFault(faultOf("retry-rate"), { seed });
    watch.run(600);
    expect(watch.pages).toMatchObject([{ rule: "retry-rate", cause: "retries-rose" }]);
    expect(watch.open).toMatchObject([{ severity: "critical" }]);
    expect(adviceOf(watch)).not.toMatch(/would clear it|; add consumers/);
  });

  test("the same rise is traffic where the consumers always publish one message for each that they take", () => {
    const { watch, orders } = steady(seed);
    distortWith(watch, ({ channels }) => channels.value.forEach((channel) => (channel.publish = channel.ack)));
    watch.run(300);
    orders.set({ publishPerSecond: 140 });
    watch.run(300);
    expect(watch.pages).toMatchObject([{ rule: "depth-growth", diagnosis: { nextStep: expect.stringContaining("would clear it") } }]);
    expect(rulesOf(watch)).not.toContain("retry-rate");
  });

  test("consumers that begin to publish elsewhere, with no more arriving, are not retrying", () => {
    const { watch } = beginQueueFault({ ...faultOf("retry-rate"), load: {} }, { seed });
    watch.run(600);
    expect(watch.pages).toEqual([]);
  });

  test("a backlog behind consumers that reject far more than usual brings no advice to scale", () => {
    const fault = { rule: "", name: "", declare: { deadLetterTo: "orders.dead" }, load: { rejectShare: 0.6, publishPerSecond: 160 } };
    const { watch } = beginQueueFault(fault, { seed });
    watch.run(300);
    expect(rulesOf(watch)).toContain("depth-growth");
    expect(adviceOf(watch)).toContain("Do not add consumers");
    expect(adviceOf(watch)).not.toMatch(/would clear it|; add consumers/);
  });

  test("a leak of 3 messages a minute is found, and says when the prefetch is full", () => {
    const { watch } = steady(seed, { publishPerSecond: 1, consumers: 1, perConsumerPerSecond: 200, prefetch: 50 });
    watch.run(300);
    distortWith(watch, (snapshot) => holdBack(snapshot, Math.floor((watch.seconds - 300) / 20)));
    watch.run(420);
    expect(watch.pages).toMatchObject([
      { rule: "unacked-leak", severity: "warning", diagnosis: { timeLeft: expect.stringContaining("fill its prefetch") } },
    ]);
  });

  test("slow consumers with unlimited prefetch are not leaking", () => {
    const { watch, orders } = steady(seed, { publishPerSecond: 2, consumers: 1, perConsumerPerSecond: 20, prefetch: 0 });
    watch.run(300);
    orders.set({ perConsumerPerSecond: 1.5 });
    watch.run(900);
    expect(rulesOf(watch)).not.toContain("unacked-leak");
  });

  test("countdown tasks that come and go never near the consumer timeout, although some are always held", () => {
    const { watch } = steady(seed, { publishPerSecond: 1, consumers: 1, perConsumerPerSecond: 200, prefetch: 0 });
    let due: number[] = [];
    distortWith(watch, (snapshot) => {
      if (watch.random.between(0, 1) < 0.25) due.push(watch.seconds + 240);
      due = due.filter((at) => at > watch.seconds);
      holdBack(snapshot, due.length);
      asCelery(snapshot);
    });
    watch.run(2 * 3600);
    expect(watch.pages).toEqual([]);
  });
});

test("a countdown task warns minutes before the consumer timeout that the broker lists with the consumer", () => {
  const { watch } = steady(1, { publishPerSecond: 1, consumers: 1, perConsumerPerSecond: 200, prefetch: 0 });
  watch.run(60);
  distortWith(watch, (snapshot) => {
    holdBack(snapshot, 1);
    snapshot.consumers.value[0].timeoutSeconds = 3600;
    asCelery(snapshot);
  });
  watch.run(3300);
  expect(watch.pages).toMatchObject([{ rule: "consumer-timeout", diagnosis: { timeLeft: expect.stringContaining("15 min") } }]);
});

test("a job that is cut off for ever is one incident, which resolves once the job is done with", () => {
  const run = beginQueueFault(faultOf("job-cut-off"));
  run.watch.run(900);
  expect(run.watch.pages).toHaveLength(1);
  expect(run.watch.open).toMatchObject([{ severity: "critical" }]);
  expect(run.watch.open[0]!.alerts[0].diagnosis.cause).toBe("job-keeps-restarting");
  run.orders.set({ hung: 0, perConsumerPerSecond: 500 });
  run.watch.run(300);
  expect(run.watch.open).toEqual([]);
});

test("a job that is cut off is not taken for done while the next channel's statistics are late", () => {
  const { watch } = beginQueueFault(faultOf("job-cut-off"));
  watch.run(240);
  const cutOff = watch.distort;
  watch.distort = (snapshot) => {
    const distorted = cutOff(snapshot);
    distorted.channels.value = [];
    return distorted;
  };
  const before = watch.events.length;
  watch.run(55);
  expect(watch.open[0]!.alerts[0]).toMatchObject({ rule: "job-cut-off", diagnosis: { cause: "job-keeps-restarting" } });
  expect(watch.events.slice(before).flatMap(({ incident }) => incident.alerts.filter(({ recovering }) => recovering))).toEqual([]);
});

test.for([45, 55, 60, 65, 70])("on a quiet queue, a job that is cut off after %i s each time is one incident", (heldSeconds) => {
  for (let seed = 1; seed <= 12; seed++) {
    const { watch, orders } = steady(seed, { publishPerSecond: 0.3, consumers: 1, prefetch: 1, perConsumerPerSecond: 1 });
    let attempt = 0;
    distortWith(watch, (snapshot) => reopenChannels(snapshot, attempt));
    watch.run(200);
    for (; attempt < 4; attempt++) {
      orders.set({ consumers: 1, hung: 1 });
      watch.run(heldSeconds);
      orders.set({ consumers: 0, hung: 0 });
      watch.run(85 - heldSeconds);
    }
    expect(watch.pages, `seed ${seed}`).toHaveLength(1);
    orders.set({ consumers: 1 });
    watch.run(600);
    expect(watch.open, `seed ${seed}`).toEqual([]);
  }
});

test("on 4.3 a consumer that is cancelled for its timeout, and stays listed, is not said to have left", () => {
  const { watch, orders } = steady(1, { consumers: 1, prefetch: 1 }, { type: "quorum", settings: { consumerTimeoutSeconds: 50 } });
  let isCancelled = false;
  distortWith(watch, (snapshot) => {
    watch.state.memory.queueStates.brokerVersion = "4.3.6";
    const [row] = snapshot.queues.value.rows;
    if (isCancelled) Object.assign(row, { ready: row.ready + row.unacked, unacked: 0, consumers: 0 });
  });
  orders.set({ publishPerSecond: 0.5 });
  watch.run(300);
  orders.set({ hung: 1 });
  watch.run(55);
  isCancelled = true;
  watch.run(300);
  expect(watch.pages).toHaveLength(1);
  expect(watch.open).toMatchObject([{ severity: "critical" }]);
  expect(new Set(watch.open[0]!.alerts.filter(({ ended }) => !ended).map(({ diagnosis }) => diagnosis.cause))).toEqual(
    new Set(["consumer-timeout"]),
  );
  expect(adviceOf(watch)).toContain("the broker cancelled its consumer");
});

test.for(SEEDS)("consumers that are slightly too slow, and fill a large prefetch, leak nothing (%i)", (seed) => {
  const { watch, orders } = steady(seed, { publishPerSecond: 10, consumers: 7, perConsumerPerSecond: 2, prefetch: 100 });
  for (const [publishPerSecond, seconds] of [
    [10, 3600],
    [15.5, 700],
    [13.5, 900],
  ]) {
    orders.set({ publishPerSecond });
    watch.run(seconds);
  }
  expect(rulesOf(watch)).not.toContain("unacked-leak");
});

test("a rolling deploy that ends one long job after another cuts no job off", () => {
  const { watch, orders } = steady(1, { publishPerSecond: 0.02, consumers: 4, perConsumerPerSecond: 1 / 150, prefetch: 1 });
  watch.run(4 * 3600);
  for (let replaced = 0; replaced < 8; replaced++)
    for (const consumers of [3, 4]) {
      orders.set({ consumers });
      watch.run(15);
    }
  watch.run(600);
  expect(rulesOf(watch)).not.toContain("job-cut-off");
});

describe("a Celery worker that shares an address with its senders", () => {
  /** Each task is held for its countdown and then finished. `countdowns` gives those of the tasks that are sent in one poll. */
  function celeryTasks(seed: number, countdowns: (watch, finished: number) => number[]) {
    const { watch } = steady(seed, { publishPerSecond: 1, consumers: 1, perConsumerPerSecond: 200, prefetch: 0 });
    let [due, sent, acks]: [number[], number, number] = [[], 0, 0];
    distortWith(watch, (snapshot) => {
      const [[{ counters }], [channel]] = [snapshot.queues.value.rows, snapshot.channels.value];
      due = due.filter((at) => at > watch.seconds);
      const finished = counters.ack + sent - due.length - acks;
      acks += finished;
      const added = countdowns(watch, finished);
      due.push(...added.map((seconds) => watch.seconds + seconds));
      sent += added.length;
      for (const counter of ["publish", "deliver", "ack"]) counters[counter] += sent;
      for (const counter of ["deliver", "ack"]) channel[counter] += sent;
      channel.publish = counters.publish;
      holdBack(snapshot, due.length);
      asCelery(snapshot);
    });
    watch.run(900);
    return watch;
  }

  test.for(Array.from({ length: 30 }, (_, seed) => seed))("is not retrying when a campaign of countdowns has been sent (%i)", (seed) => {
    const perPoll = [10, 20, 40, 100, 400][seed % 5];
    const watch = celeryTasks(seed, ({ seconds, random }) =>
      Array.from({ length: seconds > 300 && seconds <= 315 ? perPoll : 0 }, () => random.between(60 + 10 * seed, 200 + 20 * seed)),
    );
    expect(watch.pages).toEqual([]);
  });

  test.for(SEEDS)("is retrying when each task that it finishes comes again (%i)", (seed) => {
    const watch = celeryTasks(seed, ({ seconds }, finished) => Array(seconds > 300 ? finished : 0).fill(180));
    expect(watch.pages).toMatchObject([{ rule: "retry-rate", severity: "warning" }]);
    expect(watch.pages[0].seconds).toBeLessThan(300 + 180);
  });
});
