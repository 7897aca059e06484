import type { QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Nodes, lostNodes, within } from "./nodes";

/** Where the quorum queues and streams live. It is only shown, so it is worked out seldom. */
export interface Replication {
  at: number;
  sets: ReplicaSet[];
}

/** The quorum queues and streams that have the same members, and the same of them online. */
export interface ReplicaSet {
  members: string[];
  online: string[];
  queues: number;
  examples: QueueId[];
}

const FRESH_SECONDS = { usually: 30, afterChange: 60 };
const MOST = { sets: 50, examples: 3, examplesAtRisk: 100 };

export function replicationOf(before: Replication | null, part: Snapshot["queues"], nodes: Nodes): Replication | null {
  if (part.status !== "seen" || !part.value.complete) return before;
  // While a node hangs the broker leaves the members out of what it lists.
  if (before && lostNodes(nodes).some(({ node }) => node.state === "unresponsive")) return before;
  const { at } = part;
  if (before && within(FRESH_SECONDS.usually, before.at, at) && !within(FRESH_SECONDS.afterChange, nodes.changedAt, at)) return before;
  const lost = lostNodes(nodes).map(({ node }) => node.name);
  const digits = new Map<string, number>();
  const sets = new Map<number, ReplicaSet>();
  for (const { vhost, name, members, online } of part.value.rows) {
    if (!members || !online) continue;
    const isOnline = (member: string): boolean => online.includes(member) && !lost.includes(member);
    // A base-3 digit for each node (no member, offline, online) is the same in any order, and far cheaper than sorting.
    let key = 0;
    for (const member of members) {
      if (!digits.has(member)) digits.set(member, 3 ** digits.size);
      key += (digits.get(member) ?? 0) * (isOnline(member) ? 2 : 1);
    }
    const set = sets.get(key) ?? { members: members.toSorted(), online: members.filter(isOnline).sort(), queues: 0, examples: [] };
    if (set.queues++ < (set.online.length < members.length ? MOST.examplesAtRisk : MOST.examples)) set.examples.push({ vhost, name });
    sets.set(key, set);
  }
  const shareOnline = ({ members, online }: ReplicaSet): number => online.length / members.length;
  return { at, sets: [...sets.values()].sort((a, b) => shareOnline(a) - shareOnline(b) || b.queues - a.queues).slice(0, MOST.sets) };
}

/** The sets may have been worked out before a node was lost. */
export function withoutLostNodes({ sets }: Replication, nodes: Nodes): ReplicaSet[] {
  const lost = lostNodes(nodes).map(({ node }) => node.name);
  return lost.length === 0 ? sets : sets.map((set) => ({ ...set, online: set.online.filter((member) => !lost.includes(member)) }));
}
