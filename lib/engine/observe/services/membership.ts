/** Sorts the open connections into services, and finds which services consume each queue. */
import { isDeepStrictEqual } from "node:util";
import { type ServiceEntry, configuredServiceName } from "@/lib/config/services";
import type { Clients } from "@/lib/engine/observe/queue/clients";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import type { Connection, Consumer } from "@/lib/rabbitmq/snapshot";
import { type Client, celeryWorkerOf, describeClient, inferServiceName } from "@/lib/signals/client-names";
import { isTemporaryName } from "@/lib/signals/queue-names";
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";
import { type Instance, type Services, nameKey } from "./state";

export interface Membership {
  /** By service name, each connection with its consumers on lasting queues. */
  members: Map<string, { instance: Instance; consumers: Consumer[] }[]>;
  closed: Instance[];
  /** Services that gained or lost an open connection because they were regrouped, which is no change on the broker. */
  regrouped: Set<string>;
  /** The keys of the queues whose services have changed. */
  reassigned: string[];
}

export interface MembershipSources {
  cluster: string;
  clients: Clients;
  states: QueueStates;
  entries: readonly ServiceEntry[];
  now: number;
}

type Listed = Client & Pick<Connection, "vhost" | "version">;

/** Reply and control queues are named anew for each run, and say nothing of which service it is. */
function isLasting({ vhost, queue: name }: Consumer, { queues }: QueueStates): boolean {
  return !isTemporaryName(name) && !queues[keyOf(vhost, name)]?.queue.settings.exclusive;
}

/** The two lists are read apart. A consumer whose connection is not listed yet waits for that, unless connections are never listed. */
function listedConnections(services: Services, { connections, from }: Clients, byConnection: Map<string, Consumer[]>): Listed[] {
  const listed: Listed[] = [...connections.values()];
  for (const [name, [first]] of byConnection) {
    const isKnown = from.connections === null || nameKey(name) in services.instances;
    if (first && isKnown && !connections.has(name)) listed.push({ name, vhost: first.vhost, host: first.host });
  }
  return listed;
}

function instanceOf(
  connection: Listed,
  all: Consumer[],
  lasting: Consumer[],
  known: Instance | undefined,
  sources: MembershipSources,
): Instance {
  const { name, vhost, label = null, user = null, host, product, version } = connection;
  const queues = lasting.map(({ queue }) => queue);
  const worker = all.map(({ queue }) => celeryWorkerOf(queue)).find(Boolean);
  const isUnlisted = !("label" in connection) && sources.clients.from.connections !== null;
  // A Celery worker may be listed with its tasks' queue a moment before its control queue.
  const isSettled = known && (isUnlisted || (known.hasConsumed && (worker === undefined || worker === known.title)));
  if (isSettled && (isUnlisted || queues.length === 0)) return Object.assign(known, { consumers: lasting.length });
  const inferred = isSettled ? known.inferred : inferServiceName(connection, queues, worker);
  const facts = { service: inferred, connection: label, user, host, queues, vhost, cluster: sources.cluster };
  return Object.assign(known ?? { connection: name, vhost, seenAt: sources.now, publishing: null, channels: null }, {
    service: configuredServiceName(sources.entries, facts) ?? inferred,
    inferred,
    hasConsumed: Boolean(known?.hasConsumed) || queues.length > 0,
    title: isSettled ? known.title : (worker ?? describeClient(connection)),
    library: product ? [product, version].filter(Boolean).join(" ") : null,
    consumers: lasting.length,
  });
}

/** A queue that nobody consumes now stays with the services that last did. */
function updateConsumedBy({ consumedBy }: Services, { members, reassigned }: Membership): void {
  const byQueue = new Map<string, Map<string, number>>();
  for (const [service, connections] of members) {
    for (const { vhost, queue } of connections.flatMap(({ consumers }) => consumers)) {
      const key = keyOf(vhost, queue);
      const counts = byQueue.get(key) ?? new Map<string, number>();
      byQueue.set(key, counts.set(service, (counts.get(service) ?? 0) + 1));
    }
  }
  for (const [key, counts] of byQueue) {
    const names = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1)).map(([service]) => service);
    if (!isDeepStrictEqual(names, consumedBy[key])) reassigned.push(key);
    consumedBy[key] = names;
  }
}

export function updateMembership(services: Services, sources: MembershipSources): Membership {
  const { clients, states } = sources;
  const byConnection = new Map<string, Consumer[]>();
  for (const consumer of clients.from.consumers ?? []) if (consumer.connection !== null) addTo(byConnection, consumer.connection, consumer);

  const membership: Membership = { members: new Map(), closed: [], regrouped: new Set(), reassigned: [] };
  const instances: Services["instances"] = {};
  for (const connection of listedConnections(services, clients, byConnection)) {
    const key = nameKey(connection.name);
    const known = services.instances[key];
    const before = known?.consumers ? known.service : undefined;
    const all = byConnection.get(connection.name) ?? [];
    const consumers = all.filter((consumer) => isLasting(consumer, states));
    const instance = (instances[key] = instanceOf(connection, all, consumers, known, sources));
    if (before !== undefined && before !== instance.service) membership.regrouped.add(before).add(instance.service);
    addTo(membership.members, instance.service, { instance, consumers });
  }
  for (const [key, instance] of Object.entries(services.instances)) if (!instances[key]) membership.closed.push(instance);
  services.instances = instances;
  updateConsumedBy(services, membership);
  return membership;
}
