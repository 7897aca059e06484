/** The part of a cluster's exchanges, queues and services that lies nearest to a chosen one. */
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { QueueId, Topology } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import type { QueueFigures, Service } from "@/lib/store/views/services";
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";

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

type ViewReader = (queue: QueueId) => Promise<QueueView | null>;

/** The graph is built for each request and may have tens of thousands of these, so only those that are shown get an id. */
export interface Vertex {
  node: Omit<MapNode, "id" | "hidden">;
  /** Sorts worst first. */
  rank: number;
  /** Those that it has at either end. */
  links: Link[];
}

type Link = Pick<MapEdge, "kind" | "perSecond"> & { from: Vertex; to: Vertex };

const neighboursOf = (vertex: Vertex): Vertex[] => [...new Set(vertex.links.map(({ from, to }) => (from === vertex ? to : from)))];

const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

/** Worst first, and otherwise in an order that holds from poll to poll. */
const worstFirst = (a: Vertex, b: Vertex): number =>
  b.rank - a.rank || compare(a.node.kind, b.node.kind) || compare(a.node.vhost, b.node.vhost) || compare(a.node.name, b.node.name);

function link(from: Vertex | undefined, to: Vertex | undefined, kind: MapEdge["kind"], perSecond: number | null): void {
  if (!from || !to || from === to) return;
  const added = { from, to, kind, perSecond };
  from.links.push(added);
  to.links.push(added);
}

/** One edge for each pair, however many bindings or routes join them. */
function edgesAmong(shown: Set<Vertex>): MapEdge[] {
  const edges = new Map<string, MapEdge>();
  for (const vertex of shown)
    for (const { from, to, kind, perSecond } of vertex.links) {
      if (from !== vertex || !shown.has(to)) continue;
      const edge = { from: idOf(from.node), to: idOf(to.node), kind, perSecond };
      const known = edges.get(edge.from + edge.to);
      if (known) known.perSecond ??= perSecond;
      else edges.set(edge.from + edge.to, edge);
    }
  return [...edges.values()].sort((a, b) => compare(a.from + a.to, b.from + b.to));
}

export class Graph {
  private readonly vertices: Record<Place["kind"], Map<string, Vertex>> = { exchange: new Map(), queue: new Map(), service: new Map() };

  constructor(queues: Map<string, QueueFigures>, services: Service[], topology: Topology | null) {
    for (const [key, { vhost, name, state, badness, ready, inPerSecond }] of queues)
      this.add(key, { kind: "queue", vhost, name, state, ready, inPerSecond }, badness);

    const types = new Map(topology?.exchanges.map(({ vhost, name, type }) => [keyOf(vhost, name), type]));
    const exchange = (vhost: string, name: string): Vertex => {
      const key = keyOf(vhost, name);
      return this.vertices.exchange.get(key) ?? this.add(key, { kind: "exchange", vhost, name, state: null, type: types.get(key) }, 0);
    };
    for (const { vhost, source, destination: name, destinationKind } of topology?.bindings ?? [])
      link(exchange(vhost, source), destinationKind === "queue" ? this.queue({ vhost, name }) : exchange(vhost, name), "binding", null);

    const consumers = new Map<string, Vertex[]>();
    for (const { name, state, badness, instanceCount: instances, publishPerSecond, queues: own, feeds = [] } of services) {
      const service = this.add(keyOf("", name), { kind: "service", vhost: "", name, state, instances, publishPerSecond }, badness);
      for (const queue of own) addTo(consumers, queueKey(queue), service);
      for (const queue of feeds) link(service, this.queue(queue), "publishes", publishPerSecond);
    }
    for (const [key, all] of consumers)
      for (const service of all)
        link(this.vertices.queue.get(key), service, "consumes", all.length === 1 ? (queues.get(key)?.outPerSecond ?? null) : null);
  }

  find({ kind, vhost, name }: Place): Vertex | undefined {
    return this.vertices[kind].get(keyOf(vhost, name));
  }

  /** With no `focus` it goes from queue to queue, worst first, for as long as there is room. */
  async around(focus: Vertex | null, readView: ViewReader): Promise<Omit<ClusterMap, "cluster">> {
    const byKind = Object.values(this.vertices);
    const total = byKind.reduce((sum, { size }) => sum + size, 0);
    const shown = new Set<Vertex>();
    for (const start of focus ? [focus] : [...this.vertices.queue.values()].sort(worstFirst))
      if (shown.size < MOST.nodes && !shown.has(start)) await this.spread(start, shown, readView);
    if (!focus && total <= MOST.nodes) for (const vertex of byKind.flatMap((some) => [...some.values()])) shown.add(vertex);
    const nodes = [...shown].map((vertex) => ({
      ...vertex.node,
      id: idOf(vertex.node),
      hidden: neighboursOf(vertex).filter((other) => !shown.has(other)).length,
    }));
    return { focus: focus && idOf(focus.node), total, nodes: nodes.sort((a, b) => compare(a.id, b.id)), edges: edgesAmong(shown) };
  }

  /** Adds `start` to what is shown, and then its surroundings, breadth first. */
  private async spread(start: Vertex, shown: Set<Vertex>, readView: ViewReader): Promise<void> {
    const reached = [start];
    shown.add(start);
    for (const vertex of reached) {
      const view = vertex.node.kind === "queue" && (await readView(vertex.node));
      if (view) this.addDeadLetters(vertex, view);
      const room = Math.min(MOST.nodes - shown.size, vertex === start ? MOST.nodes / 2 : MOST.neighbours);
      const others = neighboursOf(vertex).filter((other) => !shown.has(other));
      for (const other of others.sort(worstFirst).slice(0, room)) {
        shown.add(other);
        reached.push(other);
      }
    }
  }

  /** Dead-letter routes are in each queue's view, which is read only for the queues that are shown. */
  private addDeadLetters(queue: Vertex, { deadLettersTo, deadLettersFrom, deadLettersPerSecond }: QueueView): void {
    const isOwnRate = deadLettersTo.length === 1 && deadLettersFrom.length === 0;
    for (const target of deadLettersTo) link(queue, this.queue(target), "dead-letters", isOwnRate ? deadLettersPerSecond : null);
    for (const source of deadLettersFrom) link(this.queue(source), queue, "dead-letters", null);
  }

  private queue(id: QueueId): Vertex | undefined {
    return this.vertices.queue.get(queueKey(id));
  }

  private add(key: string, node: Vertex["node"], badness: number): Vertex {
    const vertex = { node, rank: Math.floor(badness), links: [] };
    this.vertices[node.kind].set(key, vertex);
    return vertex;
  }
}
