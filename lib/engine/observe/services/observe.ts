/** Takes one poll into what is known of the services. */
import type { Change } from "@/lib/engine/observe/changes/change";
import { consumerChange, departureChange, publisherChange } from "@/lib/engine/observe/changes/of-services";
import type { Clients } from "@/lib/engine/observe/queue/clients";
import type { QueueChanges } from "@/lib/engine/observe/queue/observe";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { DEPLOY_SECONDS, ROLLING_DEPLOY_SECONDS } from "@/lib/signals/timing";
import { list } from "@/lib/text/quantities";
import { observeChannels } from "./channels";
import { followDepartures, noteDeparture } from "./departures";
import { type Membership, type MembershipSources, updateMembership } from "./membership";
import { type ConsumerSet, NO_CONSUMERS, type Services, nameKey } from "./state";
import { countUnusedConnections } from "./unused-connections";

/** Long enough for a weekly job's service to be known again. */
const REMEMBERED_MS = 8 * 86_400_000;

type Lists = Pick<Clients["from"], "consumers" | "connections"> & Pick<MembershipSources, "entries">;

/** What each cluster's services were last worked out from. */
const lastSources = new WeakMap<Services, Lists>();

function sameRows<Row>(one: readonly Row[] | null, other: readonly Row[] | null, keys: (keyof Row)[]): boolean {
  if (one === other || !one || !other) return one === other;
  return one.length === other.length && one.every((row, index) => keys.every((key) => row[key] === other[index]?.[key]));
}

const sameSources = (last: Lists | undefined, { entries, consumers, connections }: Lists): boolean =>
  last?.entries === entries &&
  sameRows(last.consumers, consumers, ["connection", "queue", "prefetch"]) &&
  sameRows(last.connections, connections, ["name", "label"]);

const allOf = (values: (string | number | null)[]): string =>
  list([...new Set(values.flatMap((value) => (value === null ? [] : String(value))))].sort());

function consumerSetOf(members: NonNullable<ReturnType<Membership["members"]["get"]>> = []): ConsumerSet {
  const consuming = members.filter(({ consumers }) => consumers.length > 0);
  return {
    counts: Object.fromEntries(consuming.map(({ instance, consumers }) => [nameKey(instance.connection), consumers.length])),
    library: allOf(consuming.map(({ instance }) => instance.library)),
    prefetch: allOf(consuming.flatMap(({ consumers }) => consumers.map(({ prefetch }) => (prefetch === 0 ? "unlimited" : prefetch)))),
  };
}

/** Gives the keys of the queues whose services have changed. */
function updateServices(services: Services, sources: MembershipSources, changes: Change[]): string[] {
  const { now } = sources;
  const { members, closed, regrouped, reassigned } = updateMembership(services, sources);
  for (const instance of closed) noteDeparture(services, instance, now);
  for (const name of members.keys())
    services.byName[nameKey(name)] ??= { name, leftAt: null, consumers: NO_CONSUMERS, rollout: null, published: [], longestRunSeconds: 0 };

  // What is found in the first moments was there before Thump.
  const isStarting = now - (services.firstListedAt ??= now) < (DEPLOY_SECONDS * 1000) / 4;
  const withQueues = new Set(Object.values(services.consumedBy).flat());
  for (const [key, service] of Object.entries(services.byName)) {
    const { name } = service;
    const consumers = consumerSetOf(members.get(name));
    const change = isStarting || regrouped.has(name) ? null : consumerChange(service, consumers, now);
    if (change) changes.push(change);
    service.consumers = consumers;
    service.leftAt = members.has(name) ? null : (service.leftAt ?? now);
    const isWorthKeeping = withQueues.has(name) || service.published.length > 1 || service.longestRunSeconds > 0;
    if (service.leftAt !== null && (!isWorthKeeping || regrouped.has(name) || now - service.leftAt > REMEMBERED_MS))
      delete services.byName[key];
  }
  return reassigned;
}

/** A connection that has just become a steady publisher, where its service had none. */
function newPublishers({ instances, firstListedAt }: Services, readBefore: number, now: number): Change[] {
  const publishers = Object.values(instances).filter(({ publishing, hasConsumed }) => publishing && !hasConsumed);
  const steadyAt = (since = Infinity): number => since + ROLLING_DEPLOY_SECONDS * 1000;
  return publishers.flatMap((instance) => {
    const { publishing, service, seenAt } = instance;
    const isNew = publishing?.lastAt === now && seenAt !== firstListedAt && publishing.since - seenAt < DEPLOY_SECONDS * 1000;
    if (!isNew || steadyAt(publishing.since) <= readBefore || steadyAt(publishing.since) > now) return [];
    const hasOlder = publishers.some((other) => other.service === service && steadyAt(other.publishing?.since) <= readBefore);
    return hasOlder ? [] : [publisherChange(instance)];
  });
}

/** Gives what changed. Queues whose services have changed are added to `outdated`. */
export function observeServices(
  services: Services,
  { channels, connections: listed }: Snapshot,
  { gone, outdated }: QueueChanges,
  sources: MembershipSources,
): Change[] {
  const { clients, states, entries, now } = sources;
  const { consumers, connections } = clients.from;
  const changes: Change[] = [];
  for (const { key } of gone) delete services.consumedBy[key];
  const isSame = sameSources(lastSources.get(services), { consumers, connections, entries });
  // A node that hangs or leaves takes its clients out of the lists for a while.
  const areListed = consumers !== null && states.blindBecause === null;
  if (areListed) {
    lastSources.set(services, { consumers, connections, entries });
    if (!isSame) for (const key of updateServices(services, sources, changes)) if (states.queues[key]) outdated.push(states.queues[key]);
  }
  if (!areListed || listed.status === "failed") services.unlistedAt = now;
  if (channels.status === "seen") {
    observeChannels(services, channels.value, clients, channels.at);
    countUnusedConnections(services, channels.value, clients, channels.at);
    changes.push(...newPublishers(services, services.channelsAt, channels.at));
    services.channelsAt = channels.at;
  }
  return changes.concat(followDepartures(services, states, now).map(departureChange));
}
