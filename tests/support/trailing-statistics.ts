import type { Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import type { SimulatedQueue } from "@/lib/simulator/queue";
import type { timeline } from "./timeline";

const TICK_SECONDS = 1;

/**
 * Runs a timeline whose statistics trail at random, as a broker's do. Publishes, deliveries and depth are each collected on a timer
 * of their own that drifts, and the depth that is collected is itself as old as the queue's last report.
 */
export function withTrailingStatistics(watch: ReturnType<typeof timeline>, queues: SimulatedQueue[]) {
  const { broker, random } = watch;
  const timer = () => ({ dueIn: random.between(0, 5), rows: queues.map((queue) => queue.row({ exact: true })) });
  const [publishes, deliveries, reports, depths] = [timer(), timer(), timer(), timer()];
  const exactRows = () => queues.map((queue) => queue.row({ exact: true }));
  const advance = broker.advance.bind(broker);

  broker.advance = (seconds) => {
    for (let passed = 0; passed < seconds; passed += TICK_SECONDS) {
      advance(TICK_SECONDS);
      for (const collector of [publishes, deliveries, reports, depths]) {
        if ((collector.dueIn -= TICK_SECONDS) > 0) continue;
        collector.dueIn += random.between(4.8, 5.2);
        collector.rows = collector === depths ? reports.rows : exactRows();
      }
    }
  };
  watch.distort = (snapshot: Snapshot) => {
    const rows = depths.rows.map((row, index): Queue => ({
      ...row,
      counters: { ...deliveries.rows[index]!.counters, publish: publishes.rows[index]!.counters.publish },
    }));
    return { ...snapshot, queues: { ...snapshot.queues, value: { complete: true, rows } } };
  };
}
