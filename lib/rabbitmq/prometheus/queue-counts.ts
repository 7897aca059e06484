/** Lays the plugin's counts over the queues that the management API has listed. A queue that has not changed keeps its object. */
import { readQueue } from "@/lib/rabbitmq/management/replies/queues";
import type { Counters, Queue } from "@/lib/rabbitmq/snapshot";
import type { NodeMetrics } from "./node-metrics";

type Nodes = ReadonlyMap<string, NodeMetrics>;

export interface Filled {
  rows: Queue[];
  /** Queues that only one of the two knows, and whether messages wait in one that only the plugin does. */
  differs: boolean;
  hasUnlistedBacklog: boolean;
}

interface Options {
  /** A queue that only the plugin knows is taken to have no special settings. */
  addUnlisted: boolean;
  /** A message is counted on its channel's node, not its queue's, so counters mean something only if every node was scraped. */
  everyNode: boolean;
  onChange?(key: string, queue: Queue, before: Queue): void;
  /** What the management API last said of the messages that wait is out of date. */
  lacksDetail?(key: string): boolean;
}

const UNCOUNTED = readQueue({ vhost: "/", name: "none" }) as Queue;

/** A former leader goes on giving its last figures for a while. */
function gaugesOf(key: string, queue: Queue, nodes: Nodes) {
  const own = nodes.get(queue.node ?? "")?.queues.get(key)?.gauges;
  if (own?.ready !== undefined) return own;
  return [...nodes.values()].map(({ queues }) => queues.get(key)?.gauges).find((gauges) => gauges?.ready !== undefined);
}

export class QueueCounts {
  private readonly totals = new Map<string, Counters>();
  private readonly changed = new Set<string>();
  private made = new Map<string, { from: Queue; row: Queue; isCounted: boolean }>();
  private madeWith = "";

  touch(key: string): void {
    this.changed.add(key);
  }

  count(key: string, counter: keyof Counters, rise: number): void {
    const totals = this.totals.get(key) ?? { ...UNCOUNTED.counters };
    totals[counter] = (totals[counter] ?? 0) + rise;
    this.totals.set(key, totals);
    this.changed.add(key);
  }

  fill(listed: ReadonlyMap<string, Queue>, nodes: Nodes, { addUnlisted, everyNode, onChange, lacksDetail }: Options): Filled {
    const filled: Filled = { rows: [], differs: false, hasUnlistedBacklog: false };
    const madeWith = [everyNode, ...[...nodes.keys()].sort()].join();
    const add = (key: string, from: Queue): void => {
      const before = this.made.get(key);
      const isCurrent = before?.from === from && madeWith === this.madeWith && !this.changed.has(key);
      const made = isCurrent ? before : this.make(key, from, nodes, everyNode, !lacksDetail?.(key));
      if (!isCurrent) this.made.set(key, made);
      // A row that is new only for its detail must not call for more of it.
      if (before && this.changed.has(key)) onChange?.(key, made.row, before.row);
      filled.differs ||= !made.isCounted;
      filled.rows.push(made.row);
    };
    for (const [key, queue] of listed) add(key, queue);

    const unlisted = new Set<string>();
    for (const [node, { queues }] of nodes) {
      for (const [key, { gauges, vhost, name, type }] of queues) {
        if (listed.has(key) || unlisted.has(key) || gauges.ready === undefined) continue;
        unlisted.add(key);
        filled.hasUnlistedBacklog ||= Boolean(gauges.ready);
        if (addUnlisted) add(key, readQueue({ vhost, name, type, node }) as Queue);
      }
    }
    filled.differs ||= unlisted.size > 0;
    // What is counted of a queue may come a poll before its gauges do.
    const isKept = (key: string) => listed.has(key) || unlisted.has(key) || this.changed.has(key);
    for (const map of [this.totals, this.made])
      if (map.size > filled.rows.length) for (const key of map.keys()) if (!isKept(key)) map.delete(key);
    this.changed.clear();
    this.madeWith = madeWith;
    return filled;
  }

  private make(key: string, from: Queue, nodes: Nodes, everyNode: boolean, hasDetail: boolean) {
    const gauges = from.state === "down" || from.state === "crashed" ? undefined : gaugesOf(key, from, nodes);
    if (!gauges && !everyNode) return { from, row: from, isCounted: false };
    const { ready = null, unacked = null, consumers = null } = gauges ?? {};
    const detail = ready && hasDetail ? from : UNCOUNTED;
    const bytesEach = from.ready ? from.readyBytes && from.readyBytes / from.ready : null;
    const { readyBytes = ready && bytesEach && Math.round(ready * bytesEach), headTimestampSeconds = detail.headTimestampSeconds } =
      gauges ?? {};
    const counters = everyNode ? { ...(this.totals.get(key) ?? UNCOUNTED.counters) } : from.counters;
    // The plugin has no metric for delayed retries or unconfirmed dead letters, but they are the rest of a quorum queue's total.
    const held = from.type === "quorum" && ready !== null && unacked !== null ? (gauges?.messages ?? 0) - ready - unacked : 0;
    const { delayed: wasDelayed, awaitingDeadLetter: wasAwaiting = 0, readyByPriority, ...rest } = from;
    const awaitingDeadLetter = wasAwaiting && !wasDelayed ? held : Math.min(held, wasAwaiting);
    const ofQuorum = {
      ...(held > awaitingDeadLetter && { delayed: held - awaitingDeadLetter }),
      ...(awaitingDeadLetter > 0 && { awaitingDeadLetter }),
      ...(detail.readyByPriority && { readyByPriority }),
    };
    return {
      from,
      row: { ...rest, ready, unacked, readyBytes, consumers, headTimestampSeconds, counters, ...ofQuorum },
      isCounted: gauges !== undefined,
    };
  }
}
