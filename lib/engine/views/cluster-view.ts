import type { BlindSpot, BrokerNode, Link, Overview, Problem, QueueId } from "@/lib/rabbitmq/snapshot";

/** What the engine makes of one cluster at one time. Null means unknown. */
export interface ClusterView {
  name: string;
  at: number;
  /** When the broker last listed its queues. */
  seenAt: number | null;
  /** Why the last poll saw no queues. */
  problem: Problem | null;
  overview: Overview | null;
  blindSpots: BlindSpot[];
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
}

/** The quorum queues and streams that have the same members, and the same of them online. */
export interface ReplicaSet {
  members: string[];
  online: string[];
  queues: number;
  examples: QueueId[];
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
