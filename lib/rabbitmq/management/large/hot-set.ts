/** The queues of a large cluster that are worth reading between two sweeps, and how much so. */
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { depthOf } from "./unexplained-depth";

/** How long a queue stays followed after it last changed, and stays pressing after it last looked troubled. */
const LATELY_MS = 120_000;
/** Consumers that take time over their work are often between two messages when they are looked at. */
const HELD_LATELY_MS = 30_000;

export interface Followed {
  key: string;
  queue: Queue;
  /**
   * - "troubled": messages have begun to wait in it, or its consumers have changed, hang or hand messages back.
   * - "doubtful": something says that it has changed since it was last read.
   * - "working": it is busy, with messages in flight.
   * - "calm": it is busy, but all that came has been finished.
   * - "resting": it was one of these a moment ago.
   */
  standing: (typeof STANDINGS)[number];
  readAt: number;
}

const STANDINGS = ["troubled", "doubtful", "working", "calm", "resting"] as const;

interface Entry extends Omit<Followed, "standing"> {
  changedAt: number;
  troubledAt: number;
  heldAt: number;
  isBusy: boolean;
  isDoubtful: boolean;
  doubtedUntil: number;
}

/** Asked for by name, a queue whose node is down does not say so. Such a one is left to the sweeps. */
export const isRunning = (queue: Queue | undefined): boolean => queue !== undefined && (queue.state ?? "running") === "running";

function looksTroubled({ type, ready, unacked, consumers, counters }: Queue, before: Queue): boolean {
  // A stream keeps what was read.
  if (type === "stream") return false;
  const rise = (counter: "deliver" | "ack" | "redeliver") => (counters[counter] ?? 0) - (before.counters[counter] ?? 0);
  const letGo = rise("deliver") - rise("ack") - ((unacked ?? 0) - (before.unacked ?? 0));
  const hangs = Boolean(unacked) && rise("ack") === 0;
  return Boolean(ready) || hangs || consumers !== before.consumers || rise("redeliver") > 0 || letGo > 1 + rise("deliver") / 50;
}

/** A queue's first statistics come some seconds after it is declared, or its node starts. Their coming is no sign of work. */
function hasWorked(queue: Queue, before: Queue | undefined): before is Queue {
  if (before === undefined || queue === before) return false;
  const areFirst = before.consumers === null && queue.consumers !== null;
  return !areFirst || depthOf(queue) > 0 || Object.values(queue.counters).some(Boolean);
}

function standingOf({ troubledAt, heldAt, isBusy, isDoubtful }: Entry, now: number): Followed["standing"] {
  if (now - troubledAt < LATELY_MS) return "troubled";
  if (isDoubtful) return "doubtful";
  return !isBusy ? "resting" : now - heldAt < HELD_LATELY_MS ? "working" : "calm";
}

export class Focus {
  private readonly entries = new Map<string, Entry>();

  get hasTrouble(): boolean {
    return [...this.entries.values()].some((entry) => standingOf(entry, Date.now()) === "troubled");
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
    Object.assign(entry, { queue, isBusy, isDoubtful: !isBusy && now < entry.doubtedUntil, readAt: now });
    if (isBusy) entry.changedAt = now;
    if (queue.unacked) entry.heldAt = now;
    if (isBusy && looksTroubled(queue, before)) entry.troubledAt = now;
  }

  /** Has it read at the next poll that can afford it, and again for up to `forMs` until it shows a change. */
  doubt(key: string, queue: Queue, forMs = 0): void {
    if (!isRunning(queue)) return;
    const entry = this.entryOf(key, queue);
    entry.isDoubtful = true;
    entry.doubtedUntil = Math.max(entry.doubtedUntil, Date.now() + forMs);
  }

  forget(key: string): void {
    this.entries.delete(key);
  }

  keepOnly(listed: ReadonlyMap<string, unknown>): void {
    for (const key of this.entries.keys()) if (!listed.has(key)) this.forget(key);
  }

  /** The most pressing first: by standing, the troubled by their backlog and the rest by how long ago they were read. */
  ranked(): Followed[] {
    const now = Date.now();
    for (const { key, changedAt, isDoubtful } of this.entries.values()) if (!isDoubtful && now - changedAt > LATELY_MS) this.forget(key);
    const all = Array.from(this.entries.values(), (entry) => ({
      key: entry.key,
      queue: entry.queue,
      readAt: entry.readAt,
      standing: standingOf(entry, now),
    }));
    return all.sort(
      (a, b) =>
        STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) ||
        (a.standing === "troubled" ? (b.queue.ready ?? 0) - (a.queue.ready ?? 0) : 0) ||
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
      heldAt: -Infinity,
      isBusy: false,
      isDoubtful: false,
      doubtedUntil: 0,
    };
    this.entries.set(key, entry);
    return entry;
  }
}
