/**
 * What one poll of one cluster saw: plain JSON, free of secrets and of the broker's own field names.
 * Times are milliseconds since the epoch on Thump's clock. Null means unknown, never zero.
 */
export interface Snapshot {
  cluster: string;
  at: number;
  overview: Part<Overview>;
  queues: Part<QueueListing>;
  consumers: Part<Consumer[]>;
  channels: Part<Channel[]>;
  connections: Part<Connection[]>;
  nodes: Part<BrokerNode[]>;
  topology: Part<Topology>;
  links: Part<Link[]>;
  blindSpots: BlindSpot[];
  /** How far Thump's clock has been set forward, or back, since the last poll. */
  clockJumpMs?: number;
  /** Those that the engine has not been given yet. */
  notes?: Note[];
  feedback?: Feedback[];
}

/** A change that someone has reported, such as a deploy. With no service or queue, it bears on the whole cluster. */
export interface Note {
  id: string;
  at: number;
  text: string;
  author: string;
  service?: string;
  queue?: string;
  vhost?: string;
  url?: string;
}

/** That the incident on a subject was expected, or that a queue's baselines are to be reset. */
export interface Feedback {
  /** It rises with each one. */
  position: number;
  kind: "expected" | "reset";
  at: number;
  subject: { kind: "queue" | "cluster" | "node" | "publisher" | "link"; vhost: string | null; name: string };
}

/** A part that was not asked for keeps its last value. A failed one makes what rests on it unknown. */
export type Part<T> =
  { status: "seen"; at: number; source: Source; value: T } | { status: "not-asked" } | { status: "failed"; at: number; problem: Problem };

export type Source = "management" | "prometheus";

export interface Problem {
  kind: "unreachable" | "timeout" | "tls" | "denied" | "not-the-api" | "statistics-off" | "too-large" | "broker-error";
  /** One line that names the address and what came back. */
  message: string;
  fix: string;
  /** Set where the cluster has several addresses and none of them answers. */
  addressesTried?: number;
}

/** Something that Thump cannot see although the broker answers. */
export interface BlindSpot {
  /** Stable from poll to poll. */
  id: string;
  message: string;
  fix: string;
  /** True where queues go unwatched, which alerts. Anything else is only shown. */
  hidesQueues: boolean;
  /** What Thump lacks because of it. History from an earlier release does not say. */
  missing?: Data[];
}

/** A part of a snapshot, or figures within one. */
export type Data =
  | "overview"
  | "queues"
  | "counters"
  | "consumer-counts"
  | "consumers"
  | "channels"
  | "connections"
  | "nodes"
  | "node-figures"
  | "topology"
  | "links";

export interface Overview {
  version: string | null;
  clusterName: string | null;
  /** The management UI, without credentials. */
  managementUrl: string;
  /** Whom Thump signs in as, once the broker has said. */
  user?: { name: string; tags: string[] };
  queueCount: number | null;
  connectionCount: number | null;
  consumerCount: number | null;
  /** Running totals for the whole cluster. */
  published: number | null;
  unroutable: number | null;
  connectionsOpened: number | null;
  channelsOpened: number | null;
}

export interface QueueListing {
  /** Only a complete listing shows that a queue is gone. */
  complete: boolean;
  rows: Queue[];
}

export interface QueueId {
  vhost: string;
  name: string;
}

export type QueueType = "classic" | "quorum" | "stream";

export interface Queue extends QueueId {
  type: QueueType;
  state: "running" | "down" | "crashed" | "minority" | null;
  /** The home node or leader. */
  node: string | null;
  /** Of a quorum queue, a stream or a mirrored classic queue. */
  members: string[] | null;
  online: string[] | null;
  settings: QueueSettings;
  /** For a stream this is its retained log, not a backlog. */
  ready: number | null;
  unacked: number | null;
  readyBytes: number | null;
  /** Includes standbys. */
  consumers: number | null;
  /** Whatever the publisher of the head message wrote, in seconds. */
  headTimestampSeconds: number | null;
  counters: Counters;
  /** Returned messages that wait out a retry delay, and are neither ready nor unacked. Missing where there are none. */
  delayed?: number;
  /** Dead letters that it keeps until their target confirms them (at-least-once). Missing where there are none. */
  awaitingDeadLetter?: number;
  /** The ready messages of a quorum queue from RabbitMQ 4.3, by priority. Missing where none is ready. */
  readyByPriority?: Record<string, number>;
}

/** Where the value in force was set. A policy cannot raise a limit that an argument or an operator policy has set. */
export type SetBy = "argument" | "policy" | "operator-policy" | "default";

/** Arguments, policies and the broker's defaults, merged as the broker merges them. Null means not set. */
export interface QueueSettings {
  durable: boolean;
  exclusive: boolean;
  autoDelete: boolean;
  singleActiveConsumer: boolean;
  expiresSeconds: number | null;
  ttlSeconds: number | null;
  maxLength: number | null;
  maxLengthBytes: number | null;
  overflow: "drop-head" | "reject-publish" | "reject-publish-dlx";
  /** The empty string is the default exchange. */
  deadLetterExchange: string | null;
  deadLetterRoutingKey: string | null;
  deliveryLimit: number | null;
  maxPriority: number | null;
  consumerTimeoutSeconds: number | null;
  /** The one policy that applies, and the operator policy. These and the rest are missing where not set, and in history from 0.1.0. */
  policy?: string;
  operatorPolicy?: string;
  expiresSetBy?: SetBy;
  ttlSetBy?: SetBy;
  maxLengthSetBy?: SetBy;
  maxLengthBytesSetBy?: SetBy;
  deadLetterExchangeSetBy?: SetBy;
  deadLetterRoutingKeySetBy?: SetBy;
  deliveryLimitSetBy?: SetBy;
}

/** Running totals. Each is null until the broker has counted one, and can fall when a node leaves. */
export interface Counters {
  /** Leaves out dead letters. */
  publish: number | null;
  /** To manual-ack consumers, redeliveries included. */
  deliver: number | null;
  deliverNoAck: number | null;
  get: number | null;
  getNoAck: number | null;
  getEmpty: number | null;
  ack: number | null;
  redeliver: number | null;
}

export interface Consumer {
  vhost: string;
  queue: string;
  tag: string;
  /** The names of a `Channel` and a `Connection`. Without a channel (AMQP 1.0, MQTT, streams) no counter sees its work. */
  channel: string | null;
  connection: string | null;
  host: string | null;
  /** As the broker gives it: 0 is no limit of the consumer's own. */
  prefetch: number | null;
  manualAck: boolean;
  /** False for a standby. */
  active: boolean;
  /** Messages behind the end of a stream; stream-protocol consumers only. */
  lag: number | null;
  /** The consumer timeout in force, the broker's own setting included. Not every broker gives it. Missing in history from 0.1.0. */
  timeoutSeconds?: number | null;
}

export interface Channel {
  name: string;
  vhost: string;
  connection: string | null;
  host: string | null;
  node: string | null;
  consumers: number | null;
  /** Caps all of the channel's consumers together; 0 is no cap. */
  globalPrefetch: number | null;
  unacked: number | null;
  confirms: boolean;
  transactional: boolean;
  unconfirmed: number | null;
  /** Running totals, null until the broker has counted one. */
  publish: number | null;
  confirm: number | null;
  deliver: number | null;
  deliverNoAck?: number | null;
  ack: number | null;
  unroutable: number | null;
}

export interface Connection {
  name: string;
  vhost: string;
  /** The name that the client gave itself. */
  label: string | null;
  host: string | null;
  user: string | null;
  node: string | null;
  protocol: "amqp-0-9-1" | "amqp-1-0" | "mqtt" | "stomp" | "stream" | "other";
  /** True only once a publish has been held up, not for one that would be. */
  blocked: boolean;
  /** The client library, as it names itself. These and the rest are missing in history from 0.1.0. */
  product?: string | null;
  version?: string | null;
  /** How many it has open, and how many it may: 0 is no limit. */
  channels?: number | null;
  channelMax?: number | null;
  /** 0 is no heartbeat. */
  heartbeatSeconds?: number | null;
  /** On the broker's clock. */
  connectedAt?: number | null;
  /** Running totals of what the client has sent and been sent. They outlast its channels, whose own counters go when they close. */
  bytesFromClient?: number | null;
  bytesToClient?: number | null;
}

export interface BrokerNode {
  name: string;
  /** "unresponsive" is a node that the cluster still counts but that answers nothing. */
  state: "running" | "down" | "unresponsive";
  uptimeSeconds: number | null;
  memoryBytes: number | null;
  memoryLimitBytes: number | null;
  memoryAlarm: boolean;
  diskFreeBytes: number | null;
  diskFreeLimitBytes: number | null;
  diskAlarm: boolean;
  descriptors: number | null;
  descriptorLimit: number | null;
  partitionedFrom: string[];
}

export interface Topology {
  exchanges: Exchange[];
  /** Without the default exchange's implicit ones. */
  bindings: Binding[];
  /** Policies that ask for classic queue mirroring. */
  mirroringPolicies: { vhost: string; name: string }[];
}

export interface Exchange {
  vhost: string;
  name: string;
  type: string;
  alternateExchange: string | null;
}

export interface Binding {
  vhost: string;
  source: string;
  destination: string;
  destinationKind: "queue" | "exchange";
  routingKey: string;
}

export interface Link {
  kind: "shovel" | "federation";
  vhost: string;
  name: string;
  /** A shovel's source queue, or the federated queue. */
  queue: string | null;
  up: boolean;
  reason: string | null;
}
