/** Whether a queue's extra arrivals are its own failures, which its consumers publish again and then ack. */
import { ENOUGH_VALUES, MARGIN, meanOf } from "@/lib/signals/baseline";
import { recentFlow } from "@/lib/signals/flow";
import { republishedAtMost } from "@/lib/signals/republishing";
import { SHORTEST_STALL_SECONDS } from "@/lib/signals/timing";
import type { QueueFacts } from "./facts";
import { usualArrivalsPerSecond } from "./usual";

/** The rule that learns how much consumers usually publish. */
export const RETRY_RULE = "retry-rate";

/** Chance moves the arrivals of half a minute by less than this share, at all but the lowest rates. */
export const RAISED_RETRIES = 0.3;

export interface Retries {
  /** Of the messages that were finished, those that came back beyond the usual. */
  share: number;
  perSecond: number;
  usualArrivalsPerSecond: number;
  /** False where others publish from the consumers' host, so that only the rates point to retries. */
  isFromConsumers: boolean;
}

/**
 * Retries need two signs. Arrivals have risen, by no more than the consumers finish or publish. And the consumers publish more for each
 * message than they usually do, which a stage in a pipeline does not when its traffic rises. Null until both can be measured.
 */
export function retriesOf({ activity, baselines }: QueueFacts, firing: boolean): Retries | null {
  const { republishing, holdsScheduledWork } = activity;
  const [atMost, learned, usual] = [republishedAtMost(republishing), baselines.byRule[RETRY_RULE], usualArrivalsPerSecond(baselines)];
  const usualAtMost = learned ? meanOf(learned) : null;
  if (!republishing || atMost === null || usualAtMost === null || usual === null) return null;
  const { seconds, done, published, delayed, ownPublished, unacked } = republishing.recent;
  const extra = Math.max(0, published + delayed - usual * seconds);
  const share = Math.min(extra / done, atMost);
  const isFromConsumers = atMost - usualAtMost >= RAISED_RETRIES / (firing ? 2 : 1);
  // Celery holds each retry until it is due, which it does not do with the tasks that other tasks start.
  const fitsCelery = firing || unacked >= Math.max(ENOUGH_VALUES, extra / 2);
  // A batch of countdown tasks passes for as many as are finished while it fades from `extra`, but by then no more are coming.
  const lately = recentFlow(activity.window.samples, SHORTEST_STALL_SECONDS);
  const isStillComing = lately !== null && lately.published - usual * lately.seconds >= lately.done * RAISED_RETRIES;
  const matchesFinishes = firing || (isStillComing && Math.abs(extra / done - 1) <= RAISED_RETRIES);
  const isRetried = holdsScheduledWork
    ? fitsCelery && (isFromConsumers || (usualAtMost > 1 - RAISED_RETRIES && matchesFinishes))
    : isFromConsumers;
  const counted = isRetried && extra <= MARGIN * Math.max(done, ownPublished) ? share : 0;
  return { share: counted, perSecond: (counted * done) / seconds, usualArrivalsPerSecond: usual, isFromConsumers };
}
