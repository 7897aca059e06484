import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { keyOf } from "@/lib/text/keys";
import type { OpenCount } from "./open-count";

/** The applications behind one cluster's connections. */
export interface Services {
  /** By `nameKey` of the service's name. A service is remembered after it has left. */
  byName: Record<string, Service>;
  /** The open connections, by `nameKey` of the broker's name for each. */
  instances: Record<string, Instance>;
  /** By queue key: the services that consume it, or last did. The one with most consumers is first. */
  consumedBy: Record<string, string[]>;
  departures: Departure[];
  /** When the clients were first listed, and when their channels last were. */
  firstListedAt: number | null;
  channelsAt: number;
  /** When the clients last could not be listed. */
  unlistedAt?: number;
}

export interface Service {
  name: string;
  /** When its last connection closed. Null while it has one. */
  leftAt: number | null;
  consumers: ConsumerSet;
  /** The latest change to its consumers, which further ones soon after are taken as part of. */
  rollout: Rollout | null;
  /** Its running total of publishes over the last few minutes. Empty until it has published. */
  published: [at: number, total: number][];
  /** The longest that one of its connections has published before a long absence from which it came back. */
  longestRunSeconds: number;
  /** Missing while it has none. */
  unused?: UnusedConnections;
}

/** Those that have never consumed, nor published after their first minute. */
export interface UnusedConnections {
  count: OpenCount;
  /** How many of its connections have. */
  inUse: number;
  /** The title and the vhost of the last to open. */
  newest: string;
  vhost: string;
}

export interface ConsumerSet {
  /** How many consumers each connection has on lasting queues, by `nameKey`. */
  counts: Record<string, number>;
  /** Each is all the values that there are, as a list in words. */
  library: string;
  prefetch: string;
}

export interface Rollout {
  id: string;
  before: ConsumerSet;
  startedAt: number;
  /** When the first new connection began to consume. */
  arrivedAt: number | null;
  changedAt: number;
}

export interface Instance {
  connection: string;
  vhost: string;
  service: string;
  /** The service that it would belong to with no config. It is settled once the connection has consumed a lasting queue. */
  inferred: string;
  hasConsumed: boolean;
  /** What to call this one connection. */
  title: string;
  library: string | null;
  seenAt: number;
  consumers: number;
  /** Null until it has published. */
  publishing: Publishing | null;
  channels: OpenCount | null;
}

export interface Publishing {
  /** Summed over its open channels. */
  total: number;
  /** Since when it has published without a long pause, how many since then, and when it last did. */
  since: number;
  count: number;
  lastAt: number;
}

/** A connection that published steadily, and has closed, or lost the channels that it published on. */
export interface Departure {
  service: string;
  connection?: string;
  title: string;
  vhost: string;
  /** When it last published. */
  at: number;
  perSecond: number;
  runSeconds: number;
  /** The queues that have had nothing since, with what each used to get. Null until the statistics have caught up. */
  starved: (QueueId & { perSecond: number; published: number })[] | null;
}

/** Clients choose these names, so they are not safe as the keys of an object. */
export const nameKey = (name: string): string => keyOf("", name);

export const newServices = (): Services => ({
  byName: {},
  instances: {},
  consumedBy: {},
  departures: [],
  firstListedAt: null,
  channelsAt: 0,
});

export const NO_CONSUMERS: Readonly<ConsumerSet> = { counts: {}, library: "", prefetch: "" };

const NONE: readonly string[] = [];

export const servicesOf = ({ consumedBy }: Services, queueKey: string): readonly string[] => consumedBy[queueKey] ?? NONE;
