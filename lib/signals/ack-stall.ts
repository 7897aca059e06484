import { DEPLOY_SECONDS } from "./timing";

/** How long a queue's consumers, or one channel, have held messages without finishing any. */
export interface AckStall {
  seconds: number;
  /** False where it was under way when Thump first looked, so its true length is unknown. */
  seenFromStart: boolean;
  holding: boolean;
  acked: number;
  delivered: number;
  /** Total deliveries when it began. */
  deliveredBefore: number;
  /** How long messages had waited before they were taken. */
  waitedSeconds: number | null;
}

export interface Progress {
  acked: number;
  delivered: number;
  unacked: number;
}

export function newAckStall({ acked, delivered, unacked }: Progress, seenFromStart: boolean): AckStall {
  const holding = unacked > 0;
  return {
    seconds: 0,
    seenFromStart: seenFromStart || !holding,
    holding,
    acked,
    delivered,
    deliveredBefore: delivered,
    waitedSeconds: null,
  };
}

/** Moves a hold on by one poll. Gives its length where it ended by work being finished and is known, otherwise null. */
export function trackAckStall(
  hold: AckStall,
  { acked, delivered, unacked }: Progress,
  seconds: number,
  waitedSeconds: number | null,
): number | null {
  // More deliveries than it now holds mean that it let some go. The last poll's total is used, since `unacked` trails.
  const finished = acked !== hold.acked || (hold.holding && (unacked === 0 || hold.delivered - hold.deliveredBefore > unacked));
  // The end of a long hold shows that holds can be at least that long.
  const ended = finished && (hold.seenFromStart || hold.seconds >= DEPLOY_SECONDS) ? hold.seconds : null;
  if (finished || !hold.holding) {
    hold.seconds = 0;
    // `unacked` can show an ack a poll before the counter does, and that one ack must not pass for a second, very short hold.
    hold.seenFromStart ||= acked !== hold.acked || !hold.holding || unacked === 0;
    hold.deliveredBefore = delivered;
    hold.waitedSeconds = waitedSeconds;
  } else hold.seconds += seconds;
  hold.holding = unacked > 0;
  hold.acked = acked;
  hold.delivered = delivered;
  return ended;
}
