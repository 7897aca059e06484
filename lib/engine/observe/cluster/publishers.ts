import type { Channel, Connection, Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Client, describeClient } from "@/lib/signals/client-names";
import { type CounterRatio, newCounterRatio } from "@/lib/signals/counter-ratio";
import { SLOWEST_STATISTICS_SECONDS } from "@/lib/signals/timing";
import { isCurrent } from "./reachability";

export interface Publishers {
  /** Whether `all`, and whether `blocked`, still stand. */
  current: boolean;
  blockedCurrent: boolean;
  firstReadAt: number | null;
  /** The channels that have published. */
  all: Publisher[];
  blocked: Connection[];
  /** How often the broker renews a busy channel's figures, which its operator can change. */
  refreshSeconds: number;
}

type OfChannel = Pick<Channel, "name" | "vhost" | "connection" | "host" | "node" | "confirms" | "unconfirmed" | "confirm">;

export interface Publisher extends OfChannel {
  /** The name that the client gave its connection. */
  label: string | null;
  firstSeenAt: number;
  /** When its count of publishes last moved. */
  movedAt: number | null;
  /** Since when it has had unconfirmed publishes and no confirm. */
  waitingSince: number | null;
  /** Created here, and moved on by the baselines stage. */
  unroutable: CounterRatio;
}

export const newPublishers = (): Publishers => ({
  current: false,
  blockedCurrent: false,
  firstReadAt: null,
  all: [],
  blocked: [],
  refreshSeconds: SLOWEST_STATISTICS_SECONDS,
});

/** What the person on call knows it by. */
export const publisherName = (publisher: Client): string => describeClient(publisher);

export function observePublishers(publishers: Publishers, { channels, connections }: Snapshot): void {
  publishers.current = isCurrent(channels, publishers.current);
  publishers.blockedCurrent = isCurrent(connections, publishers.blockedCurrent);
  if (channels.status === "seen") followChannels(publishers, channels.value, channels.at);
  if (connections.status !== "seen") return;
  publishers.blocked = connections.value.filter(({ blocked }) => blocked);
  if (publishers.all.length === 0) return;
  const labels = new Map<string | null, string | null>();
  for (const { name, label } of connections.value) labels.set(name, label);
  for (const publisher of publishers.all) publisher.label ??= labels.get(publisher.connection) ?? null;
}

function followChannels(publishers: Publishers, channels: Channel[], at: number): void {
  publishers.firstReadAt ??= at;
  if (publishers.all.length === 0 && channels.every(({ publish }) => publish === null)) return;
  const known = new Map<string, Publisher>();
  for (const publisher of publishers.all) known.set(publisher.name, publisher);
  let shortestGapSeconds = Infinity;
  publishers.all = [];
  for (const channel of channels) {
    let publisher = known.get(channel.name);
    if (channel.publish !== null) {
      const reading = { at, part: channel.unroutable ?? 0, whole: channel.publish };
      publisher ??= newPublisher(channel, newCounterRatio(reading));
      if (channel.publish > publisher.unroutable.wholeTotal) {
        if (publisher.movedAt !== null) shortestGapSeconds = Math.min(shortestGapSeconds, (at - publisher.movedAt) / 1000);
        publisher.movedAt = at;
      }
      followConfirms(publisher, channel, at);
    }
    if (publisher) publishers.all.push(publisher);
  }
  // It falls at once and rises slowly, since a long gap may be no more than a quiet publisher.
  if (shortestGapSeconds === Infinity) return;
  publishers.refreshSeconds = Math.min(shortestGapSeconds, publishers.refreshSeconds + 1, SLOWEST_STATISTICS_SECONDS);
}

function newPublisher(
  { name, vhost, connection, host, node, confirms, unconfirmed, confirm }: Channel,
  unroutable: CounterRatio,
): Publisher {
  const history = { label: null, firstSeenAt: unroutable.at, movedAt: null, waitingSince: null, unroutable };
  return { name, vhost, connection, host, node, confirms, unconfirmed, confirm, ...history };
}

function followConfirms(publisher: Publisher, { confirms, unconfirmed, confirm }: Channel, at: number): void {
  if (unconfirmed === null) return;
  // The broker counts no nacks: they show only as fewer publishes unconfirmed.
  const answered = confirm !== publisher.confirm || unconfirmed < (publisher.unconfirmed ?? 0);
  if (unconfirmed === 0) publisher.waitingSince = null;
  else if (answered || publisher.waitingSince === null) publisher.waitingSince = at;
  publisher.confirms = confirms;
  publisher.unconfirmed = unconfirmed;
  publisher.confirm = confirm;
}
