/** The engine's state as release 0.1.0 stored it, as far as it differs from today's. */
import type { QueueBaselines } from "@/lib/engine/baselines/queue/state";
import type { ClusterState } from "@/lib/engine/observe/cluster/observe";
import type { Publisher } from "@/lib/engine/observe/cluster/publishers";
import type { Activity, ChannelStall, QueueState, QueueStates } from "@/lib/engine/observe/queue/state";
import type { EngineState } from "@/lib/engine/state";
import type { Counters } from "@/lib/rabbitmq/snapshot";
import type { Episodes } from "@/lib/signals/episodes";
import type { Anomaly, RatioBaseline } from "@/lib/signals/ratio-baseline";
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

export type Ratio1 = Omit<RatioBaseline, "anomaly"> & { surge: Anomaly | null };

export interface Counted1 {
  portion: Ratio1 | null;
  episodes: Episodes;
}

export interface Cluster1 extends Omit<ClusterState, "reachability" | "publishers"> {
  sight: Omit<ClusterState["reachability"], "overviewCurrent">;
  publishers: Omit<ClusterState["publishers"], "all"> & { all: (Omit<Publisher, "unroutable"> & { unroutable: Ratio1 })[] };
  traffic: { current: boolean; unroutable: Counted1; connections: Counted1; channels: Counted1 };
}

export interface Queues1 extends Omit<QueueStates, "queues" | "brokerVersion" | "statisticsInterval" | "expiring"> {
  queues: Record<string, Omit<QueueState, "activity"> & { activity: Activity1 | null }>;
}

type Timers = "readySeconds" | "standingSeconds" | "silentSeconds" | "sameConsumersSeconds";
type Means = "arrivalsPerSecond" | "consumers" | "busyShare" | "perConsumerPerSecond" | "failures" | "failuresLearnedAt";

export interface Activity1 extends Pick<Activity, "rise" | "inherited" | Timers> {
  window: { samples: Omit<Sample, "delayed" | "depth" | "margin" | "left" | "booked">[]; counters: Counters | null };
  arrivals: { points: [at: number, arrived: number][]; uncounted: number };
  attendance: Activity["presence"];
  hold: Activity["stall"];
  channelHolds: (ChannelStall & { at: number })[];
  backlog: QueueBaselines["backlog"];
  oldSpell: QueueBaselines["oldMessages"];
  calmSeconds: number;
  loopSeconds: number;
  habits: Pick<QueueBaselines, Means | "waits" | "waitsSeen" | "outages" | "drains" | "ages"> &
    Pick<Activity, "hadConsumers" | "getsSeen" | "messageBytes"> & {
      holds: Episodes;
      holdsSeen: number;
      fedUnseen: boolean;
      schedules: boolean;
    };
}
