/** What a queue's figures say about how fast its consumers can go. */
import type { QueueView } from "@/lib/engine/views/queue-view";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";

type Figures = Pick<QueueView, "consumers" | "unacked" | "ackPerSecond" | "ackGapSeconds">;

/** A worker that has this many messages in hand is not working on them all. */
const MANY_MESSAGES = 10;

/** Whether consumers get through many messages between two acks. What they hold is then mostly done, and not waiting. */
export function acksInBatches({ consumers, ackPerSecond, ackGapSeconds = 0 }: Figures): boolean {
  return ackGapSeconds >= STATISTICS_LAG_SECONDS && (ackGapSeconds * (ackPerSecond || Infinity)) / (consumers || 1) >= MANY_MESSAGES;
}

/** How many messages wait in the consumers' prefetch buffers, where that is enough to keep them from ever idling. */
export function bufferedBacklog(figures: Figures, parallel: number): number {
  const workers = (figures.consumers ?? 0) * parallel;
  const held = figures.unacked ?? 0;
  return workers > 0 && held >= MANY_MESSAGES * workers && !acksInBatches(figures) ? held - workers : 0;
}
