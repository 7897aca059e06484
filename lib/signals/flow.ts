import type { Counters } from "@/lib/rabbitmq/snapshot";
import { NOTHING_BOOKED, type Sample, type Window, append, bookedBy, indexBefore } from "./window";

/** How many messages moved, and how, between two samples. What the broker does not count is 0 until it is sure. */
export interface Flow {
  seconds: number;
  /** Change in depth, delayed messages included. */
  gained: number;
  published: number;
  /** Acked or auto-acked. */
  done: number;
  acked: number;
  /** Handed to a consumer for the first time. */
  taken: number;
  redelivered: number;
  /** Came back from a consumer, and went out again or waits out a retry delay. */
  requeued: number;
  /** Taken, and gone without an ack. */
  rejected: number;
  /** Left while waiting: expired, pushed out, or for no known reason. */
  dropped: number;
  /** Of the rejected and dropped: those that reached another queue, and those that reached none. */
  deadLettered: number;
  lost: number;
  errored: number;
  /** Publishes that it turned away, which never arrived. */
  refused: number;
  purged: number;
  polls: number;
  /** Everything in, and everything out but by a purge, counted or not. */
  arrived: number;
  departed: number;
  /** How many messages a figure that the broker does not count can be off by. */
  margin: number;
}

export function flowBetween(from: Sample, to: Sample): Flow {
  const before = bookedBy(from);
  const after = bookedBy(to);
  const published = to.published - from.published;
  const acked = to.acked - from.acked;
  const autoAcked = to.autoAcked - from.autoAcked;
  const delivered = to.delivered - from.delivered;
  const redelivered = to.redelivered - from.redelivered;
  // What a consumer held when it left is redelivered later, but has not failed.
  const letGo = delivered - acked - (to.unacked - from.unacked);
  const requeued = Math.max(0, Math.min(redelivered + to.delayed - from.delayed, letGo));
  const done = acked + autoAcked;
  const rejected = after.rejected - before.rejected;
  const dropped = after.dropped - before.dropped;
  const refused = after.refused - before.refused;
  return {
    seconds: (to.at - from.at) / 1000,
    gained: to.depth - from.depth,
    published,
    done,
    acked,
    taken: delivered - Math.min(redelivered, requeued) + autoAcked,
    redelivered,
    requeued,
    rejected,
    dropped,
    deadLettered: after.deadLettered - before.deadLettered,
    lost: after.lost - before.lost,
    errored: to.errored - from.errored,
    refused,
    purged: after.purged - before.purged,
    polls: to.polls - from.polls,
    // Refusals are booked later than the publishes that they undo, so what came while any were is worked out from the other side.
    arrived: refused > 0 ? Math.max(0, to.depth - from.depth + done + rejected + dropped) : published + after.arrived - before.arrived,
    departed: done + rejected + dropped + after.consumed - before.consumed,
    margin: from.margin + to.margin,
  };
}

/** Over the last `seconds`, or as much of them as the samples cover. Null until there are two. */
export function recentFlow(samples: readonly Sample[], seconds: number): Flow | null {
  const from = samples[indexBefore(samples, seconds)];
  const to = samples[samples.length - 1];
  return from && to && from !== to ? flowBetween(from, to) : null;
}

const UNCOUNTED: Counters = { publish: 0, deliver: 0, deliverNoAck: 0, get: 0, getNoAck: 0, getEmpty: 0, ack: 0, redeliver: 0 };

/** Since the broker's counters began, which is before Thump connected. Over so long, how far depth trails them hardly matters. */
export function lifetimeFlow(counters: Counters, sample: Sample, errored: number, refuses: boolean): Flow {
  const window: Window = { samples: [], counters: null };
  const birth = append(window, 0, { ready: 0, unacked: 0, delayed: 0 }, UNCOUNTED, false);
  const now = append(window, 1, sample, counters, false);
  const { published, taken, done, gained } = flowBetween(birth, now);
  const rejected = Math.max(0, now.delivered - now.redelivered - now.acked - now.unacked - now.delayed);
  const missing = Math.max(0, published - taken - now.ready);
  const booked = {
    ...NOTHING_BOOKED,
    arrived: Math.max(0, gained + done - published),
    rejected,
    [refuses ? "refused" : "dropped"]: missing,
  };
  return flowBetween(birth, { ...now, errored, booked });
}
