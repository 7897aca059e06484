import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { SimulatedBroker } from "@/lib/simulator/broker";
import type { SimulatedQueue } from "@/lib/simulator/queue";
import { ModelCluster } from "./cluster";
import type { Change, RuleTest } from "./schema";

/** A Monday at noon, UTC. It is fixed, so that maintenance windows fall alike in every run. */
const START_AT = Date.UTC(2024, 0, 1, 12);

function apply(queue: SimulatedQueue, change: Change): void {
  const load = {
    publishPerSecond: change.publish,
    consumers: change.consumers,
    perConsumerPerSecond: change.each,
    prefetch: change.prefetch,
    hung: change.hung,
    rejectShare: change.rejects,
    errorShare: change.errors,
    requeuePerSecond: change.requeues,
    pollEverySeconds: change.polled_every === null ? 0 : change.polled_every,
  };
  queue.set(Object.fromEntries(Object.entries(load).filter(([, value]) => value !== undefined)));
  if (change.burst) queue.publish(change.burst);
}

/** What polling would see of a test's traffic, without end. Thump connects first, to empty queues. */
export function* polls(test: RuleTest, cluster: string, everySeconds: number): Generator<{ seconds: number; snapshot: Snapshot }> {
  const { queues } = test;
  const model = new ModelCluster(test);
  const broker = new SimulatedBroker({ cluster, startAt: START_AT });
  for (const { vhost, dead_letter_to, error_queue } of queues) {
    for (const name of [dead_letter_to, error_queue]) if (name !== undefined) broker.declare({ name, vhost });
  }
  const changes = queues.flatMap(({ name, vhost, type, ttl = null, max_length = null, dead_letter_to, error_queue = null, traffic }) => {
    const queue = broker.declare({
      name,
      vhost,
      type,
      deadLetterTo: dead_letter_to,
      settings: { ttlSeconds: ttl, maxLength: max_length },
    });
    queue.set({ errorQueue: error_queue });
    return traffic.map((change) => ({ at: change.at, apply: () => (change.deleted ? broker.delete(queue) : apply(queue, change)) }));
  });
  changes.push(...test.broker.map((change) => ({ at: change.at, apply: () => model.apply(change) })));
  changes.sort((a, b) => a.at - b.at);

  function advanceTo(seconds: number): void {
    const elapsed = seconds - (broker.now - START_AT) / 1000;
    broker.advance(elapsed);
    model.advance(elapsed);
  }
  for (let seconds = 0, next = 0; ; seconds += everySeconds) {
    for (let due; (due = changes[next]) && due.at < seconds; next++) {
      advanceTo(due.at);
      due.apply();
    }
    advanceTo(seconds);
    yield { seconds, snapshot: test.broker.length > 0 ? model.around(broker.snapshot()) : broker.snapshot() };
  }
}
