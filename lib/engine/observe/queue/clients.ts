import { addTo } from "@/lib/text/grouping";
import type { Channel, Connection, Consumer } from "@/lib/rabbitmq/snapshot";
import { celeryConnections } from "@/lib/signals/celery";
import { describeClient } from "@/lib/signals/client-names";
import { queueKey } from "@/lib/signals/queue-key";
import type { QueueStates, QueueState } from "./state";

/** Who is connected, indexed for look-up. */
export interface Clients {
  /** The lists that were indexed. */
  from: Pick<QueueStates, "consumers" | "channels" | "channelsAt" | "connections">;
  byQueue: ReadonlyMap<string, Consumer[]>;
  channels: ReadonlyMap<string, Channel>;
  connections: ReadonlyMap<string, Connection>;
  /** Channels that consume from more than one queue, whose figures say nothing of any one. */
  sharedChannels: ReadonlySet<string>;
  /** Each Celery worker's name, by its connection. */
  celery: ReadonlyMap<string | null, string>;
}

function byName<Row extends { name: string }>(rows: readonly Row[] | null): Map<string, Row> {
  const index = new Map<string, Row>();
  for (const row of rows ?? []) index.set(row.name, row);
  return index;
}

function indexConsumers(consumers: readonly Consumer[] | null): Pick<Clients, "byQueue" | "sharedChannels" | "celery"> {
  const byQueue = new Map<string, Consumer[]>();
  const queueOfChannel = new Map<string, string>();
  const sharedChannels = new Set<string>();
  for (const consumer of consumers ?? []) {
    const key = queueKey({ vhost: consumer.vhost, name: consumer.queue });
    addTo(byQueue, key, consumer);
    if (consumer.channel === null) continue;
    if ((queueOfChannel.get(consumer.channel) ?? key) !== key) sharedChannels.add(consumer.channel);
    queueOfChannel.set(consumer.channel, key);
  }
  return { byQueue, sharedChannels, celery: celeryConnections(consumers) };
}

/** Indexes only the lists that are not the very ones behind `before`. */
export function clientsOf({ consumers, channels, channelsAt, connections }: QueueStates, before: Clients | null): Clients {
  const { byQueue, sharedChannels, celery } = before?.from.consumers === consumers ? before : indexConsumers(consumers);
  return {
    from: { consumers, channels, channelsAt, connections },
    byQueue,
    sharedChannels,
    celery,
    channels: before?.from.channels === channels ? before.channels : byName(channels),
    connections: before?.from.connections === connections ? before.connections : byName(connections),
  };
}

const NOBODY: readonly Consumer[] = [];

/** Null where the broker does not say. */
export function consumersOf({ byQueue }: Clients, { key, queue }: QueueState): readonly Consumer[] | null {
  // A quorum queue's consumer that was cancelled for its timeout stays on the broker's list, and is missing only from the queue's count.
  if (queue.consumers === 0 && queue.type === "quorum") return NOBODY;
  return byQueue.get(key) ?? (queue.consumers === 0 ? NOBODY : null);
}

/** "billing-worker on 10.0.0.7", with whatever more it takes to tell it from its replicas. */
export function clientName({ connection: name, host, tag, vhost, queue }: Consumer, { connections, byQueue, celery }: Clients): string {
  if (name === null) return host ?? tag;
  const own = connections.get(name);
  const isAlike = ({ connection }: Consumer): boolean => {
    const other = connections.get(connection ?? "");
    return other !== undefined && other !== own && other.label === own?.label && other.host === own.host;
  };
  return celery.get(name) ?? describeClient(own ?? { name, host }, byQueue.get(queueKey({ vhost, name: queue }))?.some(isAlike));
}
