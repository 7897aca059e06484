import { type Baseline, newBaseline } from "@/lib/signals/baseline";
import type { FailureLog } from "@/lib/signals/failure-evidence";
import type { Failure } from "@/lib/signals/failure-share";
import type { Shortfall } from "@/lib/signals/shortfall";
import type { Sample } from "@/lib/signals/window";

/** Whether a queue had an alert at the last poll, but for what was already so. This is all that baselines know of later stages. */
export type IncidentStatus = "healthy" | "pending" | "firing";

/**
 * What comes and goes, and is learned by its peak. The kinds are learned apart, so that each excuses only itself.
 * - "job": the seconds for which one consumer holds messages and acks none.
 * - "slowdown": the evidence, in messages, that all the consumers together are short of their pace.
 * - "wait": the age of the oldest message, while the backlog is not shrinking.
 * - "outage": the seconds for which work waits after consumers left during ordinary traffic.
 * - "wake": the seconds for which work waits for consumers that come and go.
 */
export const EPISODE_KINDS = ["job", "slowdown", "wait", "outage", "wake"] as const;
export type EpisodeKind = (typeof EPISODE_KINDS)[number];

/**
 * The other quantities are learned from stretches of healthy time.
 * - "arrivals": messages a second.
 * - "consumers": how many there are, while there are any.
 * - "work": the seconds for which a consumer is busy, for each message that it finishes.
 * - "throughput": the messages that a consumer finishes in a second, busy or not.
 * - "held": the seconds for which a message is unacked.
 * - Each `Failure`: its share of the traffic.
 */
export type Quantity = EpisodeKind | Failure | "arrivals" | "consumers" | "work" | "throughput" | "held";

/** What is normal for one queue, and what is under way there that may yet be learned from. */
export interface QueueBaselines {
  learned: Partial<Record<Quantity, Baseline>>;
  /** What rules have asked to be learned, by rule id. */
  byRule: Record<string, Baseline>;
  /** How much healthy time it has learned from. */
  historySeconds: number;
  /** Whether the broker's lifetime counters are yet to give the first shares of failures. */
  awaitsLifetime: boolean;
  stretch: Stretch | null;
  episodes: Partial<Record<EpisodeKind, Episode>>;
  shortfall: Shortfall | null;
  failureLogs: Partial<Record<Failure, FailureLog>>;
  /** What has happened since the evidence in one of those logs began to add up. */
  unlearned?: Partial<Record<Failure, { failed: number; traffic: number }>>;
  /** The sample that the failure logs have got to. */
  logged: Sample | null;
  backlog: Backlog | null;
  /** What one consumer did the last time that work waited for them all. */
  perConsumerPerSecond: number | null;
  /** How long redeliveries have run above their baseline without a pause. */
  loopSeconds: number;
}

/** What became of an episode or a stretch decides what it teaches. */
export interface Outcome {
  /** When it began. */
  at: number;
  alerted: boolean;
  expected: boolean;
}

export interface Episode extends Outcome {
  peak: number;
  /** The consumers were slow or away meanwhile. */
  besideFault: boolean;
}

/** The polls since the last that were learned from. A fault begins before any rule breaches, so they wait until all is plainly well. */
export interface Stretch extends Outcome {
  from: Sample;
  seconds: number;
  /** Sums over time, of its consumers, of those that were busy, and of the messages that they held. */
  consumerSeconds: number;
  attendedSeconds: number;
  busySeconds: number;
  heldSeconds: number;
}

/** From when depth rises until it is back down. */
export interface Backlog {
  fromDepth: number;
  seconds: number;
  /** How long it took to reach its peak. */
  risingSeconds: number;
  peak: number;
  arrivedSincePeak: number;
  /** The sample at which it was noticed. Its totals reach further back than the window does. */
  from?: Sample;
}

export const newQueueBaselines = (): QueueBaselines => ({
  learned: {},
  byRule: {},
  historySeconds: 0,
  awaitsLifetime: true,
  stretch: null,
  episodes: {},
  shortfall: null,
  failureLogs: {},
  logged: null,
  backlog: null,
  perConsumerPerSecond: null,
  loopSeconds: 0,
});

const UNLEARNED: Readonly<Baseline> = newBaseline();

/** To read. */
export const baselineOf = ({ learned }: QueueBaselines, quantity: Quantity): Baseline => learned[quantity] ?? UNLEARNED;

/** To add to. */
export const ownBaseline = ({ learned }: QueueBaselines, quantity: Quantity): Baseline => (learned[quantity] ??= newBaseline());
