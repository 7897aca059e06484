import type { BrokerNode } from "@/lib/rabbitmq/snapshot";

export const RESOURCES = ["memory", "disk", "descriptors"] as const;
export type Resource = (typeof RESOURCES)[number];

type Headroom = Record<Resource, number | null>;

/** How much of each resource one node has had left before its limit. */
export interface HeadroomHistory {
  /** One a minute, oldest first. */
  samples: (Headroom & { at: number })[];
  /** What it had when Thump first connected, until it recovers from that. */
  inherited: Headroom | null;
}

const SAMPLE_MS = 60_000;
const STEPS = 5;

const less = (from: number | null, amount: number | null): number | null => (from === null || amount === null ? null : from - amount);

export function headroomOf(node: BrokerNode, resource: Resource): number | null {
  if (resource === "disk") return less(node.diskFreeBytes, node.diskFreeLimitBytes);
  // A limit of 0 is one that the broker does not track.
  if (resource === "memory") return less(node.memoryLimitBytes || null, node.memoryBytes);
  return less(node.descriptorLimit || null, node.descriptors);
}

const headroom = (node: BrokerNode): Headroom => ({
  memory: headroomOf(node, "memory"),
  disk: headroomOf(node, "disk"),
  descriptors: headroomOf(node, "descriptors"),
});

export const newHeadroomHistory = (node: BrokerNode, firstConnect: boolean): HeadroomHistory => ({
  samples: [],
  inherited: firstConnect ? headroom(node) : null,
});

export function followHeadroom(history: HeadroomHistory, node: BrokerNode, at: number): void {
  if (at - (history.samples.at(-1)?.at ?? -Infinity) < SAMPLE_MS) return;
  const latest = headroom(node);
  history.samples = [...history.samples.filter((sample) => at - sample.at < 2 * STEPS * SAMPLE_MS).slice(-STEPS), { at, ...latest }];
  const { inherited } = history;
  if (!inherited) return;
  for (const resource of RESOURCES) if ((latest[resource] ?? 0) > 2 * (inherited[resource] ?? Infinity)) inherited[resource] = null;
}

/** How fast it is being used up, where it fell in at least four of the last five minutes. One large write is no trend. */
export function usedPerSecond({ samples }: HeadroomHistory, resource: Resource): number | null {
  if (samples.length <= STEPS) return null;
  const slopes: number[] = [];
  let before = null;
  for (const sample of samples) {
    const used = before ? (less(before[resource], sample[resource]) ?? 0) / ((sample.at - before.at) / 1000) : 0;
    if (used > 0) slopes.push(used);
    before = sample;
  }
  return slopes.length < STEPS - 1 ? null : (slopes.sort((a, b) => b - a)[Math.floor(STEPS / 2)] ?? null);
}
