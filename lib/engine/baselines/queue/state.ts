import { type Episodes, newEpisodes } from "@/lib/signals/episodes";
import type { Failure } from "@/lib/signals/failure-share";
import { type RunningMean, newRunningMean } from "@/lib/signals/running-mean";

/** Whether a queue was in an incident at the last poll. This is all that baselines know of later stages. */
export interface IncidentStatus {
  /** No alert is pending or firing, but for what was already so. */
  healthy: boolean;
  trouble: Trouble;
  critical: boolean;
}

/** The worst that was said of an episode: nothing, that load outran the consumers, or that something was broken. */
export type Trouble = "none" | "load" | "fault";

/** What is normal for one queue, and the episodes that are under way. */
export interface QueueBaselines {
  arrivalsPerSecond: RunningMean;
  consumers: RunningMean;
  /** The share of its consumers that hold a message, while acks flow. */
  busyShare: RunningMean;
  /** From the last time that work waited for them. */
  perConsumerPerSecond: number | null;
  /** Each a share of traffic; null until there has been any. */
  failures: Record<Failure, RunningMean> | null;
  failuresLearnedAt: number;
  /** What rules have asked to be learned, by rule id. */
  byRule: Record<string, RunningMean>;
  stalls: Episodes;
  stallsSeen: number;
  waits: Episodes;
  waitsSeen: number;
  /** Waits after consumers left a busy queue. */
  outages: Episodes;
  drains: Episodes;
  ages: Episodes;
  backlog: Backlog | null;
  oldMessages: OldMessages | null;
  /** How long no alert has been pending or firing. */
  healthySeconds: number;
  /** How long redeliveries have run above their baseline without a pause. */
  loopSeconds: number;
}

/** From when depth rises until it is back down. */
export interface Backlog {
  fromDepth: number;
  seconds: number;
  /** How long it took to reach its peak. */
  risingSeconds: number;
  peak: number;
  peakArrivalsPerSecond: number;
  trouble: Trouble;
}

/** From when the oldest message is over a minute old until it no longer is. */
interface OldMessages {
  seconds: number;
  peakAgeSeconds: number;
  trouble: Trouble;
}

export const newQueueBaselines = (): QueueBaselines => ({
  arrivalsPerSecond: newRunningMean(),
  consumers: newRunningMean(),
  busyShare: newRunningMean(),
  perConsumerPerSecond: null,
  failures: null,
  failuresLearnedAt: 0,
  byRule: {},
  stalls: newEpisodes(),
  stallsSeen: 0,
  waits: newEpisodes(),
  waitsSeen: 0,
  outages: newEpisodes(),
  drains: newEpisodes(),
  ages: newEpisodes(),
  backlog: null,
  oldMessages: null,
  healthySeconds: 0,
  loopSeconds: 0,
});
