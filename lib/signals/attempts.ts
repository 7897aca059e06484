/** Messages that consumers hold for long, and what ended the attempt when the consumer went. */
import { DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "./timing";
import type { Sample } from "./window";

/** The longest that any of a queue's consumers has now held a message. */
export interface Attempt {
  channel: string;
  client: string;
  seconds: number;
  /** The message is a task that waits until it is due. */
  isScheduled: boolean;
  timeoutSeconds: number | null;
  heartbeatSeconds: number | null;
  /** The queue's total when the attempt was first noticed. */
  redelivered: number;
  /** How many consumers the queue then had. */
  consumers?: number;
}

export interface CutOff {
  attempt: Attempt;
  /** The limit that the attempt's length matches, if any. */
  by: "timeout" | "heartbeat" | null;
  /** How many attempts of about that length have ended so, one after another. */
  times: number;
  /** The queue's total at the time. */
  acked: number;
  /** For how long there have been consumers since, and for how long none of them has held a message for long. */
  attendedSeconds: number;
  calmSeconds: number;
}

/** Shorter attempts are within the statistics' lag. */
export const SHORTEST_ATTEMPT_SECONDS = 2 * STATISTICS_LAG_SECONDS;

/** The broker checks the consumer timeout once a minute. It closes a silent connection after two or three heartbeats. */
function limitMatching({ seconds, timeoutSeconds, heartbeatSeconds, isScheduled }: Attempt): CutOff["by"] {
  const isWithin = (from: number, to: number): boolean =>
    seconds >= from - SHORTEST_ATTEMPT_SECONDS && seconds <= to + SHORTEST_ATTEMPT_SECONDS;
  if (timeoutSeconds && isWithin(timeoutSeconds, timeoutSeconds + DEPLOY_SECONDS)) return "timeout";
  return heartbeatSeconds && !isScheduled && isWithin(2 * heartbeatSeconds, 3 * heartbeatSeconds) ? "heartbeat" : null;
}

/** A rolling deploy ends several long jobs too, but those began before the first of them was ended. */
export function cutOffOf(attempt: Attempt, last: CutOff | undefined, sample: Sample): CutOff {
  const by = limitMatching(attempt);
  const isAlike = last && (by ? by === last.by : Math.abs(attempt.seconds - last.attempt.seconds) <= SHORTEST_ATTEMPT_SECONDS);
  // A restart that interrupts the job early settles nothing.
  if (last && !isAlike && last.calmSeconds === 0 && attempt.seconds < last.attempt.seconds) return { ...last, attendedSeconds: 0 };
  const isRepeat =
    isAlike && sample.redelivered > last.attempt.redelivered && attempt.seconds <= last.attendedSeconds + STATISTICS_LAG_SECONDS;
  return { attempt, by, times: isRepeat ? last.times + 1 : 1, acked: sample.acked, attendedSeconds: 0, calmSeconds: 0 };
}
