/** The queues that are read between sweeps: those that have lately changed, and those that may have. */
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { depthOf } from "./unexplained-depth";

/** How long a queue stays in the set after its last change. */
const RECENT_MS = 120_000;

export interface HotQueue {
  key: string;
  queue: Queue;
  /** Or when it joined the set, if that was later. */
  readAt: number;
  changedAt: number;
  /** It had changed when it was last read. */
  isBusy: boolean;
  /** There is a sign that it has changed since then. */
  isStale: boolean;
  staleUntil: number;
}

/** A queue whose node is down does not say so when read by name, so only sweeps read it. */
export const isRunning = (queue: Queue | undefined): boolean => queue !== undefined && (queue.state ?? "running") === "running";

/** A stream's depth is its retained log, not a backlog. */
export const hasBacklog = ({ type, ready, delayed, awaitingDeadLetter }: Queue): boolean =>
  type !== "stream" && Boolean(ready || delayed || awaitingDeadLetter);

export function needsDetail(queue: Queue): boolean {
  const { headTimestampSeconds, delayed, awaitingDeadLetter, readyByPriority = {}, settings } = queue;
  const isLimited = settings.maxLengthBytes !== null;
  return (
    hasBacklog(queue) && Boolean(headTimestampSeconds || delayed || awaitingDeadLetter || isLimited || Object.keys(readyByPriority)[1])
  );
}

/** A queue's first statistics arrive some seconds after it is declared or its node starts. That change alone is not activity. */
function hasWorked(queue: Queue, before: Queue | undefined): boolean {
  if (before === undefined || queue === before) return false;
  const areFirst = before.consumers === null && queue.consumers !== null;
  return !areFirst || depthOf(queue) > 0 || Object.values(queue.counters).some(Boolean);
}

export class HotSet {
  private readonly entries = new Map<string, HotQueue>();

  get(key: string): HotQueue | undefined {
    return this.entries.get(key);
  }

  /** `before` is the very same object if the queue has not changed, and undefined if it is new to Thump. */
  observe(key: string, queue: Queue, before: Queue | undefined): void {
    if (!isRunning(queue)) return this.forget(key);
    const isBusy = hasWorked(queue, before);
    if (!isBusy && !this.entries.has(key)) return;
    const entry = this.entryOf(key, queue);
    const now = Date.now();
    Object.assign(entry, { queue, isBusy, isStale: !isBusy && now < entry.staleUntil, readAt: now });
    if (isBusy) entry.changedAt = now;
  }

  /** Has the queue read at the next poll with budget for it, and again for up to `forMs` until it shows a change. */
  markStale(key: string, queue: Queue | undefined, forMs = 0): void {
    if (!queue || !isRunning(queue)) return;
    const entry = this.entryOf(key, queue);
    entry.isStale = true;
    entry.staleUntil = Math.max(entry.staleUntil, Date.now() + forMs);
  }

  forget(key: string): void {
    this.entries.delete(key);
  }

  keepOnly(listed: ReadonlyMap<string, unknown>): void {
    for (const key of this.entries.keys()) if (!listed.has(key)) this.forget(key);
  }

  /** The one that has gone unread the longest comes first. With the plugin, having changed is no reason to be read. */
  all(usesPlugin: boolean): HotQueue[] {
    for (const { key, changedAt, isStale } of this.entries.values())
      if (!isStale && (usesPlugin || Date.now() - changedAt > RECENT_MS)) this.forget(key);
    return [...this.entries.values()].sort((a, b) => a.readAt - b.readAt);
  }

  private entryOf(key: string, queue: Queue): HotQueue {
    const entry = this.entries.get(key) ?? { key, queue, readAt: Date.now(), changedAt: 0, isBusy: false, isStale: false, staleUntil: 0 };
    this.entries.set(key, entry);
    return entry;
  }
}
