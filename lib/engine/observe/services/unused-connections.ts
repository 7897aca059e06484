/** Counts the connections that each service has opened and then left alone. */
import type { Clients } from "@/lib/engine/observe/queue/clients";
import type { Channel } from "@/lib/rabbitmq/snapshot";
import { DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { followOpenCount } from "./open-count";
import type { Instance, Services } from "./state";

export function countUnusedConnections(services: Services, channels: readonly Channel[], { connections }: Clients, at: number): void {
  // Connections that opened while none were listed are found late, and the count stands still until their first minute is over.
  if (at - (services.unlistedAt ?? 0) <= (DEPLOY_SECONDS + STATISTICS_LAG_SECONDS) * 1000) return;
  // The plugin's channels do not name their connection, so every connection would look unused.
  if (channels.length > 0 && channels.every(({ connection }) => connection === null)) return;
  const consuming = new Set<string | null>();
  for (const { connection, consumers, deliver, ack } of channels) if (consumers || deliver || ack) consuming.add(connection);
  const tallies = new Map<string, { unused: number; inUse: number; newest?: Instance }>();
  for (const instance of Object.values(services.instances)) {
    const { connection, service, seenAt, hasConsumed, publishing } = instance;
    // What other protocols do is not counted by channel.
    if (connections.get(connection)?.protocol !== "amqp-0-9-1") continue;
    let tally = tallies.get(service);
    if (!tally) tallies.set(service, (tally = { unused: 0, inUse: 0 }));
    const firstMinuteEnd = seenAt + DEPLOY_SECONDS * 1000;
    if (hasConsumed || consuming.has(connection) || (publishing?.lastAt ?? 0) > firstMinuteEnd) tally.inUse++;
    else if (at > firstMinuteEnd) {
      tally.unused++;
      if (seenAt >= (tally.newest?.seenAt ?? 0)) tally.newest = instance;
    }
  }
  for (const service of Object.values(services.byName)) {
    const { unused = 0, inUse = 0, newest } = tallies.get(service.name) ?? {};
    if (!newest) delete service.unused;
    else
      service.unused = {
        count: followOpenCount(service.unused?.count, unused, null, at),
        inUse,
        newest: newest.title,
        vhost: newest.vhost,
      };
  }
}
