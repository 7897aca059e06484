/** The part of a cluster's exchanges, queues and services that lies nearest to a chosen one. */
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { QueueId, Topology } from "@/lib/rabbitmq/snapshot";
import type { QueueFigures, Service } from "@/lib/store/views/services";
import { addTo } from "@/lib/text/grouping";

export interface Place {
  kind: "exchange" | "queue" | "service";
  /** Empty for a service. */
  vhost: string;
  name: string;
}

export interface MapNode extends Place {
  id: string;
  /** Null for an exchange, which has none. */
  state: Service["state"] | null;
  /** Of an exchange. */
  type?: string;
  /** Of a queue. */
  ready?: number | null;
  inPerSecond?: number | null;
  /** Of a service. */
  instances?: number;
  publishPerSecond?: number | null;
  /** How many of its neighbours are left out. */
  hidden: number;
}

export interface MapEdge {
  from: string;
  to: string;
  kind: "publishes" | "binding" | "consumes" | "dead-letters";
  /** Null where the broker does not tell: along a binding, or to one of several services on a queue. */
  perSecond: number | null;
}

export interface ClusterMap {
  cluster: string;
  /** The id of the node that it is drawn around. Null where none was chosen. */
  focus: string | null;
  total: number;
  nodes: MapNode[];
  edges: MapEdge[];
}

/** More than this no longer read as a picture. */
const MOST = { nodes: 40, neighbours: 10 };

export const idOf = ({ kind, vhost, name }: Place): string => JSON.stringify([kind, vhost, name]);
const queuePlace = ({ vhost, name }: QueueId): Place => ({ kind: "queue", vhost, name });

type ViewReader = (queue: QueueId) => Promise<QueueView | null>;

export class Graph {
  readonly nodes = new Map<string, MapNode & { badness: number }>();
  private readonly edges = new Map<string, MapEdge>();
  private readonly neighbours = new Map<string, string[]>();

  constructor(queues: Map<string, QueueFigures>, services: Service[], topology: Topology | null) {
    const out = new Map<string, number | null>();
    for (const { vhost, name, state, badness, ready, inPerSecond, outPerSecond } of queues.values())
      out.set(this.add({ kind: "queue", vhost, name, state, badness, ready, inPerSecond }), outPerSecond);

    const types = new Map(topology?.exchanges.map(({ vhost, name, type }) => [idOf({ kind: "exchange", vhost, name }), type]));
    const exchange = (vhost: string, name: string): string =>
      this.add({ kind: "exchange", vhost, name, state: null, badness: 0, type: types.get(idOf({ kind: "exchange", vhost, name })) });
    for (const { vhost, source, destination: name, destinationKind } of topology?.bindings ?? [])
      this.link(
        exchange(vhost, source),
        destinationKind === "queue" ? idOf(queuePlace({ vhost, name })) : exchange(vhost, name),
        "binding",
        null,
      );

    const consumers = new Map<string, string[]>();
    for (const { name, state, badness, instanceCount, publishPerSecond, queues: own, feeds = [] } of services) {
      const id = this.add({ kind: "service", vhost: "", name, state, badness, instances: instanceCount, publishPerSecond });
      for (const queue of own) addTo(consumers, idOf(queuePlace(queue)), id);
      for (const queue of feeds) this.link(id, idOf(queuePlace(queue)), "publishes", publishPerSecond);
    }
    for (const [queue, ids] of consumers)
      for (const id of ids) this.link(queue, id, "consumes", ids.length === 1 ? (out.get(queue) ?? null) : null);
  }

  /** Dead-letter routes are in each queue's view, which is read only for the queues that are shown. */
  addDeadLetters({ deadLettersTo, deadLettersFrom, deadLettersPerSecond, ...queue }: QueueView): void {
    const id = idOf(queuePlace(queue));
    const isOwnRate = deadLettersTo.length === 1 && deadLettersFrom.length === 0;
    for (const target of deadLettersTo) this.link(id, idOf(queuePlace(target)), "dead-letters", isOwnRate ? deadLettersPerSecond : null);
    for (const source of deadLettersFrom) this.link(idOf(queuePlace(source)), id, "dead-letters", null);
  }

  /** Worst first, and otherwise in an order that holds from poll to poll. */
  private sorted(ids: Iterable<string>): string[] {
    const rank = (id: string): number => Math.floor(this.nodes.get(id)?.badness ?? 0);
    return [...new Set(ids)].sort((a, b) => rank(b) - rank(a) || (a < b ? -1 : 1));
  }

  /** Adds `start` to what is shown, and then its surroundings, breadth first. */
  private async spread(start: string, shown: Set<string>, readView: ViewReader): Promise<void> {
    const reached = [start];
    shown.add(start);
    for (const id of reached) {
      const node = this.nodes.get(id);
      const view = node?.kind === "queue" && (await readView(node));
      if (view) this.addDeadLetters(view);
      const others = this.sorted(this.neighbours.get(id) ?? []).filter((other) => !shown.has(other));
      for (const other of others.slice(0, Math.min(MOST.nodes - shown.size, id === start ? MOST.nodes / 2 : MOST.neighbours))) {
        shown.add(other);
        reached.push(other);
      }
    }
  }

  /** With no `focus` it goes from queue to queue, worst first, for as long as there is room. */
  async around(focus: string | null, readView: ViewReader): Promise<Omit<ClusterMap, "cluster">> {
    const all = [...this.nodes.values()];
    const starts = focus === null ? this.sorted(all.flatMap(({ id, kind }) => (kind === "queue" ? id : []))) : [focus];
    const shown = new Set<string>();
    for (const id of starts) if (shown.size < MOST.nodes && !shown.has(id)) await this.spread(id, shown, readView);
    if (focus === null && all.length <= MOST.nodes) for (const { id } of all) shown.add(id);
    const nodes = [...shown].sort().flatMap((id) => {
      const node = this.nodes.get(id);
      if (!node) return [];
      const { badness, ...rest } = node;
      return [{ ...rest, hidden: new Set(this.neighbours.get(id)?.filter((other) => !shown.has(other))).size }];
    });
    return {
      focus,
      total: this.nodes.size,
      nodes,
      edges: [...this.edges.values()].filter(({ from, to }) => shown.has(from) && shown.has(to)),
    };
  }

  private add(node: Omit<MapNode, "id" | "hidden"> & { badness: number }): string {
    const id = idOf(node);
    if (!this.nodes.has(id)) this.nodes.set(id, { ...node, id, hidden: 0 });
    return id;
  }

  private link(from: string, to: string, kind: MapEdge["kind"], perSecond: number | null): void {
    const known = this.edges.get(from + to);
    if (known) known.perSecond ??= perSecond;
    if (known || from === to || !this.nodes.has(from) || !this.nodes.has(to)) return;
    this.edges.set(from + to, { from, to, kind, perSecond });
    addTo(this.neighbours, from, to);
    addTo(this.neighbours, to, from);
  }
}
