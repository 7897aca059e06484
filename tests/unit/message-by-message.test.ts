/** Cases that turn on single messages, played on the month's model of a queue. */
import { describe, expect, test } from "vitest";
import { quantile } from "@/tests/bench/quantile";
import type { QueueModel } from "@/tests/month/model";
import { play } from "@/tests/support/message-by-message";

const SEEDS = Array.from({ length: 30 }, (_, index) => index + 1);

const rejecting = (share: number, from: number, to: number) => (model: QueueModel) =>
  (model.rejectShare = model.now >= from && model.now < to ? share : 0);

describe("rejects", () => {
  test("that reach no queue alert as soon as they are proven", () => {
    const times = SEEDS.map((seed) => play(seed, 450, {}, rejecting(0.5, 300, Infinity))[0].at - 300);
    expect(quantile(times, 0.5)).toBeLessThanOrEqual(30);
    expect(Math.max(...times)).toBeLessThanOrEqual(45);
  });

  test("that come a minute or so apart add up, however close the first few were", () => {
    for (const seed of SEEDS) {
      const alerts = play(seed, 5100, { rates: [0.04] }, rejecting(0.5, 3600, Infinity));
      expect(alerts[0]?.rule, `seed ${seed}`).toBe("message-loss");
    }
  });

  test("of a quarter add up, though the lumps in which they are proven come far apart", () => {
    const quiet = { rates: [0.5], jobs: [0.1, 0.2, 0.3], consumers: 2, prefetch: 50 };
    const seeds = Array.from({ length: 60 }, (_, index) => index + 1);
    expect(seeds.filter((seed) => play(seed, 900, quiet, rejecting(0.25, 600, Infinity)).length === 0)).toEqual([]);
  });

  test("of one small batch raise nothing", () => {
    expect(SEEDS.flatMap((seed) => play(seed, 450, {}, rejecting(1, 300, 305)))).toEqual([]);
  });

  test("of the usual share raise nothing, though a burst has hundreds proven after it is over", () => {
    const rates = [...Array(30).fill(2), 800, ...Array(30).fill(2)];
    const burst = { rates, intervalSeconds: 10, jobs: [0.008], prefetch: 200 };
    expect(SEEDS.flatMap((seed) => play(seed, 600, burst, rejecting(0.03, 0, Infinity)))).toEqual([]);
  });

  test("of a steady tenth are learned in full, though they are proven in lumps", () => {
    const alerted = SEEDS.filter((seed) => play(seed, 7200, { rates: [0.5] }, rejecting(0.1, 0, Infinity)).length > 0);
    expect(alerted.length).toBeLessThan(3);
  });

  test("of everything on a new and quiet queue are not learned before they alert", () => {
    const quiet = { rates: [0.1], rejectShare: 0.01 };
    expect(SEEDS.filter((seed) => play(seed, 500, quiet, rejecting(1, 150, Infinity)).length === 0)).toEqual([]);
  });

  test("that reach no queue seldom seem to recover between two proofs", () => {
    const incidents = SEEDS.map((seed) => {
      const alerts = play(seed, 7200, { rates: [0.5], jobs: [1, 2, 6], prefetch: 1 }, rejecting(0.15, 3600, Infinity));
      return new Set(alerts.map(({ firedAt }) => firedAt)).size;
    });
    expect([Math.min(...incidents), quantile(incidents, 0.8), Math.max(...incidents)]).toEqual([1, 1, 2]);
  });

  test("that stay just over their threshold do not come and go", () => {
    for (const seed of SEEDS.slice(0, 8)) {
      const alerts = play(seed, 5 * 3600, { rates: [0.7], rejectShare: 0.001 }, rejecting(0.06, 3600, Infinity));
      expect(new Set(alerts.map(({ firedAt }) => firedAt)).size, `seed ${seed}`).toBeOneOf([1, 2]);
    }
  });

  test("of a third on a quiet queue are one lasting warning, though some minutes have none and others nothing else", () => {
    for (const seed of SEEDS) {
      const alerts = play(seed, 9000, { rates: [0.03], rejectShare: 0.01 }, rejecting(0.33, 5400, Infinity));
      expect(new Set(alerts.map(({ firedAt, severity }) => `${severity} ${firedAt}`)).size, `seed ${seed}`).toBe(1);
      expect(alerts.at(-1), `seed ${seed}`).toMatchObject({ at: 9000, rule: "dead-letter-rate", severity: "warning" });
    }
  });
});

describe("consumers that are 20 times slower", () => {
  const from = 90_000;
  const jobsOf = (seconds: number) => [0.3, 0.6, 0.9, 1.2, 2].map((times) => times * seconds);
  const slowing = (model: QueueModel) => model.now === from && model.setSlowdown(20);
  const causesOf = (alerts) => alerts.filter(({ at }) => at > from).map(({ diagnosis }) => diagnosis.cause);

  test.each([
    { rates: [3], jobs: jobsOf(1), consumers: 4, prefetch: 1 },
    { rates: [2], jobs: jobsOf(2), consumers: 15, prefetch: 5 },
  ])("are not called stuck, though each goes long between acks: $consumers of them", (queue) => {
    for (const seed of SEEDS.slice(0, 4)) {
      const causes = causesOf(play(seed, from + 600, { ...queue, intervalSeconds: 2 * from }, slowing));
      expect(new Set(causes), `seed ${seed}`).toEqual(new Set(["consumers-slowed"]));
      expect(causes.length, `seed ${seed}`).toBeGreaterThan(110);
    }
  });

  test("are stuck all the same once they finish nothing", () => {
    const queue = { rates: [3], jobs: jobsOf(1), consumers: 6, intervalSeconds: 2 * from };
    const hanging = (model: QueueModel) => slowing(model) || (model.now === from + 300 && model.workers.forEach((one) => model.hang(one)));
    expect(causesOf(play(1, from + 600, queue, hanging)).at(-1)).toBe("consumers-hung");
  });
});

describe("a fault that is over", () => {
  const from = 3600;
  const hanging = (consumers: number) => (model: QueueModel) =>
    model.workers
      .slice(0, consumers)
      .forEach((worker) => (model.now >= from && model.now < from + 900 ? model.hang(worker) : model.resume(worker)));
  const afterwards = (alerts) => alerts.filter(({ at }) => at > from + 960);

  test.each([
    { rates: [1], jobs: [0.1, 0.2, 0.3], consumers: 2, prefetch: 100 },
    { rates: [0.5], jobs: [1, 2, 3], consumers: 2, prefetch: 10 },
  ])("leaves a queue that is catching up until its backlog is gone, at a prefetch of $prefetch", (queue) => {
    for (const seed of SEEDS.slice(0, 10)) {
      const causes = afterwards(play(seed, from + 3000, queue, hanging(2))).map(({ diagnosis }) => diagnosis.cause);
      expect(new Set(causes), `seed ${seed}`).toEqual(new Set(["catching-up"]));
    }
  });

  test("was no leak, though a hung consumer's prefetch filled bit by bit", () => {
    for (const seed of SEEDS.slice(0, 10)) {
      const alerts = play(seed, from + 1200, { rates: [1], jobs: [0.1, 0.2, 0.3], consumers: 2, prefetch: 100 }, hanging(1));
      const rules = alerts.map(({ rule }) => rule);
      expect([rules[0], rules.includes("unacked-leak")], `seed ${seed}`).toEqual(["stuck-consumer", false]);
    }
  });

  test("is not put down to slow consumers just as those that had left come back", () => {
    const leaving = (model: QueueModel) => model.setConsumers(model.now >= from && model.now < from + 900 ? 1 : 6);
    for (const seed of SEEDS.slice(0, 10)) {
      const alerts = play(seed, from + 1200, { rates: [3], jobs: [0.5, 1, 1.5], consumers: 6, prefetch: 10 }, leaving);
      const causes = alerts.filter(({ at }) => at > from + 900).map(({ diagnosis }) => diagnosis.cause);
      expect([causes.includes("consumers-slowed"), causes.at(-1)], `seed ${seed}`).toEqual([false, "catching-up"]);
    }
  });
});

describe("long jobs", () => {
  /** Holds the first consumers up for `seconds`, each `everySeconds`. */
  const pausing = (consumers: number, seconds: number, everySeconds: number, from: number) => (model: QueueModel) =>
    model.workers.slice(0, consumers).forEach((worker) => {
      if (model.now >= from && (model.now - from) % everySeconds < seconds) model.hang(worker);
      else model.resume(worker);
    });

  test("that one consumer has now and then are learned within hours, and nobody is told to restart it meanwhile", () => {
    for (const seed of SEEDS.slice(0, 5)) {
      const alerts = play(seed, 9 * 3600, { prefetch: 1, rates: [2], jobs: [0.1] }, pausing(1, 45, 300, 300));
      expect(alerts.filter(({ at }) => at > 7 * 3600)).toEqual([]);
      expect(alerts[0].diagnosis.nextStep).toMatch(/whether this is a long job/);
    }
  });

  test("that most consumers never finish are hangs, while the rest keep their pace", () => {
    for (const seed of SEEDS.slice(0, 10)) {
      const [first] = play(seed, 3900, { consumers: 10, rates: [8], jobs: [0.05, 0.1, 0.15] }, pausing(8, 300, 3600, 3600));
      expect([first.diagnosis.cause, first.at - 3600 <= 30], `seed ${seed}`).toEqual(["consumer-hung", true]);
    }
  });

  test("that fill one consumer's prefetch do not make it a slow one afterwards", () => {
    for (const seed of SEEDS.slice(0, 10)) {
      const alerts = play(seed, 900, { prefetch: 100, rates: [2], jobs: [0.5, 1, 1.5] }, pausing(1, 140, 900, 300));
      expect(alerts.filter(({ diagnosis }) => /far fewer than the others/.test(diagnosis.summary))).toEqual([]);
    }
  });

  test("that all consumers have at once are critical only when they outlast the longest", () => {
    const tailed = { consumers: 3, rates: [0.8], jobs: [...Array(199).fill(0.6), 60] };
    const from = 90_000;
    for (const seed of SEEDS.slice(0, 3)) {
      const alerts = play(seed, from + 120, { ...tailed, intervalSeconds: 2 * from }, pausing(3, 120, from, from));
      const during = alerts.filter(({ at }) => at > from);
      expect([during[0].severity, during.at(-1).severity]).toEqual(["warning", "critical"]);
    }
  });
});
