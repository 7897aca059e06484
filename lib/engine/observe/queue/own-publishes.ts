/** What a queue's consumers publish themselves. The broker does not say where to. */
import type { Channel, Consumer } from "@/lib/rabbitmq/snapshot";
import type { Counts } from "@/lib/signals/republishing";
import { keyOf } from "@/lib/text/keys";
import type { Clients } from "./clients";

type OwnPublishes = Pick<Counts, "ownPublished" | "bytesFromClient" | "bytesToClient">;

interface Totals {
  byConnection: Map<string | null, number>;
  /** By vhost and host. */
  byHost: Map<string, number>;
}

const totalsByListing = new WeakMap<readonly Channel[], Totals>();

function totalsOf(channels: readonly Channel[]): Totals {
  const known = totalsByListing.get(channels);
  if (known) return known;
  const totals: Totals = { byConnection: new Map(), byHost: new Map() };
  for (const { connection, vhost, host, publish } of channels) {
    if (!publish) continue;
    const place = keyOf(vhost, host ?? "");
    totals.byConnection.set(connection, (totals.byConnection.get(connection) ?? 0) + publish);
    totals.byHost.set(place, (totals.byHost.get(place) ?? 0) + publish);
  }
  totalsByListing.set(channels, totals);
  return totals;
}

/** A Celery worker's tasks publish from other processes, on connections that only their host ties to it. */
export function ownPublishes(consumers: readonly Consumer[], channels: readonly Channel[], { celery, connections }: Clients): OwnPublishes {
  const { byConnection, byHost } = totalsOf(channels);
  const own = { ownPublished: 0, bytesFromClient: 0, bytesToClient: 0 };
  const counted = new Set<string>();
  for (const { connection, vhost, host } of consumers) {
    const isCelery = celery.has(connection);
    const key = isCelery ? keyOf(vhost, host ?? "") : connection;
    if (key === null || counted.has(key)) continue;
    counted.add(key);
    own.ownPublished += (isCelery ? byHost : byConnection).get(key) ?? 0;
    const listed = connections.get(key);
    own.bytesFromClient += listed?.bytesFromClient ?? 0;
    own.bytesToClient += listed?.bytesToClient ?? 0;
  }
  return own;
}
