import { Graph, layout } from "@dagrejs/dagre";
import type { ClusterMap } from "@/app/api/v1/map/graph";

export const BOX = { width: 200, height: 46 };
const RATE_LABEL = { width: 44, height: 14, labelpos: "c" };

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

/** Messages flow from left to right. */
export function placeGraph({ nodes, edges }: Pick<ClusterMap, "nodes" | "edges">): Placement {
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: 12, ranksep: 44, edgesep: 6, marginx: 16, marginy: 16 });
  for (const { id } of nodes) graph.setNode(id, { ...BOX });
  for (const { from, to } of edges) graph.setEdge(from, to, { ...RATE_LABEL });
  layout(graph);
  const { width = 0, height = 0 } = graph.graph() as { width?: number; height?: number };
  return {
    width,
    height,
    centres: new Map(nodes.map(({ id }) => [id, graph.node(id) as Point])),
    lines: edges.map(({ from, to }) => {
      const edge = graph.edge(from, to) as Point & { points: Point[] };
      return { path: pathThrough(edge.points), middle: edge };
    }),
  };
}
