import { shiftRatioBaseline } from "@/lib/signals/ratio-baseline";
import { shiftTimes } from "@/lib/signals/timing";
import { type Traffic, newTraffic } from "./cluster/traffic";
import type { QueueBaselines } from "./queue/state";

/** What is normal on one cluster. */
export interface Baselines {
  traffic: Traffic;
  /** By queue key. A queue that has always been idle has none. */
  queues: Record<string, QueueBaselines>;
}

export const newBaselines = (): Baselines => ({ traffic: newTraffic(), queues: {} });

/** When the clock is set. What is learned by the hour of the day stays at its hour. */
export function shiftBaselines({ traffic, queues }: Baselines, byMs: number): void {
  for (const { ratio } of [traffic.unroutable, traffic.connections, traffic.channels]) shiftRatioBaseline(ratio, byMs);
  for (const queue of Object.values(queues)) shiftTimes(queue, byMs, "failuresLearnedAt");
}
