import { expect, test } from "vitest";
import { ConsumerUsage } from "@/lib/coverage/consumer-usage";
import { QueueModel } from "@/tests/month/model";
import { statisticsOf } from "@/tests/month/statistics";
import { seededRandom } from "@/tests/support/traffic/random";

const POLLS = 24;

/** The error of two minutes' estimate, with the queue's own row and without it. */
function errors(seed: number, busy: number, consumers: number, prefetch: number) {
  const plan = {
    name: "orders",
    prefetch,
    rates: [10],
    intervalSeconds: 3600,
    jobs: [0.2, 0.6, 1, 2.2].map((each) => (each * busy * consumers) / 10),
  };
  const model = new QueueModel(plan, seededRandom(seed));
  model.setConsumers(consumers);
  model.runUntil(30);
  const statistics = statisticsOf(model, plan, 0);
  const usages = [new ConsumerUsage(), new ConsumerUsage()];
  for (let poll = 0; poll < POLLS; poll++) {
    const snapshot = statistics.poll();
    // A broker collects its channels and its queues at different moments.
    snapshot.queues.value.rows[0].unacked = model.unacked;
    model.runUntil(model.now + 2);
    usages[0].add(snapshot);
    usages[1].add({ ...snapshot, queues: { status: "not-asked" } });
  }
  return usages.map((usage) => usage.busyShare({ vhost: "/", name: "orders" }) - busy);
}

test.for([
  [0.3, 1, 10],
  [0.5, 3, 1],
  [0.7, 3, 30],
  [0.8, 2, 10],
])(
  "at a busy share of %s, with %s consumers and a prefetch of %s, the queue's row makes the estimate better",
  ([busy, consumers, prefetch]) => {
    const runs = Array.from({ length: 200 }, (_, seed) => errors(seed, busy, consumers, prefetch));
    const [withRow, without] = [0, 1].map((which) => Math.sqrt(runs.reduce((sum, run) => sum + run[which] ** 2, 0) / runs.length));
    expect(withRow).toBeLessThan(Math.min(0.08, 0.95 * without));
  },
);
