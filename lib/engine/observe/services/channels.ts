/** Follows what each connection's channels show: how many it has open, and how much it publishes. */
import type { Clients } from "@/lib/engine/observe/queue/clients";
import type { Channel } from "@/lib/rabbitmq/snapshot";
import { DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { noteDeparture } from "./departures";
import { followOpenCount } from "./open-count";
import { type Instance, type Service, type Services, nameKey } from "./state";

/** Gives how many it has published since the last reading. The sum falls when a channel closes, which hides that step's publishes. */
function countPublishes(instance: Instance, total: number, at: number): number {
  const publishing = (instance.publishing ??= { total, since: at, count: 0, lastAt: at });
  const published = Math.max(0, total - publishing.total);
  publishing.total = total;
  if (published === 0) return 0;
  // A longer pause than a deploy's ends a steady run of publishing.
  if (at - publishing.lastAt > DEPLOY_SECONDS * 1000) Object.assign(publishing, { since: at, count: 0 });
  else publishing.count += published;
  publishing.lastAt = at;
  return published;
}

function addPublished({ published }: Service, count: number, at: number): void {
  published.push([at, (published.at(-1)?.[1] ?? 0) + count]);
  while (at - (published[1]?.[0] ?? at) >= WINDOW_SECONDS * 1000) published.shift();
}

export function observeChannels(services: Services, channels: readonly Channel[], { connections }: Clients, at: number): void {
  const sums = new Map<string, { open: number; published: number | null }>();
  for (const { connection, publish } of channels) {
    if (connection === null) continue;
    let sum = sums.get(connection);
    if (!sum) sums.set(connection, (sum = { open: 0, published: null }));
    sum.open++;
    if (publish !== null) sum.published = (sum.published ?? 0) + publish;
  }
  const byService = new Map<string, number>();
  for (const [connection, { open, published }] of sums) {
    const instance = services.instances[nameKey(connection)];
    if (!instance) continue;
    instance.channels = followOpenCount(instance.channels, open, connections.get(connection)?.channelMax || null, at);
    if (published !== null)
      byService.set(instance.service, (byService.get(instance.service) ?? 0) + countPublishes(instance, published, at));
  }
  // The broker closes a channel for an error, and a client that opens no other stays connected and publishes nothing.
  for (const instance of Object.values(services.instances)) {
    const isOverdue = instance.publishing && at - instance.publishing.lastAt >= 2 * STATISTICS_LAG_SECONDS * 1000;
    if (!isOverdue || typeof sums.get(instance.connection)?.published === "number") continue;
    noteDeparture(services, instance, at);
    instance.publishing = null;
  }
  for (const [name, count] of byService) {
    const service = services.byName[nameKey(name)];
    if (service) addPublished(service, count, at);
  }
}
