import type { Queue, QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { keyOf } from "@/lib/text/keys";
import { MEMBERSHIP_LAG_SECONDS } from "@/lib/signals/timing";
import { type Nodes, lostNodes, within } from "./nodes";
import { isCurrent } from "./reachability";

export interface Availability {
  current: boolean;
  listed: boolean;
  /** Only the queues that something is wrong with. */
  impaired: Impaired[];
}

export interface Impaired extends QueueId {
  /** "at-risk" still works; the rest do not. */
  kind: "at-risk" | "minority" | "down" | "crashed";
  /** The nodes that hold it, and those of them that are out. */
  members: string[];
  missing: string[];
  since: number;
  /** It was so when Thump first connected, and has been ever since. */
  inherited: boolean;
}

interface Members {
  lost: string[];
  justBack: string[];
  /** A queue's own `state` can be believed. */
  settled: boolean;
}

export const newAvailability = (): Availability => ({ current: false, listed: false, impaired: [] });

export const majorityOf = (members: number): number => Math.floor(members / 2) + 1;

export function observeAvailability(availability: Availability, part: Snapshot["queues"], nodes: Nodes): void {
  availability.current = isCurrent(part, availability.current);
  if (part.status !== "seen") return;
  const {
    at,
    value: { rows, complete },
  } = part;
  if (availability.impaired.length === 0 && rows.every(isSound) && lostNodes(nodes).length === 0) {
    availability.listed ||= complete;
    return;
  }
  const members: Members = {
    lost: lostNodes(nodes).map(({ node }) => node.name),
    justBack: nodes.all
      .filter(({ lostAt, changedAt }) => lostAt === null && within(MEMBERSHIP_LAG_SECONDS, changedAt, at))
      .map(({ node }) => node.name),
    settled: !within(MEMBERSHIP_LAG_SECONDS, nodes.changedAt, at),
  };
  const known = new Map(availability.impaired.map((queue) => [keyOf(queue.vhost, queue.name), queue]));
  const impaired: Impaired[] = [];
  for (const queue of rows) {
    const fault = faultOf(queue, members);
    if (!fault && known.size === 0) continue;
    const { vhost, name } = queue;
    const key = keyOf(vhost, name);
    const before = known.get(key);
    known.delete(key);
    if (!fault) continue;
    const same = before?.kind === fault.kind ? before : null;
    impaired.push({ vhost, name, ...fault, since: same?.since ?? at, inherited: same?.inherited ?? !availability.listed });
  }
  availability.impaired = complete ? impaired : [...impaired, ...known.values()];
  availability.listed ||= complete;
}

type Fault = Pick<Impaired, "kind" | "members" | "missing">;

const hasStopped = (state: Queue["state"]): state is "down" | "crashed" | "minority" => state !== "running" && state !== null;
const isSound = ({ state, members, online }: Queue): boolean =>
  !hasStopped(state) && (online?.length ?? Infinity) >= (members?.length ?? 0);

function faultOf(queue: Queue, { lost, justBack, settled }: Members): Fault | null {
  if (lost.length === 0 && isSound(queue)) return null;
  const { state, node, members, online } = queue;
  const stopped = hasStopped(state);

  const holders = members?.length ? members : node === null ? [] : [node];
  const missing = holders.filter((name) => lost.includes(name) || (online?.includes(name) === false && !justBack.includes(name)));
  const found = { members: holders, missing };
  if (holders.length <= 1) {
    if (state === "crashed") return { kind: state, ...found };
    return missing.length > 0 || (stopped && !holders.some((name) => justBack.includes(name))) ? { kind: "down", ...found } : null;
  }
  const spare = holders.length - missing.length - majorityOf(holders.length);
  if (spare < 0) return { kind: "minority", ...found };
  if (stopped && settled) return { kind: state, ...found };
  return spare === 0 && missing.length > 0 ? { kind: "at-risk", ...found } : null;
}
