import type { MessageTotals } from "@/lib/engine/views/queue-view";

/** Where a queue's messages went. */
export interface Messages {
  /** Later than the range's start where Thump's totals begin within it. */
  countedFrom: number;
  came: number;
  acked: number;
  /** Redeliveries. A retried message has not left, and is counted again when it does. */
  retried: number;
  deadLettered: number;
  /** Left unfinished and reached no other queue. */
  dropped: number;
  droppedBy: { reject: number; deliveryLimit: number; ttl: number; lengthLimit: number };
  /** Turned away, so not among those that came. */
  refused: number;
  purged: number;
  /** At least this many went to consumers whose protocol has no counters. */
  uncounted: number;
  unexplained: number;
}

export interface MessagesInSpan {
  from: number;
  to: number;
  messages: Messages | null;
}

export function messagesOf(totals: MessageTotals & { countedFrom: number }): Messages {
  const { countedFrom, offered, acked, retried, deadLettered, rejected, deliveryLimit, expired, pushedOut, refused } = totals;
  return {
    countedFrom,
    came: Math.max(0, offered - refused),
    acked,
    retried,
    deadLettered,
    dropped: rejected + deliveryLimit + expired + pushedOut,
    droppedBy: { reject: rejected, deliveryLimit, ttl: expired, lengthLimit: pushedOut },
    refused,
    purged: totals.purged,
    uncounted: totals.uncounted,
    unexplained: totals.unexplained,
  };
}
