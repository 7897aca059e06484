import type { Policy } from "@/lib/config/policy";
import { queuePolicy } from "@/lib/config/resolve";
import type { ClusterView } from "@/lib/engine/views/cluster-view";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Channel, Connection, Consumer, Topology } from "@/lib/rabbitmq/snapshot";
import { celeryConnections } from "@/lib/signals/celery";
import { queueKey } from "@/lib/signals/queue-key";
import { groupBy } from "@/lib/text/grouping";

/** The latest of everything that was seen of one cluster. A part that was never seen is null. */
export interface Evidence {
  cluster: ClusterView;
  queues: QueueView[];
  consumers: Consumer[] | null;
  channels: Channel[] | null;
  connections: Connection[] | null;
  topology: Topology | null;
}

/** The input of an audit. */
export interface AuditInput {
  clusters: Evidence[];
  policy: Policy;
  /** False where it was left by a worker that has stopped. */
  current: boolean;
}

export const PARTS = ["consumers", "channels", "connections", "topology"] as const;
export type PartName = (typeof PARTS)[number];

export interface Subscription {
  consumer: Consumer;
  channel: Channel | undefined;
  connection: Connection | undefined;
  /** It is, or may be, under a limit for its whole channel. */
  channelWideLimit: boolean;
}

export interface AuditedQueue extends QueueView {
  critical: boolean;
  subscriptions: Subscription[];
}

/** Evidence, joined up for the checks. */
export interface AuditedCluster {
  cluster: ClusterView;
  /** Without temporary ones: what they hold is meant to go with their client. */
  queues: AuditedQueue[];
  /** Of every queue. */
  queueKeys: Set<string>;
  channels: Channel[];
  connections: Map<string | null, Connection>;
  topology: Topology;
  roundTripSeconds: number;
}

const byName = <Item extends { name: string }>(items: Item[] | null): Map<string | null, Item> =>
  new Map(items?.map((item) => [item.name, item]));

export function auditedCluster(evidence: Evidence, policy: Policy): AuditedCluster {
  const [channels, connections] = [byName(evidence.channels), byName(evidence.connections)];
  const consumers = groupBy(evidence.consumers ?? [], ({ vhost, queue }) => queueKey({ vhost, name: queue }));
  const celery = celeryConnections(evidence.consumers);
  const queues = evidence.queues.map((view) => ({
    ...view,
    critical: queuePolicy(policy, { ...view.queue, cluster: view.cluster }).critical?.value ?? false,
    subscriptions: (consumers.get(queueKey(view)) ?? []).map((consumer) => ({
      consumer,
      channel: channels.get(consumer.channel),
      connection: connections.get(consumer.connection),
      channelWideLimit: channels.get(consumer.channel)?.globalPrefetch !== 0 || (!consumer.prefetch && celery.has(consumer.connection)),
    })),
  }));
  return {
    cluster: evidence.cluster,
    queues: queues.filter(({ role, critical }) => critical || role !== "temporary"),
    queueKeys: new Set(queues.map(queueKey)),
    channels: evidence.channels ?? [],
    connections,
    topology: evidence.topology ?? { exchanges: [], bindings: [], mirroringPolicies: [] },
    roundTripSeconds: policy.audit.round_trip,
  };
}

/** A connection's own name holds a port, and so changes each time. This one lasts, so the config can match it. */
export function clientName(connection: Pick<Connection, "label" | "user" | "host"> | undefined): string {
  return connection?.label ?? ([connection?.user, connection?.host].filter(Boolean).join("@") || "an unnamed client");
}
