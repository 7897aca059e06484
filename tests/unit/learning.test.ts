/** What a queue's past does, and does not do, to how its faults are caught. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { baselineWords } from "@/lib/engine/views/baseline-view";
import { FAULTS, STEADY } from "../support/steady-queue";
import { summarise, timeline } from "../support/timeline";

const MINUTE = 60;
const HOUR = 3600;
const DAY = 24 * HOUR;

/** One queue, `orders`, after ten healthy minutes. Healthy time passes at a poll a minute, to keep the tests short. */
function orders({ load = {}, declare = {}, config = "", seed = 1 } = {}) {
  const watch = timeline({ config, seed });
  watch.keepViews = false;
  const usual = { ...STEADY, ...load };
  const queue = watch.broker.declare({ name: "orders", deadLetterTo: "dead", ...declare }).set(usual);
  watch.broker.declare({ name: "dead" });
  watch.run(10 * MINUTE);
  let position = 0;
  const world = {
    watch,
    queue,
    pass(seconds: number) {
      watch.run(seconds - 5 * MINUTE, undefined, MINUTE);
      watch.run(5 * MINUTE);
    },
    /** Gives how long the first page took, or null with none. The fault is then mended, and its backlog worked off. */
    suffer(fault: object, seconds: number) {
      const [began, before] = [watch.seconds, watch.pages.length];
      queue.set(fault);
      watch.run(seconds);
      const page = watch.pages[before];
      queue.set(usual);
      const isWell = () => queue.depth <= 100 && watch.open.length === 0;
      for (let minutes = 0; minutes < 180 && !isWell(); minutes++) watch.run(MINUTE, undefined, queue.depth > 5000 ? 30 : 5);
      expect(watch.open).toEqual([]);
      return page ? page.seconds - began : null;
    },
    tell(kind: "expected" | "reset") {
      const subject = { kind: "queue", vhost: "/", name: "orders" };
      watch.distort = (snapshot) => ({ ...snapshot, feedback: [{ position: ++position, kind, at: snapshot.at, subject }] });
      watch.run(5);
      watch.distort = (snapshot) => snapshot;
    },
  };
  return world;
}

const anyFault = fc.constantFrom(...(Object.keys(FAULTS) as (keyof typeof FAULTS)[]));

test("after any one or two past incidents, a fault takes at most twice as long to catch as with none", () => {
  const past = fc.array(fc.record({ kind: anyFault, minutes: fc.integer({ min: 2, max: 30 }) }), { minLength: 1, maxLength: 2 });
  fc.assert(
    fc.property(past, anyFault, fc.constantFrom(10 * MINUTE, 2 * HOUR), fc.nat(1000), (incidents, kind, apart, seed) => {
      const [scarred, fresh] = [orders({ seed }), orders({ seed })];
      for (const incident of incidents) {
        expect(scarred.suffer(FAULTS[incident.kind], incident.minutes * MINUTE)).not.toBeNull();
        scarred.pass(apart);
      }
      fresh.pass(scarred.watch.seconds - fresh.watch.seconds);
      const [after, without] = [scarred, fresh].map((world) => world.suffer(FAULTS[kind], 5 * MINUTE) ?? Infinity);
      expect(without).toBeLessThan(Infinity);
      expect(after).toBeLessThanOrEqual(2 * without!);
    }),
    { seed: 1, numRuns: 25, endOnFailure: true },
  );
});

describe("with a day of history", () => {
  function mature(setUp = {}) {
    const world = orders(setUp);
    world.pass(DAY + HOUR);
    return world;
  }

  test("a spike is quiet until work waits longer than usual, and excuses no slowdown and no hang", () => {
    const world = mature();
    expect(world.suffer({ publishPerSecond: 100 }, 2 * MINUTE)).toBeNull();
    for (const overload of [1, 2]) expect(world.suffer({ publishPerSecond: 100 }, 30 * MINUTE), `overload ${overload}`).toBeLessThan(600);
    expect(world.suffer(FAULTS["a fourfold slowdown"], 2 * MINUTE)).toBeLessThanOrEqual(30);
    expect(world.watch.pages.at(-1).cause).toBe("consumers-slowed");
    expect(world.suffer(FAULTS["one hangs"], 280)).toBeLessThanOrEqual(30);
    expect(world.suffer(FAULTS["all hang"], 2 * MINUTE)).toBeLessThanOrEqual(30);
  });

  test("fewer consumers than ever are a loss where their number is steady, and not where a scaler varies it", () => {
    const [steady, scaled] = [mature(), mature()];
    for (const consumers of [9, 3]) {
      scaled.queue.set({ consumers });
      scaled.pass(2 * HOUR);
    }
    expect(steady.suffer({ consumers: 1 }, 2 * MINUTE)).toBeLessThanOrEqual(90);
    expect(scaled.suffer({ consumers: 1 }, 2 * MINUTE)).toBeNull();
  });

  test("a spike alerts at once where a limit is in sight", () => {
    expect(mature({ declare: { settings: { maxLength: 20_000 } } }).suffer({ publishPerSecond: 100 }, 2 * MINUTE)).toBeLessThanOrEqual(60);
  });
});

test("a weekly batch is quiet once it has recurred, at its own hour alone", () => {
  const world = orders();
  const batch = (at: number) => {
    // The days between are skipped, as if Thump had been off.
    world.watch.broker.now += (at - world.watch.seconds - 2 * HOUR) * 1000;
    world.pass(2 * HOUR);
    return world.suffer({ publishPerSecond: 100 }, 10 * MINUTE) !== null;
  };
  expect([1, 8, 15, 22, 22.5].map((day) => batch(day * DAY))).toEqual([true, true, true, false, true]);
});

describe("an incident turns critical", () => {
  const escalations = (watch) => watch.events.filter(({ kind }) => kind === "escalated").map(summarise);

  test("once the oldest message is 30 min old and the backlog is not shrinking", () => {
    const { watch, queue } = orders();
    queue.set({ publishPerSecond: 50, perConsumerPerSecond: 4 / 3 });
    watch.run(40 * MINUTE);
    expect(watch.pages).toMatchObject([{ severity: "warning" }]);
    expect((escalations(watch)[0].seconds - 10 * MINUTE) / MINUTE).toBeCloseTo(30 / (1 - 4 / 50), 0);
  });

  test.for([
    { name: "not while its backlog is clearing", config: "", mendAfter: 25 },
    { name: "not before a configured deadline", config: "rules: { oldest-age: { critical: 3h } }", mendAfter: 60 },
  ])("$name", ({ config, mendAfter }) => {
    const { watch, queue } = orders({ config });
    watch.keepViews = true;
    queue.set({ publishPerSecond: 200 });
    watch.run(mendAfter * MINUTE);
    queue.set(STEADY);
    watch.run(30 * MINUTE);
    expect(watch.views.get("orders").oldestAge.seconds).toBeGreaterThan(35 * MINUTE);
    expect(watch.open).toMatchObject([{ severity: "warning" }]);
  });

  test("when the only consumer of a quiet queue has died, which is no scaling to zero", () => {
    for (const seed of [1, 2, 3]) {
      const { watch, queue, pass } = orders({ seed, load: { publishPerSecond: 1 / 600, consumers: 1 } });
      pass(12 * HOUR);
      queue.set({ consumers: 0 });
      while (queue.depth === 0) watch.run(5);
      watch.run(200);
      expect(watch.pages).toMatchObject([{ cause: "consumers-left", severity: "warning" }]);
      expect(watch.open).toMatchObject([{ severity: "critical" }]);
    }
  });

  test("when every queue has been hidden for 2 min", () => {
    const { watch } = orders();
    const problem = { kind: "denied", message: "The broker refuses to list its queues.", fix: "Grant the permission." };
    watch.distort = (snapshot) => ({ ...snapshot, queues: { status: "failed", at: snapshot.at, problem } });
    watch.run(110);
    expect(watch.open).toMatchObject([{ severity: "warning", alerts: [{ rule: "blind-spot" }] }]);
    watch.run(20);
    expect(watch.open).toMatchObject([{ severity: "critical" }]);
  });
});

test("a slow deploy warns once, and the next is usual", () => {
  const world = orders();
  expect([1, 2].map(() => world.suffer({ consumers: 0 }, 80) !== null)).toEqual([true, false]);
  expect(world.watch.pages).toMatchObject([{ severity: "warning" }]);
});

test("a service's slow deploy is learned on a queue that had nothing waiting during it", () => {
  const world = orders({ load: { publishPerSecond: 0.02 } });
  world.pass(2 * HOUR);
  expect(world.suffer({ consumers: 0, publishPerSecond: 0 }, 85)).toBeNull();
  world.pass(HOUR);
  expect(world.suffer({ consumers: 0, publishPerSecond: 1 }, 85)).toBeNull();
  world.pass(HOUR);
  expect(world.suffer({ consumers: 0, publishPerSecond: 1 }, 5 * MINUTE)).toBeLessThanOrEqual(135);
});

test("a temporary queue that grows without end warns", () => {
  const watch = timeline();
  watch.broker.declare({ name: "amq.gen-replies", settings: { exclusive: true } }).set({ publishPerSecond: 5 });
  watch.run(HOUR);
  expect(watch.open).toMatchObject([{ severity: "warning", alerts: [{ rule: "depth-growth" }] }]);
  expect(watch.pages[0].seconds).toBeLessThan(10 * MINUTE);
});

test.for([1, 10])("one 3-minute job on a quiet queue with a prefetch of %i is no stuck consumer", (prefetch) => {
  const { watch, queue } = orders({ load: { publishPerSecond: 0, consumers: 1, prefetch } });
  watch.run(HOUR, (seconds) => seconds % 240 === 0 && queue.publish(1));
  queue.set({ hung: 1 }).publish(1);
  watch.run(3 * MINUTE);
  queue.set({ hung: 0 });
  watch.run(MINUTE);
  expect(watch.events).toEqual([]);
});

test("a dead-letter alert at 20% ends once its threshold is raised to 30%", () => {
  const { watch, queue } = orders();
  queue.set({ rejectShare: 0.2 });
  watch.run(2 * MINUTE);
  expect(watch.open).toHaveLength(1);
  watch.policy = timeline({ config: "rules: { dead-letter-rate: { warning: 30% } }" }).policy;
  watch.run(MINUTE);
  expect(watch.open).toEqual([]);
});

describe("an incident that is ended as expected", () => {
  test.for(["an overload", "half fail", "one hangs", "all leave", "a fourfold slowdown"] as const)(
    "stays ended while %s goes on, and is quiet the next time",
    (kind) => {
      const world = orders();
      world.queue.set(FAULTS[kind]);
      world.watch.run(3 * MINUTE);
      world.tell("expected");
      expect(world.watch.events.at(-1)).toMatchObject({ kind: "ended", incident: { ended: { how: "expected" } } });
      expect([world.suffer(FAULTS[kind], 7 * MINUTE), world.suffer(FAULTS[kind], 10 * MINUTE)]).toEqual([null, null]);
    },
  );

  test("excuses no other kind of fault, and nothing without end", () => {
    const world = orders();
    world.queue.set(FAULTS["an overload"]);
    world.watch.run(3 * MINUTE);
    world.tell("expected");
    world.watch.run(5 * HOUR, undefined, 30);
    expect(world.watch.open).toMatchObject([{ severity: "critical" }]);
    world.queue.purge();
    world.suffer({}, 5 * MINUTE);
    expect(world.suffer(FAULTS["all hang"], 2 * MINUTE)).toBeLessThanOrEqual(30);
  });

  test("shows among the baselines, until they are reset", () => {
    const world = orders();
    world.watch.keepViews = true;
    const shown = () => world.watch.views.get("orders").baselines.map(baselineWords);
    world.queue.set({ rejectShare: 0.25 });
    world.watch.run(3 * MINUTE);
    world.tell("expected");
    const rejected = {
      label: "Rejected",
      usual: expect.stringMatching(/^2\d%$/),
      ceiling: "90%",
      from: expect.stringContaining("expected"),
    };
    expect(shown()).toContainEqual(expect.objectContaining(rejected));
    world.suffer({}, 2 * MINUTE);
    world.tell("reset");
    expect(shown().map(({ label }) => label)).not.toContain("Rejected");
    world.pass(10 * MINUTE);
    expect(world.suffer({ rejectShare: 0.25 }, 3 * MINUTE)).not.toBeNull();
  });
});
