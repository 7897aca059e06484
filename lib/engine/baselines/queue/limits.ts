import type { Observation } from "@/lib/engine/observe/queue/observation";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { stallLimitSeconds } from "@/lib/signals/ack-stall";
import { hasConsumerTimeout } from "@/lib/signals/broker-version";
import { normalSeconds } from "@/lib/signals/episodes";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import type { QueueBaselines } from "./state";

/** How many seconds each thing may last on this queue, going by its baselines. A rule puts its own configured value first. */
export interface Limits {
  /** For work to wait with nobody taking it. */
  wait: number;
  /** For its consumers, and for one of them, to hold messages and finish none. */
  stall: number;
  consumerStall: number;
  /** When the broker will close a stuck consumer's channel. */
  consumerTimeout: number | null;
  drainInterval: number;
  age: number;
}

const WAKE_UP_SECONDS = 300;
export const SHORTEST_DRAIN_INTERVAL_SECONDS = 30;
export const AGE_WARNING_SECONDS = 900;
const BROKERS_CONSUMER_TIMEOUT_SECONDS = 1800;
const WARN_AT_SHARE_OF_TIMEOUT = 0.9;
/** Normal is the longest seen, which the next can well exceed. */
const MARGIN = 2;

function waitLimit({ activity, role, sample }: Observation, baselines: QueueBaselines): number {
  const { absence } = activity.presence;
  const waited = absence?.waitedSeconds ?? 0;
  if (absence?.after === "busy") return Math.max(DEPLOY_SECONDS, normalSeconds(baselines.outages, sample.at, waited) * 1.25);
  const usual = normalSeconds(baselines.waits, sample.at, waited);
  // A job that polls runs to a timetable; a scaler takes longer whenever it needs a new machine.
  return role === "polled" && baselines.waitsSeen >= 3 ? Math.max(DEPLOY_SECONDS, usual * 3) : Math.max(WAKE_UP_SECONDS, usual * MARGIN);
}

/** The API does not give the broker-wide timeout. Jobs that outlasted its default show that it has been raised. */
function consumerTimeout({ settings }: Queue, longestStall: number): number | null {
  return settings.consumerTimeoutSeconds ?? (longestStall < BROKERS_CONSUMER_TIMEOUT_SECONDS ? BROKERS_CONSUMER_TIMEOUT_SECONDS : null);
}

function stallLimit(baselines: QueueBaselines, longest: number, sharedAmong: number, timeout: number | null): number {
  const { stallsSeen, arrivalsPerSecond, busyShare } = baselines;
  const learned = stallLimitSeconds(longest, stallsSeen, arrivalsPerSecond.mean / sharedAmong, busyShare.mean);
  return Math.min(learned, (timeout ?? Infinity) * WARN_AT_SHARE_OF_TIMEOUT);
}

export function limitsOf(observation: Observation, baselines: QueueBaselines): Limits {
  const { queue, activity, role, sample } = observation;
  const longestStall = normalSeconds(baselines.stalls, sample.at, activity.stall.seconds);
  const timeout = hasConsumerTimeout(queue.type, observation.brokerVersion) ? consumerTimeout(queue, longestStall) : null;
  const wait = waitLimit(observation, baselines);
  const usualDrain = normalSeconds(baselines.drains, sample.at, baselines.backlog?.seconds ?? 0);
  const usualAge = normalSeconds(baselines.ages, sample.at, baselines.oldMessages?.seconds ?? 0);
  const usualWait = Math.max(wait, normalSeconds(baselines.waits, sample.at, 0) * MARGIN);
  return {
    wait,
    stall: stallLimit(baselines, longestStall, 1, timeout),
    consumerStall: stallLimit(baselines, longestStall, Math.max(1, baselines.consumers.mean), timeout),
    consumerTimeout: timeout,
    drainInterval: Math.max(SHORTEST_DRAIN_INTERVAL_SECONDS, usualDrain, longestStall * MARGIN, role === "polled" ? wait : 0),
    // Where jobs are long, a few ahead in the line make for a long wait.
    age: Math.max(AGE_WARNING_SECONDS, usualAge * MARGIN, longestStall * 10, usualWait + usualDrain),
  };
}
