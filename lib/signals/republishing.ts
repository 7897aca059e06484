/** What it takes to tell messages that a queue's consumers publish again from new traffic. */
import { ENOUGH_VALUES } from "./baseline";
import { STATISTICS_LAG_SECONDS } from "./timing";

export interface Counts {
  done: number;
  published: number;
  /** Published to the delay queues that lead back to it. */
  delayed: number;
  /** Published by its consumers, to anywhere. */
  ownPublished: number;
  /** Over its consumers' connections. */
  bytesFromClient: number;
  bytesToClient: number;
  unacked: number;
}

export interface Republishing {
  /** The running totals when the channels were last read. All but `unacked` fall only when a channel or a connection closes. */
  totals: Counts;
  readAt: number;
  unreadSeconds: number;
  /** What has been added to each lately. Older additions fade as time passes and as messages are finished, whichever is slower. */
  recent: Counts & { seconds: number };
  hasDelayQueue: boolean;
}

const added = (from: number, to: number): number => Math.max(0, to - from);

/** Takes in a new reading of the totals. */
export function addReading(before: Republishing | undefined, totals: Counts, readAt: number, hasDelayQueue: boolean): Republishing {
  const [last, old, seconds] = [before?.totals ?? totals, before?.recent, before?.unreadSeconds ?? 0];
  const finished = totals.done - last.done;
  const kept = Math.exp(-Math.min(seconds / STATISTICS_LAG_SECONDS, finished / ENOUGH_VALUES) / 2);
  const recent = {
    seconds: (old?.seconds ?? 0) * kept + seconds,
    done: (old?.done ?? 0) * kept + finished,
    published: (old?.published ?? 0) * kept + totals.published - last.published,
    delayed: (old?.delayed ?? 0) * kept + added(last.delayed, totals.delayed),
    ownPublished: (old?.ownPublished ?? 0) * kept + added(last.ownPublished, totals.ownPublished),
    bytesFromClient: (old?.bytesFromClient ?? 0) * kept + added(last.bytesFromClient, totals.bytesFromClient),
    bytesToClient: (old?.bytesToClient ?? 0) * kept + added(last.bytesToClient, totals.bytesToClient),
    unacked: (old?.unacked ?? 0) * kept + totals.unacked - last.unacked,
  };
  return { totals, readAt, unreadSeconds: 0, recent, hasDelayQueue };
}

/**
 * The most that consumers can have published again, as a share of what they finished. Null until they have finished enough.
 * rascal republishes on a channel that it closes at once, which shows only as a connection that sends back as much as it gets.
 */
export function republishedAtMost(republishing: Republishing | undefined): number | null {
  if (!republishing || republishing.recent.done < ENOUGH_VALUES) return null;
  const { done, delayed, ownPublished, bytesFromClient, bytesToClient } = republishing.recent;
  const own = Math.max(ownPublished / done, bytesToClient > 0 ? bytesFromClient / bytesToClient : 0);
  return Math.min(1, own, republishing.hasDelayQueue ? delayed / done : 1);
}
