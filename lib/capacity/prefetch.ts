import { roundUp, tidy } from "./rounding";

/** One consumer, and its network link to the broker. */
export interface Worker {
  workSeconds: number;
  roundTripSeconds: number;
  parallel: number;
}

/** The least prefetch that keeps every worker busy while acks and deliveries travel. */
export function prefetchNeeded({ workSeconds, roundTripSeconds, parallel }: Worker): number {
  return roundUp((parallel * (roundTripSeconds + workSeconds)) / workSeconds);
}

/** A consumer goes at the pace of its workers or of its prefetch window, whichever is slower. */
export function consumerPace({ workSeconds, roundTripSeconds, parallel }: Worker, prefetch = Infinity): number {
  return Math.min(parallel / workSeconds, prefetch / (roundTripSeconds + workSeconds));
}

/** How long a delivered message waits for a worker, while there is a backlog. By Little's law, less travel and work. */
export function bufferSeconds(worker: Worker, prefetch: number): number {
  return Math.max(0, tidy(prefetch / consumerPace(worker, prefetch)) - tidy(worker.roundTripSeconds + worker.workSeconds));
}

/**
 * The work time that explains the pace of a consumer that never lacks messages, or null if the round trip alone is too long for it.
 * Unacked over ack rate would not do: it counts time in the prefetch buffer as work.
 */
export function workBehindPace(perSecond: number, prefetch: number, line: Omit<Worker, "workSeconds">): number | null {
  const seconds = Math.min(line.parallel / perSecond, prefetch / perSecond - line.roundTripSeconds);
  return seconds > 0 ? seconds : null;
}
