import { flowBetween } from "@/lib/signals/flow";
import { sureSeconds } from "@/lib/signals/window";
import { type QueueFacts, failuresOf } from "./facts";
import { learnFailures } from "./failures";
import type { Move } from "@/lib/engine/observe/queue/sampling";
import { arrivalsIn, learnAge, learnBacklog } from "./learn";

/** The least share of deliveries that counts as a loop: one slow poison message is a small share of a busy queue. */
export const LOOP_FLOOR = 0.005;

const LOOP_PAUSE_SAMPLES = 3;

function followLoop(facts: QueueFacts, seconds: number): void {
  const { activity, sample, flow } = facts;
  const { samples } = activity.window;
  const lately = samples[Math.max(0, samples.length - LOOP_PAUSE_SAMPLES)];
  const repeats =
    flow?.requeued && lately && flowBetween(lately, sample).requeued > 0 ? failuresOf(facts, "requeued", { floor: LOOP_FLOOR }) : null;
  if (!repeats || repeats.share < repeats.threshold) activity.loopSeconds = 0;
  else activity.loopSeconds += activity.loopSeconds > 0 ? seconds : sureSeconds(seconds);
}

/** Learns what can only be learned once a poll's facts are known. */
export function learnFrom(facts: QueueFacts, move: Move): void {
  const { activity, sample, flow, age, situation, activeConsumers, routes, depthOnly } = facts;
  if (!move.flow || !flow) return;
  const { seconds } = move.flow;
  followLoop(facts, seconds);
  learnBacklog(activity, sample, move.flow, arrivalsIn(flow, activity.habits) / flow.seconds, age.seconds, situation);
  learnAge(activity, sample.at, seconds, age.seconds, situation);
  if (depthOnly) return;
  learnFailures(activity, sample, flow, () => routes.errorQueues.reduce((sum, { queue }) => sum + (queue.counters.publish ?? 0), 0));
  const workWaited = activity.readySeconds >= flow.seconds && activity.sameConsumersSeconds >= flow.seconds;
  if (workWaited && activeConsumers && move.flow.done > 0) {
    activity.habits.perConsumerPerSecond = (flow.done + flow.rejected) / flow.seconds / activeConsumers;
  }
}
