/** What one node's Prometheus plugin says: the queues that it leads, and what its own channels have counted. */
import { keyOf } from "@/lib/text/keys";
import type { Counters, Queue, QueueId } from "@/lib/rabbitmq/snapshot";
import { type Labels, forEachChange, readLabels } from "./exposition";
import type { Scrape } from "./scrape";

type Gauges = Partial<Pick<Queue, "ready" | "unacked" | "readyBytes" | "consumers" | "headTimestampSeconds">> & { messages?: number };
type ChannelFigure = "consumers" | "unacked" | "unconfirmed" | "globalPrefetch" | "publish" | "confirm" | "unroutable";
export type Traffic = "publish" | "confirm" | "unroutable" | "connectionsOpened" | "channelsOpened";

/** A queue or a channel is there for as long as the page has a line on it. */
interface Mentioned {
  lines: number;
}

/** What a new page has changed. Counters are given as rises: a series goes when its channel closes, and starts again when its node does. */
export interface Changes {
  gauge(queueKey: string): void;
  count(queueKey: string, counter: keyof Counters, rise: number): void;
  traffic(counter: Traffic, rise: number): void;
}

const PREFIX = "rabbitmq_detailed_";

const QUEUE_GAUGES = {
  queue_messages: "messages",
  queue_messages_ready: "ready",
  queue_messages_unacked: "unacked",
  queue_messages_ready_bytes: "readyBytes",
  queue_consumers: "consumers",
  queue_head_message_timestamp: "headTimestampSeconds",
} as const;
// "_ack" marks the manual-ack counter: delivered_total and get_total count auto-ack only.
const DELIVERIES = {
  messages_delivered_ack_total: "deliver",
  messages_delivered_total: "deliverNoAck",
  get_ack_total: "get",
  get_total: "getNoAck",
  get_empty_total: "getEmpty",
  messages_acked_total: "ack",
  messages_redelivered_total: "redeliver",
} as const;
const CHANNEL_GAUGES = {
  channel_consumers: "consumers",
  channel_messages_unacked: "unacked",
  channel_messages_unconfirmed: "unconfirmed",
  channel_prefetch: "globalPrefetch",
} as const;
const CHANNEL_COUNTERS = {
  channel_messages_published_total: "publish",
  channel_messages_confirmed_total: "confirm",
  channel_messages_unroutable_returned_total: "unroutable",
  channel_messages_unroutable_dropped_total: "unroutable",
} as const;

const NODE_COUNTERS = { connections_opened_total: "connectionsOpened", channels_opened_total: "channelsOpened" } as const;
const QUEUE_COUNTERS: Record<string, keyof Counters> = {
  ...Object.fromEntries(
    Object.entries(DELIVERIES).flatMap(([name, counter]) => ["queue", "channel"].map((of) => [`${of}_${name}`, counter])),
  ),
  queue_exchange_messages_published_total: "publish",
  queue_messages_published_total: "publish",
};

const lookUp = <Value>(table: Record<string, Value>, name: string): Value | undefined =>
  Object.hasOwn(table, name) ? table[name] : undefined;

function mention<Entry extends Mentioned>(
  entries: Map<string, Entry>,
  key: string,
  moreLines: number,
  create: () => NoInfer<Entry>,
): Entry {
  const entry = entries.get(key) ?? create();
  entry.lines += moreLines;
  if (entry.lines > 0) entries.set(key, entry);
  else entries.delete(key);
  return entry;
}

export class NodeMetrics {
  /** The node's own figures, by the plugin's names. */
  readonly figures = new Map<string, number>();
  readonly queues = new Map<string, Mentioned & QueueId & { type?: string; gauges: Gauges }>();
  /** By process id. */
  readonly channels = new Map<string, Mentioned & { vhost?: string } & Partial<Record<ChannelFigure, number>>>();
  private page: Buffer = Buffer.alloc(0);

  constructor(public scrape: Scrape) {}

  take(scrape: Scrape, changes: Changes): void {
    // A queue's labels come again on each of its lines.
    const labelsRead = new Map<string, Labels>();
    forEachChange(this.page, scrape.page, (metric, written, before, now) => {
      const labels = (): Labels =>
        labelsRead.get(written) ?? (labelsRead.set(written, readLabels(written, scrape.escaped)).get(written) as Labels);
      const name = metric.slice(PREFIX.length);
      const rise = now === undefined ? null : now >= (before ?? 0) ? now - (before ?? 0) : now;
      const moreLines = Number(now !== undefined) - Number(before !== undefined);
      if (written === "") this.takeOwn(name, now, rise, changes);
      else if (name === "queue_info" || lookUp(QUEUE_GAUGES, name)) this.takeGauge(name, labels(), now, moreLines, changes);
      else if (lookUp(CHANNEL_GAUGES, name) ?? lookUp(CHANNEL_COUNTERS, name))
        this.takeChannel(name, labels(), now, rise, moreLines, changes);
      else if (rise !== null) takeCount(name, labels, rise, changes);
    });
    [this.scrape, this.page] = [scrape, scrape.page];
  }

  private takeOwn(name: string, now: number | undefined, rise: number | null, changes: Changes): void {
    const counter = lookUp(NODE_COUNTERS, name);
    if (counter && rise !== null) changes.traffic(counter, rise);
    if (now === undefined) this.figures.delete(name);
    else this.figures.set(name, now);
  }

  private takeGauge(metric: string, labels: Labels, now: number | undefined, moreLines: number, changes: Changes): void {
    const { vhost, queue: name, queue_type: type } = labels;
    if (!vhost || !name) return;
    const key = keyOf(vhost, name);
    const queue = mention(this.queues, key, moreLines, () => ({ lines: 0, vhost, name, gauges: {} }));
    const gauge = lookUp(QUEUE_GAUGES, metric);
    if (gauge) queue.gauges[gauge] = now;
    else queue.type = type;
    changes.gauge(key);
  }

  private takeChannel(
    metric: string,
    labels: Labels,
    now: number | undefined,
    rise: number | null,
    moreLines: number,
    changes: Changes,
  ): void {
    const channel = mention(this.channels, labels.channel ?? "", moreLines, () => ({ lines: 0 }));
    const [gauge, counter] = [lookUp(CHANNEL_GAUGES, metric), lookUp(CHANNEL_COUNTERS, metric)];
    if (gauge) channel[gauge] = now;
    if (!counter || rise === null) return;
    channel.vhost = labels.vhost;
    channel[counter] = (channel[counter] ?? 0) + rise;
    changes.traffic(counter, rise);
  }
}

function takeCount(metric: string, labels: () => Labels, rise: number, changes: Changes): void {
  const counter = lookUp(QUEUE_COUNTERS, metric);
  if (!counter) return;
  const { queue_vhost, vhost = queue_vhost, queue } = labels();
  if (vhost && queue) changes.count(keyOf(vhost, queue), counter, rise);
}
