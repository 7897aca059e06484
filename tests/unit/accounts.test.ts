import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { keepAccounts, newAccounts } from "@/lib/signals/accounts";
import { flowBetween } from "@/lib/signals/flow";
import { ageByFlow, logArrivals, newArrivalLog } from "@/lib/signals/oldest-age";
import { append } from "@/lib/signals/window";
import { timeline } from "../support/timeline";
import { withTrailingStatistics } from "../support/trailing-statistics";

const NOW = Date.UTC(2027, 0, 4);
const NO_COUNTERS = {
  publish: null,
  deliver: null,
  deliverNoAck: null,
  get: null,
  getNoAck: null,
  getEmpty: null,
  ack: null,
  redeliver: null,
};
const PLAIN = {
  ...{ staleSeconds: 20, isAtRest: true, consumers: "counted", limit: null, overflow: null, deliveryLimit: null, returnsGoFirst: true },
  ...{ takesDeadLetters: false, unclaimedDeadLetters: 0, unaccountedDeadLetters: 0 },
} as const;

/** One queue's window, accounts and arrival log, with no engine around them. */
function books(known = {}) {
  const [window, accounts, log] = [{ samples: [], counters: null }, newAccounts(), newArrivalLog()];
  function poll(at: number, ready: number, unacked: number, counters: object) {
    append(window, at, { ready, unacked, delayed: 0 }, { ...NO_COUNTERS, ...counters }, false);
    keepAccounts(accounts, window.samples, { ...PLAIN, ...known });
    logArrivals(log, window.samples, accounts.likelyArrived, 0);
  }
  return { window, log, poll, age: () => ageByFlow(log, window.samples) };
}

test("no flow is negative, whatever the broker's counters do", () => {
  const count = fc.option(fc.nat(10_000));
  const some = fc.record({ publish: count, deliver: count, ack: count, redeliver: count, get: count });
  fc.assert(
    fc.property(fc.array(fc.record({ ready: fc.nat(10_000), unacked: fc.nat(500), some }), { minLength: 1, maxLength: 8 }), (readings) => {
      const { window, poll } = books();
      readings.forEach(({ ready, unacked, some }, index) => poll(NOW + index * 5000, ready, unacked, some));
      const { gained, ...amounts } = flowBetween(window.samples[0], window.samples.at(-1));
      expect(Object.values(amounts).filter((amount) => !(amount >= 0))).toEqual([]);
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe("the oldest age", () => {
  const polls = fc.array(fc.record({ seconds: fc.integer({ min: 1, max: 20 }), arrive: fc.nat(60), leave: fc.nat(50) }), {
    minLength: 1,
    maxLength: 80,
  });

  test.for([false, true])("holds the truth in its range on any first-in-first-out queue (arrivals uncounted: %s)", (uncounted) => {
    fc.assert(
      fc.property(polls, (steps) => {
        const { poll, age } = books({ takesDeadLetters: uncounted });
        const waiting = [];
        let [now, publish, ack] = [NOW, 0, 0];
        poll(now, 0, 0, {});
        for (const { seconds, arrive, leave } of steps) {
          for (let index = 0; index < arrive; index++) waiting.push(now + ((index + 0.5) / arrive) * seconds * 1000);
          now += seconds * 1000;
          publish += arrive;
          ack += waiting.splice(0, leave).length;
          poll(now, waiting.length, 0, { publish: uncounted ? null : publish, ack, deliver: ack });
          const { seconds: estimate, low, high } = age();
          const truth = (now - (waiting[0] ?? now)) / 1000;
          expect(truth).toBeGreaterThanOrEqual(low);
          expect(truth).toBeLessThanOrEqual(high);
          expect([low, estimate, high].toSorted((a, b) => a - b)).toEqual([low, estimate, high]);
        }
      }),
      { seed: 1, numRuns: 60 },
    );
  });

  test("of a backlog two days deep needs a bounded log and stays within 1%", () => {
    const { log, poll, age } = books();
    for (let nth = 0; nth <= 34_560; nth++) poll(NOW + nth * 5000, nth * 10, 0, { publish: nth * 20, ack: nth * 10, deliver: nth * 10 });
    expect(log.points.length).toBeLessThanOrEqual(720);
    expect(age().seconds / 86_400).toBeCloseTo(1, 2);
  });
});

describe("with statistics that trail at random", () => {
  const phase = fc.record({
    seconds: fc.constantFrom(15, 40, 90),
    publishPerSecond: fc.constantFrom(0, 0.2, 3, 20, 150),
    consumers: fc.constantFrom(0, 1, 3, 3),
    hung: fc.constantFrom(0, 0, 0, 1, 3),
    perConsumerPerSecond: fc.constantFrom(0.5, 5, 100),
    burst: fc.constantFrom(0, 0, 0, 40, 2000),
    rejectShare: fc.constantFrom(0, 0.02, 0.3, 1),
  });
  const runs = fc.record({ seed: fc.nat(), prefetch: fc.constantFrom(1, 20, 0), phases: fc.array(phase, { minLength: 2, maxLength: 6 }) });
  const runOf = (seed, prefetch, ...phases) => [
    {
      seed,
      prefetch,
      phases: phases.map(([seconds, publishPerSecond, consumers, perConsumerPerSecond, burst = 0, hung = 0, rejectShare = 0]) => ({
        ...{ seconds, publishPerSecond, consumers, perConsumerPerSecond, burst, hung, rejectShare },
      })),
    },
  ];
  /** Chance finds each of these about once in a thousand runs. */
  const examples = [
    // The last refusals are counted after depth has left the limit, and with consumers' counters ahead of it.
    runOf(13, 1, [90, 3, 0, 0.5], [15, 0.2, 0, 0.5], [15, 0, 3, 5], [15, 3, 0, 0.5], [30, 0, 0, 0.5]),
    runOf(10, 1, [90, 3, 0, 0.5], [15, 0, 3, 5, 40], [30, 0, 0, 0.5]),
    // Consumers empty a full queue as its last drops are booked, which is no purge.
    runOf(495030692, 0, [15, 0, 3, 0.5, 2000], [15, 3, 0, 0.5], [15, 0, 1, 0.5], [15, 0, 0, 0.5]),
    runOf(135056015, 1, [90, 3, 0, 0.5, 0, 1], [40, 0, 3, 5, 40], [40, 0.2, 3, 5, 2000]),
    // A first consumer comes while messages expire.
    runOf(1544768697, 1, [90, 3, 0, 0.5], [15, 0, 1, 0.5], [30, 0, 0, 0.5]),
    // Dead letters arrive minutes before their source can book them.
    runOf(
      2023742440,
      0,
      [90, 20, 0, 100],
      [90, 150, 1, 0.5, 40, 3],
      [15, 0.2, 0, 5, 0, 1],
      [40, 0, 3, 100],
      [90, 20, 1, 0.5, 0, 3],
      [90, 20, 3, 0.5, 40, 3],
    ),
    // A refusal is booked late, while what consumers hold is in doubt.
    runOf(1874787263, 0, [15, 0.2, 0, 0.5], [15, 150, 3, 0.5, 0, 1], [15, 0.2, 0, 0.5], [15, 0, 1, 0.5]),
    // Traffic hides what a limit took for over a minute.
    runOf(352716350, 20, [40, 0.2, 3, 100], [40, 20, 1, 100, 40], [40, 20, 3, 5], [40, 0.2, 1, 5], [15, 20, 3, 5]),
    // Consumers leave with the last of their rejects unproven.
    runOf(
      24,
      1,
      [40, 0.2, 0, 0.5, 2000],
      [15, 20, 3, 0.5, 0, 0, 0.3],
      [40, 0.2, 1, 100, 2000, 0, 0.3],
      [40, 0, 0, 0.5, 2000, 3],
      [15, 20, 1, 5, 0, 1],
    ),
  ];
  const RUNS = { seed: Number(process.env.SEED ?? 1), numRuns: Number(process.env.RUNS ?? 40) + examples.length, examples };

  /** Plays the phases, and then lets the queue drain and go quiet. `each` sees every view. */
  function play({ seed, prefetch, phases }, declaration, change: object, each?: (view) => void) {
    const watch = timeline({ seed });
    const orders = watch.broker.declare({ name: "orders", ...declaration }).set({ prefetch });
    const dead = watch.broker.declare({ name: "dead" });
    withTrailingStatistics(watch, [orders, dead]);
    const check = () => each?.(watch.views.get("orders"));
    watch.run(20);
    for (const { seconds, burst, ...load } of phases) {
      orders.set({ ...load, ...change }).publish(burst);
      watch.run(seconds, check);
    }
    orders.set({ publishPerSecond: 0, consumers: 3, hung: 0, perConsumerPerSecond: 2000, rejectShare: 0 });
    watch.run(90, check);
    const { offered, acked, deadLettered, refused, purged, uncounted, retried, ...dropped } = watch.views.get("orders").totals;
    const lost = Object.values<number>(dropped).reduce((sum, some) => sum + some);
    return { truth: orders.truth, shown: { came: offered - refused, acked, deadLettered, lost, refused, purged } };
  }

  test.for([
    ["with a dead-letter route", { deadLetterTo: "dead" }],
    ["with none", {}],
  ])("nothing is invented where every message is acked, %s", ([, declaration]) => {
    fc.assert(
      fc.property(runs, (run) => {
        const { shown, truth } = play(run, declaration, { rejectShare: 0 }, ({ deadLettersPerSecond, lostPerSecond }) =>
          expect([deadLettersPerSecond ?? 0, lostPerSecond ?? 0]).toEqual([0, 0]),
        );
        expect(shown).toEqual(truth);
      }),
      RUNS,
    );
  });

  test.for([
    ["rejects are dead-lettered", { deadLetterTo: "dead" }, {}],
    ["rejects are lost", {}, {}],
    ["dead letters go to a queue that is not there", { deadLetterTo: "missing" }, {}],
    ["the head is dropped", { settings: { maxLength: 200 } }, { rejectShare: 0 }],
    ["messages expire and are dead-lettered", { deadLetterTo: "dead", settings: { ttlSeconds: 20 } }, { rejectShare: 0 }],
    ["publishes are refused", { settings: { maxLength: 200, overflow: "reject-publish" } }, { rejectShare: 0 }],
  ])("the accounts balance, and have nothing that did not happen, where %s", ([, declaration, change]) => {
    fc.assert(
      fc.property(runs, (run) => {
        const { shown, truth } = play(run, declaration, change);
        // Publishes and deliveries can be a round apart, so each end of a loss is in doubt by that much traffic.
        const tolerance = 10 + 5 * Math.max(...run.phases.map(({ publishPerSecond }) => publishPerSecond)) + 0.02 * truth.came;
        expect(Math.abs(shown.came - shown.acked - shown.deadLettered - shown.lost - shown.purged)).toBeLessThanOrEqual(tolerance);
        for (const [way, messages] of Object.entries<number>(truth))
          expect(Math.abs(shown[way] - messages), `${way} in ${JSON.stringify({ shown, truth })}`).toBeLessThanOrEqual(
            messages === 0 ? 0 : tolerance,
          );
      }),
      RUNS,
    );
  });

  /** As on a large cluster: a queue is read at every poll while messages wait in it, and otherwise at about every other. */
  function readUnevenly(seed: number, settings = {}) {
    const watch = timeline({ seed });
    const orders = watch.broker.declare({ name: "orders", deadLetterTo: "dead", settings });
    const dead = watch.broker.declare({ name: "dead" });
    withTrailingStatistics(watch, [orders, dead]);
    const trail = watch.distort;
    const isDue = ({ name }) => watch.seconds % 10 === 5 || watch.views.get(name)?.ready || watch.random.chance(0.15);
    watch.distort = (snapshot) => {
      const { queues, ...rest } = trail(snapshot);
      const rows = queues.value.rows.filter((row) => watch.seconds === 5 || (isDue(row) && watch.random.chance(0.95)));
      return { ...rest, queues: { ...queues, value: { complete: rows.length === 2, rows } } };
    };
    return { watch, orders, dead };
  }

  test("a purge is no loss where queues are read unevenly", () => {
    for (let seed = 1; seed <= 60; seed++) {
      const { watch, orders, dead } = readUnevenly(seed);
      orders.set({ publishPerSecond: 25, consumers: 2, perConsumerPerSecond: 25, prefetch: 20, rejectShare: 0.01 });
      watch.run(150 + 5 * (seed % 8));
      dead.purge();
      watch.run(60);
      const { purged, unexplained } = watch.views.get("dead").totals;
      expect([purged > 0, unexplained], `seed ${seed}`).toEqual([true, 0]);
    }
  });

  test("nor is tenfold traffic through a delay queue whose target is read less often than it", () => {
    for (let seed = 1; seed <= 200; seed++) {
      const { watch, orders, dead } = readUnevenly(seed, { ttlSeconds: [30, 45, 60][seed % 3] });
      orders.set({ publishPerSecond: 3 });
      dead.set({ consumers: 2, prefetch: 20, perConsumerPerSecond: 30 });
      watch.run(100);
      orders.set({ publishPerSecond: 30 });
      watch.run(120);
      expect(watch.views.get("orders").totals, `seed ${seed}`).toMatchObject({ expired: 0, unexplained: 0 });
    }
  });

  test.for([
    ["refused", "reject-publish"],
    ["lost", "drop-head"],
  ])("what a limit took just before a flood of traffic hid it counts as %s, and as no present rate", ([way, overflow]) => {
    const idle = { seconds: 15, burst: 0, publishPerSecond: 0, consumers: 0, perConsumerPerSecond: 0.5 };
    const phases = [idle, { ...idle, publishPerSecond: 20 }, { ...idle, seconds: 90, publishPerSecond: 150, consumers: 3 }];
    for (let seed = 0; seed < 10; seed++) {
      const rates = [];
      const settings = { maxLength: 200, overflow };
      const { shown, truth } = play({ seed, prefetch: 0, phases }, { settings }, {}, (view) => rates.push(view.lostPerSecond ?? 0));
      expect(truth[way]).toBeGreaterThan(0);
      expect(shown).toEqual(truth);
      expect(Math.max(...rates.slice(-18))).toBe(0);
    }
  });
});
