/** The queues of a large cluster that are read between sweeps, ranked by priority. */
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { depthOf } from "./unexplained-depth";

/** How long a queue stays in the set after its last change, and keeps top priority after it last looked troubled. */
const RECENT_MS = 120_000;
/** A queue counts as working this long after it last had unacked messages, since a read often falls between two of them. */
const UNACKED_RECENTLY_MS = 30_000;

export interface HotQueue {
  key: string;
  queue: Queue;
  /**
   * - "troubled": messages have begun to wait in it, or its consumers have changed, hang or hand messages back.
   * - "stale": there is a sign that it has changed since it was last read.
   * - "working": it is busy, with messages in flight.
   * - "healthy": it is busy, but all that came has been finished.
   * - "idle": it was recently one of the above.
   */
  priority: (typeof PRIORITIES)[number];
  readAt: number;
}

const PRIORITIES = ["troubled", "stale", "working", "healthy", "idle"] as const;

interface Entry extends Omit<HotQueue, "priority"> {
  changedAt: number;
  troubledAt: number;
  unackedAt: number;
  isBusy: boolean;
  isStale: boolean;
  staleUntil: number;
}

/** A queue whose node is down does not say so when read by name, so only sweeps read it. */
export const isRunning = (queue: Queue | undefined): boolean => queue !== undefined && (queue.state ?? "running") === "running";

function looksTroubled({ type, ready, unacked, consumers, counters }: Queue, before: Queue): boolean {
  // A stream's depth is its retained log, not a backlog.
  if (type === "stream") return false;
  const rise = (counter: "deliver" | "ack" | "redeliver") => (counters[counter] ?? 0) - (before.counters[counter] ?? 0);
  const letGo = rise("deliver") - rise("ack") - ((unacked ?? 0) - (before.unacked ?? 0));
  const hangs = Boolean(unacked) && rise("ack") === 0;
  return Boolean(ready) || hangs || consumers !== before.consumers || rise("redeliver") > 0 || letGo > 1 + rise("deliver") / 50;
}

/** A queue's first statistics arrive some seconds after it is declared or its node starts. That change alone is not activity. */
function hasWorked(queue: Queue, before: Queue | undefined): before is Queue {
  if (before === undefined || queue === before) return false;
  const areFirst = before.consumers === null && queue.consumers !== null;
  return !areFirst || depthOf(queue) > 0 || Object.values(queue.counters).some(Boolean);
}

function priorityOf({ troubledAt, unackedAt, isBusy, isStale }: Entry, now: number): HotQueue["priority"] {
  if (now - troubledAt < RECENT_MS) return "troubled";
  if (isStale) return "stale";
  return !isBusy ? "idle" : now - unackedAt < UNACKED_RECENTLY_MS ? "working" : "healthy";
}

export class HotSet {
  private readonly entries = new Map<string, Entry>();

  get hasTrouble(): boolean {
    return [...this.entries.values()].some((entry) => priorityOf(entry, Date.now()) === "troubled");
  }

  has(key: string): boolean {
    return this.entries.has(key);
  }

  isBusy(key: string): boolean {
    return this.entries.get(key)?.isBusy ?? false;
  }

  /** `before` is the very same object if the queue has not changed, and undefined if it is new to Thump. */
  observe(key: string, queue: Queue, before: Queue | undefined): void {
    if (!isRunning(queue)) return this.forget(key);
    const isBusy = hasWorked(queue, before);
    if (!isBusy && !this.has(key)) return;
    const entry = this.entryOf(key, queue);
    const now = Date.now();
    Object.assign(entry, { queue, isBusy, isStale: !isBusy && now < entry.staleUntil, readAt: now });
    if (isBusy) entry.changedAt = now;
    if (queue.unacked) entry.unackedAt = now;
    if (isBusy && looksTroubled(queue, before)) entry.troubledAt = now;
  }

  /** Has the queue read at the next poll with budget for it, and again for up to `forMs` until it shows a change. */
  markStale(key: string, queue: Queue, forMs = 0): void {
    if (!isRunning(queue)) return;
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

  /** Highest priority first. Troubled queues are ordered by backlog, and the others by the time since they were read. */
  ranked(): HotQueue[] {
    const now = Date.now();
    for (const { key, changedAt, isStale } of this.entries.values()) if (!isStale && now - changedAt > RECENT_MS) this.forget(key);
    const all = Array.from(this.entries.values(), (entry) => ({
      key: entry.key,
      queue: entry.queue,
      readAt: entry.readAt,
      priority: priorityOf(entry, now),
    }));
    return all.sort(
      (a, b) =>
        PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority) ||
        (a.priority === "troubled" ? (b.queue.ready ?? 0) - (a.queue.ready ?? 0) : 0) ||
        a.readAt - b.readAt,
    );
  }

  private entryOf(key: string, queue: Queue): Entry {
    const entry = this.entries.get(key) ?? {
      key,
      queue,
      readAt: 0,
      changedAt: 0,
      troubledAt: -Infinity,
      unackedAt: -Infinity,
      isBusy: false,
      isStale: false,
      staleUntil: 0,
    };
    this.entries.set(key, entry);
    return entry;
  }
}
