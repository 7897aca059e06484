/** Scrapes every node's Prometheus plugin, and converts the metrics to a snapshot's parts. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { sum } from "@/lib/rabbitmq/management/replies/fields";
import { nodeWithoutFigures } from "@/lib/rabbitmq/management/replies/nodes";
import { noAnswer } from "@/lib/rabbitmq/http/problems";
import { Reading } from "@/lib/rabbitmq/http/reading";
import type { BrokerNode, Channel, Overview, Problem } from "@/lib/rabbitmq/snapshot";
import { NodeMetrics, type Traffic } from "./node-metrics";
import { QueueCounts } from "./queue-counts";
import { type Extent, type Scrape, getScrape } from "./scrape";

export class PluginSource {
  /** The nodes that answered the last `read`, by their names. */
  scraped = new Map<string, NodeMetrics>();
  /** When the last of them answered. */
  scrapedAt = -Infinity;
  readonly queues = new QueueCounts();
  private readonly nodes = new Map<string, NodeMetrics>();
  private readonly totals: Partial<Record<Traffic, number>> = {};
  private byClient = new Map<Client, Reading<Scrape>>();
  private extent: Extent = "everything";
  private inRound = false;

  constructor(clients: Client[]) {
    this.use(clients);
  }

  private get readings(): Reading<Scrape>[] {
    return [...this.byClient.values()];
  }

  get hasAddresses(): boolean {
    return this.byClient.size > 0;
  }

  /** Scrapes these from now on, and no others. */
  use(clients: Client[]): void {
    for (const client of this.byClient.keys()) if (!clients.includes(client)) client.abortAll();
    this.byClient = new Map(clients.map((client) => [client, this.byClient.get(client) ?? this.readingOf(client)]));
  }

  private readingOf(client: Client): Reading<Scrape> {
    const ask = () => {
      const last = this.nodes.get(reading.value?.node ?? "");
      return getScrape(client, this.extent, last && { version: last.scrape.version, queues: last.queues.size });
    };
    const reading: Reading<Scrape> = new Reading(ask, { overdue: (ms) => noAnswer(client.target, ms) });
    return reading;
  }

  /** The addresses that gave nothing, each with the node that it last answered for. */
  get failures(): { node: string | undefined; problem: Problem; since: number }[] {
    return this.readings.flatMap(({ trouble, value }) => (trouble ? [{ node: value?.node, ...trouble }] : []));
  }

  /** Gives false while a node that is always slow has yet to answer: its peers' figures alone would be a part of each total. */
  async read(deadline: number, extent: Extent): Promise<boolean> {
    this.extent = extent;
    if (!this.inRound) this.scraped = new Map();
    const parts = await Promise.all(this.readings.map((reading) => reading.read(deadline, !this.inRound)));
    for (const part of parts) if (part.status === "seen") this.take(part.value, part.at);
    this.inRound = this.readings.some((reading) => reading.isWaiting && !reading.trouble);
    return !this.inRound;
  }

  private take(scrape: Scrape, at: number): void {
    this.scrapedAt = Math.max(this.scrapedAt, at);
    const { queues, totals } = this;
    const node = this.nodes.get(scrape.node) ?? new NodeMetrics(scrape);
    node.take(scrape, {
      gauge: (key) => queues.touch(key),
      count: (key, counter, rise) => queues.count(key, counter, rise),
      traffic: (counter, rise) => (totals[counter] = (totals[counter] ?? 0) + rise),
    });
    for (const nodes of [this.nodes, this.scraped]) nodes.set(scrape.node, node);
  }

  /** The plugin knows a channel only by its process id. */
  channels(): Channel[] {
    const unknown = { connection: null, host: null, deliver: null, ack: null, transactional: false };
    return [...this.scraped].flatMap(([node, { channels }]) =>
      [...channels].map(([id, channel]) => {
        const { vhost = "/", consumers = null, unacked = null, unconfirmed = null, globalPrefetch = 0 } = channel;
        const { publish = null, confirm = null, unroutable = null } = channel;
        const confirms = Boolean(sum(confirm, unconfirmed));
        const counts = { consumers, globalPrefetch, unacked, confirms, unconfirmed, publish, confirm, unroutable };
        return { name: `${id} on ${node}`, vhost, node, ...counts, ...unknown };
      }),
    );
  }

  /** A node with its figures. One that gave none this time keeps the alarms that it had: silence does not end them. */
  node(name: string, state: BrokerNode["state"]): BrokerNode {
    const last = this.nodes.get(name);
    if (!last || state === "down") return nodeWithoutFigures(name, state);
    const node = nodeIn(last);
    const { memoryAlarm, diskAlarm } = node;
    return state === "running" && this.scraped.has(name) ? node : { ...nodeWithoutFigures(name, state), memoryAlarm, diskAlarm };
  }

  traffic(): Pick<Overview, "published" | "unroutable" | "connectionsOpened" | "channelsOpened"> {
    const { publish = null, unroutable = null, connectionsOpened = null, channelsOpened = null } = this.totals;
    return { published: publish, unroutable, connectionsOpened, channelsOpened };
  }
}

/** The plugin's detailed page has no alarms, so they are worked out as the broker does. */
function nodeIn({ scrape: { node }, figures }: NodeMetrics): BrokerNode {
  const figure = (metric: string) => figures.get(metric) ?? null;
  const memoryBytes = figure("process_resident_memory_bytes");
  const memoryLimitBytes = figure("resident_memory_limit_bytes") || null;
  const diskFreeBytes = figure("disk_space_available_bytes");
  const diskFreeLimitBytes = figure("disk_space_available_limit_bytes");
  return {
    ...nodeWithoutFigures(node, "running"),
    uptimeSeconds: figure("erlang_uptime_seconds"),
    memoryBytes,
    memoryLimitBytes,
    memoryAlarm: (memoryBytes ?? 0) > (memoryLimitBytes ?? Infinity),
    diskFreeBytes,
    diskFreeLimitBytes,
    diskAlarm: (diskFreeBytes ?? Infinity) < (diskFreeLimitBytes ?? 0),
    descriptors: figure("process_open_fds"),
    descriptorLimit: figure("process_max_fds") || null,
  };
}
