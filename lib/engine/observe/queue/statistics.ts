/** How old the depths that the broker gives can be. */
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { SLOWEST_STATISTICS_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";

/** The API does not give `collect_statistics_interval`, but a node reports its uptime at that interval, as its queues do their depth. */
export interface StatisticsInterval {
  /** Null until the nodes have been asked. */
  seconds: number | null;
  uptimeSeconds: number | null;
  /** When that uptime was first read, and for how long it has been seen to stand. */
  changedAt: number;
  stoodSeconds: number;
}

export const newStatisticsInterval = (): StatisticsInterval => ({ seconds: null, uptimeSeconds: null, changedAt: 0, stoodSeconds: 0 });

/** Where the nodes are hidden, the slowest is assumed. */
export function trackStatisticsInterval(interval: StatisticsInterval, nodes: Snapshot["nodes"]): void {
  if (nodes.status === "failed" && nodes.problem.kind === "denied") interval.seconds = SLOWEST_STATISTICS_SECONDS;
  if (nodes.status !== "seen") return;
  const uptimeSeconds = nodes.value.find(({ state }) => state === "running")?.uptimeSeconds ?? null;
  if (uptimeSeconds === null) return;
  if (uptimeSeconds === interval.uptimeSeconds) {
    interval.stoodSeconds = (nodes.at - interval.changedAt) / 1000;
    interval.seconds = Math.max(interval.seconds ?? 0, Math.min(interval.stoodSeconds, WINDOW_SECONDS / 2));
    return;
  }
  const step = uptimeSeconds - (interval.uptimeSeconds ?? Infinity);
  if (step > 0) interval.seconds = Math.min(step, interval.stoodSeconds > 0 ? WINDOW_SECONDS / 2 : (interval.seconds ?? 0));
  Object.assign(interval, { uptimeSeconds, changedAt: nodes.at, stoodSeconds: 0 });
}

/** A busy broker can miss a round or two, so this is never less than twice the usual lag. */
export const staleSecondsOf = ({ seconds }: StatisticsInterval): number =>
  STATISTICS_LAG_SECONDS + Math.max(STATISTICS_LAG_SECONDS, Math.round(seconds ?? 0));
