import type { BrokerNode, Snapshot } from "@/lib/rabbitmq/snapshot";
import { type HeadroomHistory, followHeadroom, newHeadroomHistory } from "./headroom";
import { isCurrent } from "./reachability";

export interface Nodes {
  /** False while `all` is only what was last seen. */
  current: boolean;
  all: NodeRecord[];
  /** When a node last left, hung or came back. */
  changedAt: number | null;
  /** When a memory or disk alarm was last seen. */
  alarmAt: number | null;
}

export interface NodeRecord {
  node: BrokerNode;
  /** When it last left, hung or came back. */
  changedAt: number | null;
  /** When its present absence began, and its latest. */
  lostAt: number | null;
  leftAt: number | null;
  headroom: HeadroomHistory;
  /** The last that it gave, while it runs and gives none. It gives none for its first few seconds. */
  lastUptimeSeconds?: number | null;
}

export const newNodes = (): Nodes => ({ current: false, all: [], changedAt: null, alarmAt: null });

export function observeNodes(nodes: Nodes, part: Snapshot["nodes"]): void {
  nodes.current = isCurrent(part, nodes.current);
  if (part.status !== "seen") return;
  const { at } = part;
  const known = nodes.all;
  nodes.all = part.value.map((node) => {
    const record = known.find((kept) => kept.node.name === node.name) ?? newRecord(node, known.length === 0);
    const uptimeBefore = record.node.uptimeSeconds ?? record.lastUptimeSeconds ?? null;
    const hasChanged = record.node.state !== node.state || restarted(uptimeBefore, node.uptimeSeconds);
    if (hasChanged) nodes.changedAt = record.changedAt = at;
    record.lastUptimeSeconds = hasChanged || node.uptimeSeconds !== null ? null : uptimeBefore;
    if (record.node.partitionedFrom.length !== node.partitionedFrom.length) nodes.changedAt = at;
    if (node.memoryAlarm || node.diskAlarm) nodes.alarmAt = at;
    record.node = node;
    record.lostAt = node.state === "running" ? null : (record.lostAt ?? at);
    record.leftAt = record.lostAt ?? record.leftAt;
    followHeadroom(record.headroom, node, at);
    return record;
  });
}

const newRecord = (node: BrokerNode, firstConnect: boolean): NodeRecord => ({
  node,
  changedAt: null,
  lostAt: null,
  leftAt: null,
  headroom: newHeadroomHistory(node, firstConnect),
});

/** Two nodes' copies of the statistics can differ by a few seconds, so only a large fall is a restart. */
const restarted = (before: number | null, after: number | null): boolean => before !== null && after !== null && after < before / 2;

/** The nodes that are known to be down or hung. */
export const lostNodes = (nodes: Nodes): NodeRecord[] => (nodes.current ? nodes.all.filter(({ lostAt }) => lostAt !== null) : []);

/** The cluster takes a few seconds to agree that a node has gone, or come back. */
const AGREEMENT_MS = 15_000;

/** Whether its latest absence overlaps this span. */
export const wasAway = ({ leftAt, lostAt, changedAt }: NodeRecord, from: number, to: number): boolean =>
  leftAt !== null && leftAt <= to + AGREEMENT_MS && (lostAt !== null || (changedAt ?? 0) >= from);

export const within = (seconds: number, at: number | null, now: number): boolean => at !== null && now - at < seconds * 1000;
