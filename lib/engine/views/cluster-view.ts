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
  /** Worst first; at most 50. While the broker lists no queues they are as last seen, less the nodes that have been lost since. */
  replication: ReplicaSet[] | null;
  publishedPerSecond: number | null;
  unroutablePerSecond: number | null;
  connectionsOpenedPerSecond: number | null;
  channelsOpenedPerSecond: number | null;
  /** Those that are held up or go unrouted first, then the busiest; at most 200. */
  publishers: PublisherView[];
  /** How many there are in all. Null while the broker does not list its channels, or for `blocked` its connections. */
  publisherCounts?: { total: number | null; blocked: number | null };
  /** Each cluster rule's verdict on its worst subject, by rule id. A view that an earlier release stored has none. */
  verdicts?: Record<string, VerdictView>;
}

export interface PublisherView {
  /** The connection's name, for one that was blocked before the broker counted a publish. */
  channel: string;
  vhost: string;
  connection: string | null;
  host: string | null;
  publishPerSecond: number | null;
  unroutablePerSecond: number | null;
  confirms: boolean | null;
  unconfirmed: number | null;
  blocked: boolean;
}
