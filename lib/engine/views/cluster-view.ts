import type { ReplicaSet } from "@/lib/engine/observe/cluster/replication";
import type { BrokerNode, Link, Overview, Problem } from "@/lib/rabbitmq/snapshot";
import type { BlindSpotView } from "./blind-spots";
import type { VerdictView } from "./verdict-view";

/** What the engine makes of one cluster at one time. Null means unknown. */
export interface ClusterView {
  name: string;
  at: number;
  /** When the broker last listed its queues. */
  seenAt: number | null;
  /** Why the last poll saw no queues. */
  problem: Problem | null;
  overview: Overview | null;
  blindSpots: BlindSpotView[];
  nodes: BrokerNode[] | null;
  links: Link[] | null;
  /** Worst first; at most 50. */
  replication: ReplicaSet[] | null;
  publishedPerSecond: number | null;
  unroutablePerSecond: number | null;
  connectionsOpenedPerSecond: number | null;
  channelsOpenedPerSecond: number | null;
  /** Those that are held up or go unrouted first, then the busiest; at most 200. */
  publishers: PublisherView[];
  /** Each cluster rule's verdict on its worst subject, by rule id. A view that an earlier release stored has none. */
  verdicts?: Record<string, VerdictView>;
}

export interface PublisherView {
  channel: string;
  vhost: string;
  connection: string | null;
  host: string | null;
  publishPerSecond: number | null;
  unroutablePerSecond: number | null;
  confirms: boolean;
  unconfirmed: number | null;
  blocked: boolean;
}
