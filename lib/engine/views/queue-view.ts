import type { Role, Severity } from "@/lib/config/policy";
import type { Unit } from "@/lib/config/setting";
import type { Queue, QueueId } from "@/lib/rabbitmq/snapshot";
import type { Age } from "@/lib/signals/oldest-age";
import type { Estimate } from "@/lib/signals/rates";
import type { WaitingTime } from "@/lib/signals/waiting-time";
import type { BaselineView } from "./baseline-view";
import type { VerdictView } from "./verdict-view";

/** What the engine makes of one queue at one time. Null means unknown, or that it does not apply. */
export interface QueueView extends QueueId, FlowFigures {
  cluster: string;
  at: number;
  /** The broker's last word on it. */
  queue: Queue;
  role: Role;
  roleReason: string;
  team: string | null;
  runbook: string | null;
  /** Those that consume it, or last did. A view that an earlier release stored has none. */
  services?: readonly string[];
  state: Severity | "pending" | "unknown" | "ok";
  /** Sorts worst first: by state, then by nearness to a threshold. */
  badness: number;
  /** For a stream, the lag of its furthest-behind consumer. */
  ready: number | null;
  unacked: number | null;
  /** Waiting out a retry delay. */
  delayed?: number | null;
  /** Active ones only. */
  consumers: number | null;
  /** The mean body size, from the last time that anything waited. */
  messageBytes: number | null;
  /** What the consumers together can do. Measurable only while work waits for them. */
  capacityPerSecond: number | null;
  /** The same for one consumer, as last measured. It outlasts the consumers. */
  perConsumerPerSecond?: number | null;
  /** The longest that they have lately held messages without acking any. */
  ackGapSeconds?: number;
  /** Set where the broker keeps no counters for the clients' protocol, so signals rest on depth alone. */
  depthOnly: boolean;
  oldestAge: OldestAge | null;
  growth: Growth | null;
  /** Summed prefetch of the active, manual-ack consumers. */
  prefetchCeiling: number | "unlimited" | null;
  deadLettersTo: QueueId[];
  deadLettersFrom: QueueId[];
  gauges: Record<CoreRule, Gauge>;
  /** By rule id, for the rules that judge it. A view that an earlier release stored has none. */
  verdicts?: Record<string, VerdictView>;
  /** Values learned for settings that the config leaves open, by "rule.setting". */
  learned: Record<string, number>;
  /** What has been learned of it. A view that an earlier release stored has none. */
  baselines?: BaselineView[];
  consumerViews: ConsumerView[];
}

/** What follows from a queue's accounts. A view that 0.1.0 stored lacks those that are optional. */
export interface FlowFigures {
  /** Arrivals include dead letters; departures include what was dead-lettered or lost. Neither has refusals or purges. */
  inPerSecond: number | null;
  outPerSecond: number | null;
  ackPerSecond: number | null;
  redeliverPerSecond: number | null;
  /** Calls of `basic.get`, fruitless ones included. */
  getPerSecond: number | null;
  /** On a source, what it dead-letters; on a dead-letter or error queue, what arrives. */
  deadLettersPerSecond: number | null;
  /** Acked or auto-acked. */
  finishedPerSecond?: number | null;
  /** Left unfinished, and reached no other queue. */
  lostPerSecond?: number | null;
  refusedPerSecond?: number | null;
  /** The span that the rates are over, and the range that each lies in. */
  rateRanges?: ({ overSeconds: number } & Record<"in" | "out" | "deadLetters" | "lost" | "refused", Estimate | null>) | null;
  waitingTime?: WaitingTime | null;
  totals?: MessageTotals | null;
}

/** Running totals since Thump first saw the queue. From `rejected` to `pushedOut`, only of messages that reached no other queue. */
export interface MessageTotals {
  /** Published or dead-lettered to it, the refused included. */
  offered: number;
  acked: number;
  retried: number;
  deadLettered: number;
  /** Taken by consumers whose protocol has no counters: as many as depth shows. */
  uncounted: number;
  rejected: number;
  deliveryLimit: number;
  expired: number;
  pushedOut: number;
  refused: number;
  purged: number;
  unexplained: number;
}

export const CORE_RULES = ["depth-growth", "unacked-saturation", "oldest-age", "dead-letter-rate"] as const;
export type CoreRule = (typeof CORE_RULES)[number];

/** A core signal against its threshold: messages gained a drain interval, share of prefetch, age, share dead-lettered. */
export interface Gauge {
  state: QueueView["state"] | "off";
  unit: Unit;
  value: number | null;
  warning: number | null;
  critical: number | null;
  /** Why there is no value. */
  note: string | null;
}

export type OldestAge = Age;

interface Growth {
  netPerSecond: number;
  drainIntervalSeconds: number;
  growingForSeconds: number;
  /** Null is "never at this rate". */
  secondsToDrain: number | null;
  consumersNeeded: number | null;
}

export interface ConsumerView {
  tag: string;
  connection: string | null;
  host: string | null;
  prefetch: number | null;
  manualAck: boolean;
  active: boolean;
  /** These three are its channel's, which may serve other queues too. */
  unacked: number | null;
  ackPerSecond: number | null;
  /** When it last acked or held nothing. */
  progressAt: number | null;
  stuck: boolean;
  /** Messages behind the end of a stream. */
  lag: number | null;
}
