import { type Ownership, type ServiceEntry, ownershipOf } from "@/lib/config/services";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import type { Service, Services } from "@/lib/engine/observe/services/state";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { addTo } from "@/lib/text/grouping";
import { fedQueues } from "./fed-queues";
import { MOST_ROWS } from "./most-rows";

export interface ServiceView extends Ownership {
  name: string;
  /** When its last connection closed. Null while it has one. */
  leftAt: number | null;
  instanceCount: number;
  /** The first few, those that consume first. */
  instances: InstanceView[];
  consumers: number;
  /** Those that it consumes, or last did. */
  queues: QueueId[];
  /** Those that its messages seem to reach. */
  feeds?: QueueId[];
  /** Over the last minute. Null if it has not published. */
  publishPerSecond: number | null;
}

export interface InstanceView {
  /** The broker's name for it. */
  connection: string;
  title: string;
  library: string | null;
  /** When Thump first saw it. */
  seenAt: number;
  consumers: number;
  channels: number | null;
}

function publishRate({ published }: Service, now: number): number | null {
  const last = published.at(-1);
  const first = published.find(([at]) => now - at <= DEPLOY_SECONDS * 1000);
  if (!last) return null;
  return first && first !== last ? ((last[1] - first[1]) * 1000) / (last[0] - first[0]) : first ? null : 0;
}

export function serviceViews(services: Services, states: QueueStates, entries: readonly ServiceEntry[], now: number): ServiceView[] {
  const queues = new Map<string, QueueId[]>();
  for (const [key, names] of Object.entries(services.consumedBy)) {
    const queue = states.queues[key]?.queue;
    if (queue) for (const name of names) addTo(queues, name, { vhost: queue.vhost, name: queue.name });
  }
  const instances = new Map<string, InstanceView[]>();
  for (const { service, connection, title, library, seenAt, consumers, channels } of Object.values(services.instances))
    addTo(instances, service, { connection, title, library, seenAt, consumers, channels: channels?.open ?? null });

  const fed = fedQueues(services, states);
  return Object.values(services.byName).map((service) => {
    const { name, leftAt } = service;
    const own = instances.get(name) ?? [];
    return {
      name,
      ...ownershipOf(entries, [name]),
      leftAt,
      instanceCount: own.length,
      instances: own.sort((a, b) => b.consumers - a.consumers).slice(0, MOST_ROWS),
      consumers: own.reduce((sum, { consumers }) => sum + consumers, 0),
      queues: queues.get(name) ?? [],
      feeds: fed.get(name),
      publishPerSecond: publishRate(service, now),
    };
  });
}
