/** What share of a queue's messages usually fails in each way, and whether the present share is above that. */
import { FAILURES, type Failure, type FailureShare, failureShare, isSpread, thresholdOver, trafficFor } from "@/lib/signals/failure-share";
import { type Flow, flowBetween, lifetimeFlow } from "@/lib/signals/flow";
import { type RunningMean, addToMean, newRunningMean } from "@/lib/signals/running-mean";
import { indexBefore, sureSeconds } from "@/lib/signals/window";
import type { QueueFacts } from "./facts";

const MEMORY_SECONDS = 6 * 3600;
const EVERY_SECONDS = 30;
/** The newest samples may hold the start of a fault that no rule has breached on yet. */
const DELAY_SECONDS = 20;
const LONG_STANDING_SECONDS = 600;
const FEWEST_MESSAGES = 200;

function firstBaselines(lifetime: Flow, lately: Flow): Record<Failure, RunningMean> {
  const baselines = Object.fromEntries(FAILURES.map((failure) => [failure, newRunningMean()])) as Record<Failure, RunningMean>;
  if (lifetime.departed < Math.max(FEWEST_MESSAGES, (lately.departed / lately.seconds) * LONG_STANDING_SECONDS)) return baselines;
  for (const failure of FAILURES) {
    addToMean(baselines[failure], lifetime[failure] / Math.max(1, trafficFor(failure, lifetime)), EVERY_SECONDS, MEMORY_SECONDS);
  }
  return baselines;
}

export function learnFailures({ queue, activity, baselines, sample, routes }: QueueFacts, lately: Flow): void {
  const { samples, counters } = activity.window;
  const { healthySeconds } = baselines;
  const everErrored = (): number => routes.errorQueues.reduce((sum, { queue }) => sum + (queue.counters.publish ?? 0), 0);
  if (!counters || lately.departed + lately.taken === 0) return;
  baselines.failures ??= firstBaselines(
    lifetimeFlow(counters, sample, everErrored(), queue.settings.overflow === "reject-publish"),
    lately,
  );
  if (sample.at - baselines.failuresLearnedAt < EVERY_SECONDS * 1000 || healthySeconds < DELAY_SECONDS + EVERY_SECONDS) return;
  baselines.failuresLearnedAt = sample.at;

  const start = indexBefore(samples, healthySeconds);
  const end = indexBefore(samples, DELAY_SECONDS);
  const [from, to] = [samples[start], samples[end]];
  if (!from || !to || start >= end) return;
  const flow = flowBetween(from, to);
  for (const failure of FAILURES) {
    const traffic = trafficFor(failure, flow);
    // A purge is one step, and says nothing of what is usual. One reject among a handful of messages does.
    if (traffic === 0 || (failure === "dropped" && flow.dropped > 0 && !isSpread(samples, start, end, failure, flow.dropped))) continue;
    addToMean((baselines.failures[failure] ??= newRunningMean()), flow[failure] / traffic, EVERY_SECONDS, MEMORY_SECONDS);
  }
}

/** Until a queue's normal share is known, only one that is hardly normal anywhere counts. Drops never get that benefit. */
const UNLEARNED_THRESHOLD = 0.2;

export interface FailureLimit {
  /** The least share that can count as raised. A configured baseline or threshold replaces the learned one. */
  floor: number;
  baseline?: number | null;
  threshold?: number | null;
  firing?: boolean;
}

/** How often messages fail in this way, against what is normal here. Null where that cannot be counted. */
export function failuresOf(facts: QueueFacts, failure: Failure, limit: FailureLimit): FailureShare | null {
  const { activity, baselines, flow, flowStart, depthOnly } = facts;
  if (!flow || depthOnly) return null;
  const learned = baselines.failures?.[failure];
  const baseline = limit.baseline ?? learned?.mean ?? 0;
  const known = typeof limit.baseline === "number" || ["dropped", "refused", "lost"].includes(failure) || Boolean(learned?.seconds);
  const threshold = limit.threshold ?? thresholdOver(baseline, known ? limit.floor : UNLEARNED_THRESHOLD);
  const found = failureShare(activity.window.samples, flowStart, flow, failure, Math.min(baseline, threshold), threshold);
  if (limit.firing && found.lingers) found.raised = true;
  return found;
}

/** The least share of deliveries that counts as a loop: one slow poison message is a small share of a busy queue. */
export const LOOP_FLOOR = 0.005;
const LOOP_PAUSE_SAMPLES = 3;

export function trackLoop(facts: QueueFacts, seconds: number): void {
  const { activity, baselines, sample, flow } = facts;
  const { samples } = activity.window;
  const lately = samples[Math.max(0, samples.length - LOOP_PAUSE_SAMPLES)];
  const repeats =
    flow?.requeued && lately && flowBetween(lately, sample).requeued > 0 ? failuresOf(facts, "requeued", { floor: LOOP_FLOOR }) : null;
  if (!repeats || repeats.share < repeats.threshold) baselines.loopSeconds = 0;
  else baselines.loopSeconds += baselines.loopSeconds > 0 ? seconds : sureSeconds(seconds);
}
