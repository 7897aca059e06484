import { shiftBaseline } from "@/lib/signals/baseline";
import { shiftCounterRatio } from "@/lib/signals/counter-ratio";
import { type Traffic, newTraffic } from "./cluster/traffic";
import type { QueueBaselines } from "./queue/state";

/** What is normal on one cluster. */
export interface Baselines {
  traffic: Traffic;
  /** By queue key. A queue that has always been idle has none. */
  queues: Record<string, QueueBaselines>;
}

export const newBaselines = (): Baselines => ({ traffic: newTraffic(), queues: {} });

/** When the clock is set. */
export function shiftBaselines({ traffic, queues }: Baselines, byMs: number): void {
  for (const { ratio, durations } of [traffic.unroutable, traffic.connections, traffic.channels]) {
    shiftCounterRatio(ratio, byMs);
    shiftBaseline(durations, byMs);
  }
  for (const { learned, byRule, episodes, stretch, logged, backlog } of Object.values(queues)) {
    for (const baseline of [...Object.values(learned), ...Object.values(byRule)]) shiftBaseline(baseline, byMs);
    for (const underWay of [...Object.values(episodes), stretch, stretch?.from, logged, backlog?.from]) if (underWay) underWay.at += byMs;
  }
}
