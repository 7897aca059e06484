import type { Binding, QueueId, QueueListing, Snapshot, Topology } from "@/lib/rabbitmq/snapshot";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { keyOf } from "@/lib/text/keys";

/** The ways into queues that have lately gone, which is why publishes turn unroutable. */
export interface Routes {
  readAt: number | null;
  bindings: Binding[];
  /** Those that nothing had replaced when they were missed, oldest first. */
  lost: LostBinding[];
  listedAt: number | null;
  /** Queues that come and go with their consumer, by `keyOf`. */
  temporary: Record<string, TemporaryQueue>;
}

export interface LostBinding extends Binding {
  /** It was removed between these two times. */
  lastSeenAt: number;
  missedAt: number;
  /** When an anomaly was last put down to it, which keeps it from being forgotten. */
  blamedAt: number | null;
  /** It is kept all the same, so that the blame does not pass to one that went earlier. */
  restored: boolean;
}

/** A queue that was being published to until it went. */
export interface Deleted extends QueueId {
  lastSeenAt: number;
}

interface TemporaryQueue {
  firstAt: number;
  firstPublished: number;
  lastAt: number;
  perSecond: number;
  isBound?: true;
}

/** How long after a binding goes, or a subscriber leaves, a rise in unroutable publishes is put down to it. */
const BLAME_MS = { binding: 600_000, subscriber: 120_000 };
const MOST_LOST = 100;

export const newRoutes = (): Routes => ({ readAt: null, bindings: [], lost: [], listedAt: null, temporary: {} });

export function observeRoutes(routes: Routes, { queues, topology }: Snapshot): void {
  if (queues.status === "seen") noteTemporary(routes, queues.value, queues.at);
  if (topology.status === "seen") {
    if (topology.value.bindings !== routes.bindings) noteLost(routes, topology.value, topology.at);
    routes.readAt = topology.at;
  }
}

/** Call after anomaly detection, so that a gap in polling does not forget a binding that is still to be blamed. */
export function forgetLost(routes: Routes, now: number): void {
  if (routes.lost.length > 0) routes.lost = routes.lost.filter(({ missedAt, blamedAt }) => now - (blamedAt ?? missedAt) < BLAME_MS.binding);
}

function noteTemporary(routes: Routes, { rows, complete }: QueueListing, at: number): void {
  const { temporary } = routes;
  for (const { vhost, name, settings, counters } of rows) {
    if (!settings.exclusive && !settings.autoDelete && settings.expiresSeconds === null) continue;
    const published = counters.publish ?? 0;
    const queue = (temporary[keyOf(vhost, name)] ??= { firstAt: at, firstPublished: published, lastAt: at, perSecond: 0 });
    queue.lastAt = at;
    if (at > queue.firstAt) queue.perSecond = Math.max(0, published - queue.firstPublished) / ((at - queue.firstAt) / 1000);
  }
  if (!complete) return;
  routes.listedAt = at;
  // One that is gone is kept until a reading of the bindings has missed it too.
  const keptFrom = Math.max(at - BLAME_MS.binding, Math.min(at - BLAME_MS.subscriber, routes.readAt ?? at));
  for (const key in temporary) if ((temporary[key]?.lastAt ?? 0) < keptFrom) delete temporary[key];
}

function noteLost(routes: Routes, { exchanges, bindings }: Topology, at: number): void {
  const byName = new Map(exchanges.map((exchange) => [keyOf(exchange.vhost, exchange.name), exchange]));
  const routeOf = ({ vhost, source, routingKey }: Binding): string => keyOf(keyOf(vhost, source), routingKey);
  const open = new Set(bindings.map(routeOf));
  const bound = new Set(bindings.map(({ vhost, source }) => keyOf(vhost, source)));
  const leadsNowhere = (binding: Binding): boolean => {
    if (open.has(routeOf(binding))) return false;
    const source = keyOf(binding.vhost, binding.source);
    const exchange = byName.get(source);
    // Publishing to an exchange that is gone is an error on the channel, not an unroutable message.
    if (!exchange) return false;
    const caughtElsewhere = exchange.alternateExchange !== null && bound.has(keyOf(binding.vhost, exchange.alternateExchange));
    return !caughtElsewhere && !(exchange.type === "fanout" && bound.has(source));
  };
  for (const { vhost, destination } of bindings) {
    const temporary = routes.temporary[keyOf(vhost, destination)];
    if (temporary) temporary.isBound = true;
  }
  const missed = routes.bindings
    .filter((binding) => leadsNowhere(binding) && !routes.temporary[keyOf(binding.vhost, binding.destination)])
    .map((binding) => ({ ...binding, lastSeenAt: routes.readAt ?? at, missedAt: at, blamedAt: null, restored: false }));
  for (const binding of routes.lost) binding.restored ||= !leadsNowhere(binding);
  routes.lost = [...routes.lost, ...missed].slice(-MOST_LOST);
  routes.bindings = bindings;
}

/** Every queue is bound to the default exchange by its name, and the broker does not list that. It goes and comes back with the queue. */
export function followDefaultBindings(routes: Routes, deleted: Deleted[], exists: (queue: QueueId) => boolean, at: number): void {
  for (const binding of routes.lost)
    binding.restored ||= binding.source === "" && exists({ vhost: binding.vhost, name: binding.destination });
  if (deleted.length === 0) return;
  // One that had a binding of its own is missed by that.
  const others = [...routes.bindings, ...routes.lost.filter(({ restored }) => !restored)];
  const bound = new Set(others.map(({ vhost, destination }) => keyOf(vhost, destination)));
  const missed = deleted
    .filter(({ vhost, name }) => !routes.temporary[keyOf(vhost, name)] && !bound.has(keyOf(vhost, name)))
    .map(({ vhost, name, lastSeenAt }): LostBinding => {
      const binding: Binding = { vhost, source: "", destination: name, destinationKind: "queue", routingKey: name };
      return { ...binding, lastSeenAt, missedAt: at, blamedAt: null, restored: false };
    });
  routes.lost = [...routes.lost, ...missed].slice(-MOST_LOST);
}

/** The bindings that went last before a rise that began at `since`, in one vhost or (null) in any, and are still gone. */
export function lostBefore({ lost }: Routes, since: number, vhost: string | null): LostBinding[] {
  const earlier = lost.filter((binding) => binding.lastSeenAt <= since && (vhost === null || binding.vhost === vhost));
  return earlier.filter(({ missedAt, restored }) => !restored && missedAt === earlier.at(-1)?.missedAt);
}

/** A client's reply queue has no binding and is soon gone, and one goes every few seconds wherever there are many clients. */
const mayBeSubscriber = ({ isBound, firstAt, lastAt }: TemporaryQueue): boolean => isBound ?? lastAt - firstAt >= DEPLOY_SECONDS * 1000;

/** What subscribers' temporary queues that went away around `since` had been taking. */
export function unsubscribedPerSecond({ temporary, listedAt }: Routes, since: number): number {
  let perSecond = 0;
  for (const queue of Object.values(temporary).filter(mayBeSubscriber)) {
    if (queue.lastAt < (listedAt ?? 0) && queue.lastAt <= since && since - queue.lastAt < BLAME_MS.subscriber) perSecond += queue.perSecond;
  }
  return perSecond;
}
