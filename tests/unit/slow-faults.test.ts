/** Faults that build over hours, on queues where a few minutes hold too few messages to go by. */
import { describe, expect, test } from "vitest";
import type { QueueModel } from "@/tests/month/model";
import { play } from "@/tests/support/message-by-message";

const HOUR = 3600;
const FROM = 2 * HOUR;
const SEEDS = [1, 2, 3, 4, 5];

/** Evenly spaced quantiles of an exponential distribution. */
const jobsOf = (meanSeconds: number) => Array.from({ length: 100 }, (_, index) => -meanSeconds * Math.log((index + 0.5) / 100));
const atFrom = (fault: (model: QueueModel) => unknown) => (model: QueueModel) => model.now === FROM && fault(model);
const shareOf = (alerts, cause: string) => alerts.filter(({ diagnosis }) => diagnosis.cause === cause).length / alerts.length;

test.each([
  { rates: [0.06], jobs: jobsOf(6), consumers: 1, times: 8 },
  { rates: [0.05], jobs: jobsOf(14), consumers: 4, times: 18 },
])("consumers whose jobs now take minutes are slow, not stuck: $consumers of them", ({ times, ...queue }) => {
  for (const seed of SEEDS) {
    const alerts = play(
      seed,
      FROM + 2 * HOUR,
      queue,
      atFrom((model) => model.setSlowdown(times)),
    );
    expect(shareOf(alerts, "consumers-slowed"), `seed ${seed}`).toBeGreaterThan(0.8);
  }
});

describe("a backlog that builds slowly", () => {
  test("is not learned as it builds, though all of it is unacked", () => {
    const overloaded = { rates: [0.015, 0.45, 0.45], intervalSeconds: FROM, jobs: jobsOf(120), consumers: 20, prefetch: 250 };
    for (const seed of SEEDS) {
      const alerts = play(seed, FROM + HOUR, overloaded);
      expect(alerts[0]?.diagnosis.cause, `seed ${seed}`).toBe("traffic-rose");
      expect(alerts.at(-1).severity, `seed ${seed}`).toBe("critical");
    }
  });

  test("is not said to be shrinking each time that it dips", () => {
    for (const seed of SEEDS) {
      const alerts = play(
        seed,
        FROM + 2 * HOUR,
        { rates: [1.25], jobs: jobsOf(2) },
        atFrom((model) => model.setConsumers(2)),
      );
      expect(shareOf(alerts, "consumers-left"), `seed ${seed}`).toBeGreaterThan(0.97);
      expect(alerts.filter(({ diagnosis }) => /clears/.test(diagnosis.timeLeft)).length / alerts.length).toBeLessThan(0.03);
    }
  });
});

describe("the first message", () => {
  const queue = { rates: [1.7], jobs: [1.3, 1.8, 2.3], consumers: 8, prefetch: 1 };

  test("names the consumers that have stopped, where the rest keep their pace", () => {
    const hanging = atFrom((model) => model.workers.slice(0, 7).forEach((worker) => model.hang(worker)));
    for (const seed of SEEDS) {
      const [{ diagnosis }] = play(seed, FROM + 300, queue, hanging);
      expect(diagnosis.summary, `seed ${seed}`).toMatch(/7 of its 8 consumers have acked nothing for .*: worker-1, worker-2/);
    }
  });

  test("blames no consumer for its long jobs while traffic overloads them all", () => {
    const overloaded = { rates: [0.09, 0.3], intervalSeconds: FROM, jobs: jobsOf(10), consumers: 2 };
    for (const seed of SEEDS) expect(shareOf(play(seed, 2 * FROM, overloaded), "consumer-hung"), `seed ${seed}`).toBe(0);
  });
});
