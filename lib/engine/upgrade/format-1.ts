/** The engine's state as release 0.1.0 stored it, as far as it differs from today's. */
import type { ClusterState } from "@/lib/engine/observe/cluster/observe";
import type { Publisher } from "@/lib/engine/observe/cluster/publishers";
import type { Activity, ChannelStall, QueueState, QueueStates } from "@/lib/engine/observe/queue/state";
import type { EngineState } from "@/lib/engine/state";
import type { Counters } from "@/lib/rabbitmq/snapshot";
import type { Anomaly, CounterRatio } from "@/lib/signals/counter-ratio";
import type { Failure } from "@/lib/signals/failure-share";
import type { NotificationLog1 } from "./notification-log";
import type { Sample } from "@/lib/signals/window";

type AlertState = EngineState["alertState"];

export interface State1 {
  cluster: string;
  memory: { startedAt: number | null; steppedAt: number | null; cluster: Cluster1; estate: Queues1 };
  ledger: AlertState1;
}

export interface AlertState1 {
  tracks: AlertState["active"];
  incidents: AlertState["incidents"];
  announcements: NotificationLog1;
}

/** A running mean, and the time that it rests on. */
export interface Mean1 {
  mean: number;
  seconds: number;
}

/** The longest episodes by hour. 0.1.0 graded as "habit" and "timed" some that had raised an incident. */
export interface Episodes1 {
  kept: { grade: "habit" | "timed" | "suspect"; hour: number; day: number; seconds: number }[];
}

export type Ratio1 = Omit<CounterRatio, "anomaly" | "usualPart" | "usualWhole"> & {
  surge: Anomaly | null;
  usualPart: Mean1;
  usualWhole: Mean1;
};

export interface Counted1 {
  portion: Ratio1 | null;
}

export interface Cluster1 extends Omit<ClusterState, "reachability" | "publishers"> {
  sight: Omit<ClusterState["reachability"], "overviewCurrent" | "allHiddenSince">;
  publishers: Omit<ClusterState["publishers"], "all"> & { all: (Omit<Publisher, "unroutable"> & { unroutable: Ratio1 })[] };
  traffic: { current: boolean; unroutable: Counted1; connections: Counted1; channels: Counted1 };
}

export interface Queues1 extends Omit<QueueStates, "queues" | "brokerVersion" | "statisticsInterval" | "expiring"> {
  queues: Record<string, Omit<QueueState, "activity"> & { activity: Activity1 | null }>;
}

type Timers = "readySeconds" | "standingSeconds" | "silentSeconds" | "sameConsumersSeconds";

export interface Activity1 extends Pick<Activity, "rise" | "inherited" | Timers> {
  window: { samples: Omit<Sample, "delayed" | "depth" | "margin" | "left" | "booked">[]; counters: Counters | null };
  arrivals: { points: [at: number, arrived: number][]; uncounted: number };
  attendance: Omit<Activity["presence"], "longestGapSeconds">;
  hold: Activity["stall"];
  channelHolds: (ChannelStall & { at: number })[];
  backlog: { fromDepth: number; seconds: number; risingSeconds: number; peak: number } | null;
  oldSpell: unknown;
  calmSeconds: number;
  loopSeconds: number;
  habits: Pick<Activity, "hadConsumers" | "getsSeen" | "messageBytes"> & {
    arrivalsPerSecond: Mean1;
    consumers: Mean1;
    busyShare: Mean1;
    perConsumerPerSecond: number | null;
    failures: Partial<Record<Failure, Mean1>> | null;
    holds: Episodes1;
    holdsSeen: number;
    waits: Episodes1;
    waitsSeen: number;
    fedUnseen: boolean;
    schedules: boolean;
  };
}
