/** A dead letter has two ends. What left its source and reached no target is lost, whatever the bindings promise. */
import type { Departure, Reason } from "@/lib/signals/accounts";
import { clamp } from "@/lib/signals/baseline";
import { flowBetween } from "@/lib/signals/flow";
import { type Sample, WINDOW_SECONDS, book, bookedBy, indexBefore } from "@/lib/signals/window";
import { isDepthOnly } from "./role";
import { MOST_TARGETS, type Routes } from "./routes";
import type { Activity, QueueState } from "./state";

const newestOf = (activity: Activity | null): Sample | undefined => activity?.window.samples.at(-1);

const sentBy = (sample: Sample): number => bookedBy(sample).rejected + bookedBy(sample).dropped;

function lose(activity: Activity, messages: number, reason: Reason, overSeconds: number): void {
  activity.accounts.lost[reason] += messages;
  book(activity.window.samples, "lost", messages, overSeconds);
}

export function sendDeadLetters(activity: Activity, { messages, reason, overSeconds, doubt }: Departure, { deadLettersTo }: Routes): void {
  const { deadLetters } = activity;
  deadLetters.reason = reason;
  if (deadLettersTo.length === 0) return lose(activity, messages, reason, overSeconds);
  deadLetters.inTransit += messages;
  deadLetters.overSeconds = Math.min(overSeconds, Number.MAX_SAFE_INTEGER);
  deadLetters.tolerance = Math.max(deadLetters.tolerance, doubt);
  if (overSeconds === Infinity) deadLetters.undatedAt = newestOf(activity)?.at ?? null;
}

/** Arrivals show only where nothing else moves uncounted: not where they expire, overflow or go to uncounted consumers as they come. */
function hidesArrivals(target: QueueState, staleSeconds: number): boolean {
  const { queue, activity } = target;
  if (queue.ready === null || isDepthOnly(target)) return true;
  if (!activity) return (queue.settings.ttlSeconds ?? Infinity) <= staleSeconds || queue.settings.maxLength === 0;
  const { accounts, window } = activity;
  const [from, to] = [window.samples[indexBefore(window.samples, 2 * staleSeconds)], newestOf(activity)];
  if (!accounts.balances || !from || !to || (accounts.limit?.secondsAgo ?? Infinity) <= staleSeconds) return true;
  const [before, after] = [bookedBy(from), bookedBy(to)];
  return after.purged + after.dropped + after.consumed > before.purged + before.dropped + before.consumed;
}

/** Books what the targets have gained. A target's only source has sent it all, whether or not its own accounts can tell yet. */
function claim(source: QueueState, activity: Activity, targets: QueueState[], sourcesOf: (target: QueueState) => QueueState[]): void {
  const { deadLetters } = activity;
  const margin = newestOf(activity)?.margin ?? 0;
  let claimed = 0;
  for (const target of targets) {
    const pool = target.activity?.deadLetters;
    if (!pool?.unclaimed) continue;
    const isOnlySource = sourcesOf(target).length === 1;
    const most = isOnlySource && isDepthOnly(source) ? Infinity : deadLetters.inTransit + (isOnlySource ? margin : 0);
    const taken = Math.min(pool.unclaimed, Math.max(0, most));
    pool.unclaimed -= taken;
    // An exchange can copy one dead letter to several targets.
    if (taken > claimed) [claimed, deadLetters.overSeconds] = [taken, isOnlySource ? 0 : deadLetters.overSeconds];
  }
  if (claimed === 0) return;
  book(activity.window.samples, "deadLettered", claimed, deadLetters.overSeconds);
  // A queue's first consumers seem uncounted for a poll, and it books their rejects afterwards.
  deadLetters.inTransit = isDepthOnly(source) ? Math.min(deadLetters.inTransit, -claimed) : deadLetters.inTransit - claimed;
}

/** Settles the dead letters that a queue has sent. Call it once every queue of the poll has been sampled. */
export function settleDeadLetters(source: QueueState, routesOf: (state: QueueState) => Routes, staleSeconds: number): void {
  const { activity, queue } = source;
  const sample = newestOf(activity);
  const { deadLettersTo: targets } = routesOf(source);
  if (!activity || !sample) return;
  const { deadLetters, window } = activity;
  if (targets.length > 0) claim(source, activity, targets, (target) => routesOf(target).deadLettersFrom);
  if (deadLetters.inTransit === 0) return void (deadLetters.tolerance = 0);

  // Where the other end cannot be seen, the bindings are all there is to go by.
  const isUnseen = !activity.accounts.balances || targets.length >= MOST_TARGETS || targets.some((one) => hidesArrivals(one, staleSeconds));
  if (isUnseen || targets.length === 0) {
    if (deadLetters.inTransit > 0) book(window.samples, "deadLettered", deadLetters.inTransit, deadLetters.overSeconds);
    deadLetters.inTransit = Math.min(0, deadLetters.inTransit);
    return;
  }

  const targetMargin = targets.reduce((sum, target) => sum + 2 * (newestOf(target.activity)?.margin ?? 0), 0);
  const unlistedSeconds = (sample.at - Math.min(...targets.map(({ listedAt }) => listedAt))) / 1000;
  const from = window.samples[indexBefore(window.samples, unlistedSeconds + staleSeconds / 2)] as Sample;
  if ((deadLetters.undatedAt ?? 0) > from.at) return;
  const overdue = deadLetters.inTransit - (sentBy(sample) - sentBy(from)) - (queue.awaitingDeadLetter ?? 0);
  const losing = flowBetween(window.samples[indexBefore(window.samples, 2 * staleSeconds)] as Sample, sample).lost > 0;
  const whole = flowBetween(window.samples[0] as Sample, sample);
  if (overdue > targetMargin + (losing ? 0 : deadLetters.tolerance)) {
    const began = window.samples.findLast((one) => sentBy(sample) - sentBy(one) >= deadLetters.inTransit) ?? window.samples[0];
    const overSeconds = losing || !began ? 0 : Math.max(0, from.at - began.at) / 1000;
    lose(activity, overdue, deadLetters.reason, overSeconds);
    deadLetters.inTransit -= overdue;
  } else if (whole.seconds >= WINDOW_SECONDS && whole.rejected + whole.dropped + whole.deadLettered === 0 && !queue.awaitingDeadLetter) {
    // The two ends differ by less than their margins. Only the source may yet book what has arrived already.
    deadLetters.inTransit = clamp(deadLetters.inTransit, 0 - sample.margin, 0);
  }
}

/** Arrivals that no source can account for must not stand in for dead letters that are lost later. */
export function expireUnclaimed({ activity }: QueueState, { deadLettersFrom }: Routes, staleSeconds: number): void {
  const sample = newestOf(activity);
  if (!activity?.deadLetters.unclaimed || !sample) return;
  const { samples } = activity.window;
  const lately = bookedBy(sample).arrived - bookedBy(samples[indexBefore(samples, 2 * staleSeconds)] as Sample).arrived;
  const unbooked = deadLettersFrom.reduce((sum, source) => sum + (newestOf(source.activity)?.margin ?? 0), 0);
  activity.deadLetters.unclaimed = Math.min(activity.deadLetters.unclaimed, lately + unbooked);
}
