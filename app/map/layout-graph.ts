import { Graph, layout } from "@dagrejs/dagre";
import type { ClusterMap, MapEdge, MapNode } from "@/app/api/v1/map/graph";

export const BOX = { width: 200, height: 46 };
const RATE_LABEL = { width: 44, height: 14, labelpos: "c" };
const [GAP, MARGIN] = [12, 16];
const RANKS: Record<string, number> = { critical: 3, warning: 2 };

interface Point {
  x: number;
  y: number;
}

export interface Placement {
  width: number;
  height: number;
  /** Each node's centre, by id. */
  centres: Map<string, Point>;
  /** In the order of the map's edges. */
  lines: { path: string; middle: Point }[];
}

/** Passes near each inner point, with its corners rounded. */
function pathThrough([first, ...rest]: Point[]): string {
  const curves = rest.map((point, index) => {
    const next = rest[index + 1];
    return next ? `Q${point.x},${point.y} ${(point.x + next.x) / 2},${(point.y + next.y) / 2}` : `L${point.x},${point.y}`;
  });
  return `M${first?.x},${first?.y} ${curves.join(" ")}`;
}

type Drawn = Pick<ClusterMap, "nodes" | "edges">;

/** The sets of nodes that lines join, those with an alert first and lone nodes last. */
function partsOf({ nodes, edges }: Drawn): MapNode[][] {
  const partOf = new Map(nodes.map((node) => [node.id, [node]]));
  for (const { from, to } of edges) {
    const joined = [...new Set([from, to].flatMap((id) => partOf.get(id) ?? []))];
    for (const { id } of joined) partOf.set(id, joined);
  }
  const rank = (part: MapNode[]): number => Math.max(Number(part.length > 1), ...part.map(({ state }) => RANKS[state ?? ""] ?? 0));
  return [...new Set(partOf.values())].sort((a, b) => rank(b) - rank(a));
}

/** Messages flow from left to right. */
function layOut(nodes: MapNode[], edges: MapEdge[]) {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: GAP, ranksep: 44, edgesep: 6 });
  for (const { id } of nodes) graph.setNode(id, { ...BOX });
  for (const { from, to } of edges) if (graph.hasNode(from)) graph.setEdge(from, to, { ...RATE_LABEL });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return { nodes, graph, width, height };
}

/** Each part is laid out by itself, since dagre would interleave them and draw one's lines behind another's boxes. Small ones share a row. */
export function placeGraph(map: Drawn): Placement {
  const parts = partsOf(map).map((nodes) => layOut(nodes, map.edges));
  const width = Math.max(0, ...parts.map((part) => part.width));
  const placed: Pick<Placement, "centres" | "lines"> = { centres: new Map(), lines: [] };
  let [left, top, bottom] = [0, 0, 0];
  for (const { nodes, graph, ...size } of parts) {
    if (left + size.width > width) [left, top] = [0, bottom + GAP];
    const moved = ({ x, y }: Point): Point => ({ x: MARGIN + left + x, y: MARGIN + top + y });
    for (const { id } of nodes) placed.centres.set(id, moved(graph.node(id) as Point));
    for (const [index, { from, to }] of map.edges.entries()) {
      const edge = graph.edge(from, to) as (Point & { points: Point[] }) | undefined;
      if (edge) placed.lines[index] = { path: pathThrough(edge.points.map(moved)), middle: moved(edge) };
    }
    left += size.width + GAP;
    bottom = Math.max(bottom, top + size.height);
  }
  return { ...placed, width: width + 2 * MARGIN, height: bottom + 2 * MARGIN };
}
