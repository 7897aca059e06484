/** One poll of the management API. The overview goes first, so a broker that is struggling gets no more than it can answer. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { keyOf } from "@/lib/text/keys";
import { STATISTICS_OFF } from "@/lib/rabbitmq/http/problems";
import { NOT_ASKED, failed, mapPart, until, valueOf, type Reading } from "@/lib/rabbitmq/http/reading";
import type { BrokerNode, Overview, Part, Snapshot, Topology } from "@/lib/rabbitmq/snapshot";
import { Addresses } from "./schedule/addresses";
import { ClientWatch, sameForClients } from "./schedule/client-watch";
import { ofFullyListedQueues } from "./replies/consumers";
import { createFreshness } from "./schedule/freshness";
import { TopologyWatch } from "./schedule/topology-watch";
import { NodeWatch } from "./schedule/node-watch";
import { getOverview, getOwnTags, type OverviewReply } from "./replies/overview";
import { QueueWatch, type Watched } from "./queues/queue-watch";
import { COST_MS, isCheap } from "./schedule/budget";
import type { Detail } from "./replies/queues";

export type Parts = Omit<Snapshot, "cluster" | "at" | "blindSpots">;

/** A healthy broker answers the overview well within this. */
const PROMPT_MS = 1000;
/** The least time that a request gets, even past the poll's deadline. */
const LEAST_MS = 500;
const NOTHING: Watched = { hasAlert: () => false, evenIfEmpty: () => [] };
const TAGS_MS = 60_000;
/** Queues take this long to settle after a node has left or come back. */
const AFTER_NODE_CHANGE_MS = 90_000;

export class ManagementSource {
  readonly addresses: Addresses;
  readonly overview: Reading<OverviewReply>;
  readonly tags: Reading<string[]>;
  readonly nodes: NodeWatch;
  readonly routing: TopologyWatch;
  readonly queues: QueueWatch;
  readonly clients: ClientWatch;
  private readonly freshness = createFreshness();
  private unroutable: { total: number; rise: number; isRising: boolean } | null = null;
  private nodeStates: string | undefined;

  constructor(clients: Client[]) {
    this.addresses = new Addresses(clients);
    this.overview = this.addresses.reading(getOverview);
    this.tags = this.addresses.reading(getOwnTags);
    this.nodes = new NodeWatch(this.addresses);
    this.routing = new TopologyWatch(this.addresses);
    this.queues = new QueueWatch(this.addresses, this.routing);
    this.clients = new ClientWatch(this.addresses);
  }

  /** Without the monitoring tag a user gets no nodes, and silently only their own consumers, channels and connections. */
  get isRestricted(): boolean {
    return this.nodes.list.trouble?.problem.kind === "denied" && !this.tags.value?.some((tag) => /^(monitoring|administrator)$/.test(tag));
  }

  /** `withoutStatistics` is what to ask of the queues if the statistics are off. */
  async read(deadline: number, withoutStatistics: Detail, watched = NOTHING): Promise<Parts> {
    const [reply, nodes] = await this.reach(deadline);
    const overview = mapPart(reply, (value) => value.overview);
    // A broker whose overview fails with an error of its own often still answers the rest.
    if (reply.status === "not-asked" || (reply.status === "failed" && reply.problem.kind !== "broker-error")) {
      return { overview, nodes, queues: reply, topology: reply, links: reply, ...sameForClients(reply) };
    }
    const { published = null, queueCount = null, unroutable = null } = valueOf(overview) ?? {};
    const freshness = nodes.status === "seen" ? this.freshness(nodes.value, published, nodes.at) : "fresh";
    const stale = freshness === "fresh" ? null : freshness === "between-rounds" ? NOT_ASKED : failed(freshness);
    const statisticsOff = this.overview.value?.statisticsOff;
    const noClients = statisticsOff ? failed(STATISTICS_OFF) : stale;
    const totals = { queueCount, depth: valueOf(reply)?.depth ?? null };
    const extendedDeadline = () => Math.max(deadline, Date.now() + LEAST_MS);
    this.watchNodes(nodes);

    // The first topology is read before the queues, since a queue without statistics names its policy but omits the definition.
    const firstTopology = this.routing.topology.askedAt < 0 ? await this.routing.readTopology(Date.now() + PROMPT_MS) : NOT_ASKED;
    const [listing, clients, links] = await Promise.all([
      stale ?? this.queues.read(extendedDeadline(), statisticsOff ? withoutStatistics : "statistics", totals, watched),
      noClients ? sameForClients(noClients) : this.clients.read(extendedDeadline(), valueOf(overview), valueOf(nodes)),
      this.routing.readLinks(extendedDeadline()),
      this.tags.read(extendedDeadline(), Date.now() - this.tags.askedAt > TAGS_MS),
    ]);
    this.watchUnroutable(unroutable);
    const topology = firstTopology.status === "seen" ? firstTopology : await this.routing.readTopology(extendedDeadline());

    const consumers = noClients ?? this.clients.consumers.conclude(clients.consumers, valueOf(listing)?.consumers);
    this.queues.noteClients(this.isRestricted ? null : { channels: clients.channels, consumers });
    const known = this.isRestricted && this.queues.list.value?.byKey;
    return {
      overview: stale ? NOT_ASKED : mapPart(overview, (value) => this.withUser(value)),
      nodes,
      queues: mapPart(listing, (value) => this.queues.conclude(value)),
      ...clients,
      consumers: known ? mapPart(consumers, (all) => ofFullyListedQueues(all, known)) : consumers,
      topology: mapPart(topology, (value) => this.toKnownQueues(value.topology)),
      links,
    };
  }

  /** Reads the overview and the nodes, from another address if need be. While they hang, finds out which node is at fault. */
  private async reach(deadline: number): Promise<[Part<OverviewReply>, Part<BrokerNode[]>]> {
    const soon = () => Math.min(deadline, Date.now() + PROMPT_MS);
    const ask = () => Promise.all([this.overview.read(deadline), this.nodes.list.read(deadline)]);
    let asked = ask();
    let prompt = await until(soon(), asked);
    if (prompt?.[0].status !== "seen" && (await this.addresses.failOver(soon(), prompt ? "failed" : "slow"))) {
      asked = ask();
      // A request that hung at one address will hang at the next, so the nodes are probed without waiting for it.
      prompt &&= await until(soon(), asked);
    }
    const hangs = !prompt || prompt.some((part) => part.status === "failed" && part.problem.kind === "timeout");
    if (hangs && this.addresses.isAlive) await this.nodes.probe(deadline);
    const [overview, nodes] = await asked;
    return [overview.status === "failed" ? failed(this.addresses.explain(overview.problem)) : overview, this.nodes.conclude(nodes)];
  }

  private withUser(overview: Overview): Overview {
    const { username = "" } = this.addresses.current.target;
    return this.tags.value ? { user: { name: username, tags: this.tags.value }, ...overview } : overview;
  }

  /** Drops bindings to unlisted queues. A temporary queue that lives between two sweeps would otherwise look like a lost binding. */
  private toKnownQueues(topology: Topology): Topology {
    const known = this.queues.list.value?.byKey;
    if (!known || isCheap(COST_MS.list(known.size))) return topology;
    const bindings = topology.bindings.filter((to) => to.destinationKind !== "queue" || known.has(keyOf(to.vhost, to.destination)));
    return { ...topology, bindings };
  }

  /** A rise in publishes that found no route may mean that a binding is gone, a sudden one that a subscriber has left, and its end that it is back. */
  private watchUnroutable(counted: number | null): void {
    const total = counted ?? this.unroutable?.total ?? 0;
    const rise = total - (this.unroutable?.total ?? total);
    const usualRise = this.unroutable?.rise ?? 0;
    if (rise > usualRise || (rise === 0 && this.unroutable?.isRising)) this.routing.suspectChange();
    if (rise > 2 * usualRise + 1) this.queues.sweeps.hurry();
    this.unroutable = { total, isRising: rise > 0, rise: Math.max(rise, usualRise * 0.99) };
  }

  private watchNodes(nodes: Part<BrokerNode[]>): void {
    const states =
      valueOf(nodes)
        ?.map(({ name, state }) => `${name} ${state}`)
        .sort()
        .join() ?? this.nodeStates;
    if (states !== (this.nodeStates ?? states)) this.queues.sweeps.hurry(AFTER_NODE_CHANGE_MS);
    this.nodeStates = states;
  }
}
