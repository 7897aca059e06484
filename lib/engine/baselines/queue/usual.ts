/** A queue's usual rates, as read from its baselines. Each is null until it has been learned. */
import { meanOf, quantileOf } from "@/lib/signals/baseline";
import { DAY_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type QueueBaselines, baselineOf } from "./state";

/** Rises from 0 to 1 over the first day, in which most of a queue's habits show. */
export const maturityOf = ({ historySeconds }: QueueBaselines): number => Math.min(1, historySeconds / DAY_SECONDS);

export const usualArrivalsPerSecond = (baselines: QueueBaselines): number | null => meanOf(baselineOf(baselines, "arrivals"));

export const usualConsumers = (baselines: QueueBaselines): number | null => meanOf(baselineOf(baselines, "consumers"));

/** How long a message is usually unacked. */
export const usualHeldSeconds = (baselines: QueueBaselines): number => quantileOf(baselineOf(baselines, "held"), 1 / 2);

/**
 * The mean length of a job. Whether a consumer is busy is seen only at polls, so early on the range is wide.
 * A consumer that works on many messages at once counts as one that is quick.
 */
export function usualJobSeconds(baselines: QueueBaselines): { low: number; mean: number; high: number } | null {
  const { sum: busySeconds, weight: finished } = baselineOf(baselines, "work");
  if (finished === 0) return null;
  const doubt = STATISTICS_LAG_SECONDS + Math.sqrt(busySeconds * STATISTICS_LAG_SECONDS);
  return {
    low: Math.max(0, busySeconds - STATISTICS_LAG_SECONDS) / finished,
    mean: busySeconds / finished,
    high: (busySeconds + doubt) / finished,
  };
}

/** What one busy consumer can surely do in a second: as its jobs' length suggests, but no more than it has been seen to. */
export function usualPace(baselines: QueueBaselines): number | null {
  const job = usualJobSeconds(baselines);
  return job && Math.min(1 / job.high, quantileOf(baselineOf(baselines, "throughput"), 1));
}
