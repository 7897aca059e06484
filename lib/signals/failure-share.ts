import type { Flow } from "./flow";

/** The ways in which a message can fail, each a count in a `Flow`. */
export const FAILURES = ["rejected", "dropped", "errored", "requeued", "refused", "lost"] as const;
export type Failure = (typeof FAILURES)[number];

/** What a failure is a share of. */
export function trafficFor(failure: Failure, flow: Flow): number {
  if (failure === "refused") return Math.max(flow.published, flow.refused);
  if (failure === "dropped" || failure === "lost") return Math.max(flow.departed, flow[failure]);
  // A message that waits out a retry delay has been requeued, and not yet delivered again.
  if (failure === "requeued") return Math.max(flow.taken + Math.min(flow.requeued, flow.redelivered), flow.requeued);
  // A reject is booked some polls after its delivery, so a count of deliveries would put the two in different spans.
  if (failure === "rejected") return flow.done + flow.rejected;
  return Math.max(flow.taken, flow.done, flow[failure]);
}

export interface FailureShare {
  failure: Failure;
  perSecond: number;
  share: number;
  /** The share that is normal here, and the one past which it is not. */
  baseline: number;
  threshold: number;
  /** Past the threshold, by more than chance, and in more than one poll. */
  raised: boolean;
  /** For how long the failures that raised it have gone on. */
  seconds: number;
}

/** Orders the raised before the others, and then the larger rate first. */
export const worstFirst = (a: FailureShare, b: FailureShare): number => Number(b.raised) - Number(a.raised) || b.perSecond - a.perSecond;
