import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { FAILURE_FLOOR, LOOP_FLOOR, failuresOf } from "@/lib/engine/baselines/queue/failures";
import { type QueueDescription, shareFigure, usualShare } from "@/lib/engine/rules/description";
import { measureFailures, whyNotRaised } from "@/lib/engine/rules/failure-measure";
import { stopLoops } from "@/lib/engine/rules/limit-advice";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import type { FailureShare } from "@/lib/signals/failure-share";
import { DEPLOY_SECONDS, ROLLING_DEPLOY_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { percent, rate } from "@/lib/text/quantities";

function describe({ queue, sample, brokerVersion }: QueueFacts, repeats: FailureShare, churning: boolean): QueueDescription {
  const share = `${percent(repeats.share)} of deliveries`;
  const usual = `(${rate(repeats.perSecond)}), ${usualShare(repeats)}.`;
  const figures = [shareFigure("Redelivered", repeats)];
  if (sample.delayed > 0) {
    const why = `${share} fail and wait for a delayed retry ${usual}`;
    const nextStep = "Read the consumers' logs for the failure, and check what they depend on.";
    return { what: "is retrying more messages than usual", cause: { id: "retries-rose", why, nextStep }, figures };
  }
  const why = `${share} are repeats ${usual}`;
  if (churning) {
    const nextStep = "Read the consumers' logs for a crash or an out-of-memory kill; one message may be causing it.";
    return { what: "has consumers that keep dropping out", cause: { id: "consumer-crashing", why, nextStep }, figures };
  }
  const nextStep = `Find the failing message in the consumers' logs and have it rejected without requeue. ${stopLoops(queue, brokerVersion)}`;
  return { what: "keeps redelivering the same messages", cause: { id: "poison-message", why, nextStep: nextStep.trim() }, figures };
}

export const redeliveryLoop = defineQueueRule({
  id: "redelivery-loop",
  about: "Redeliveries run far above normal: a poison message, or a consumer that keeps crashing.",
  quantity: "Deliveries that are repeats",
  roles: ["work", "polled", "dead-letter", "error"],
  needs: ["flow", "counters"],
  leavesBacklog: true,
  settings: {
    ...durations(10, 20),
    warning: setting("share", null, "The share of deliveries that are repeats. Three times the learned share if not set."),
  },
  measure: (facts, { values, firing }) =>
    measureFailures(failuresOf(facts, "requeued", { floor: LOOP_FLOOR, threshold: values.warning, firing }), "warning"),
  judge(facts, { failures: repeats }) {
    const { activity, flow, sample } = facts;
    if (!flow || !repeats?.raised) return clear(whyNotRaised(repeats, "nothing is redelivered"));
    const churning = activity.sameConsumersSeconds < Math.max(DEPLOY_SECONDS / 2, flow.seconds);
    const blocking = flow.done === 0 && sample.ready > 0;
    const forSeconds = churning ? ROLLING_DEPLOY_SECONDS : repeats.share < FAILURE_FLOOR ? SUSTAINED_SECONDS : undefined;
    return breach(blocking ? "critical" : "warning", () => describe(facts, repeats, churning), { forSeconds });
  },
});
