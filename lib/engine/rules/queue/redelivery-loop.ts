import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { FAILURE_FLOOR, LOOP_FLOOR, failuresOf } from "@/lib/engine/baselines/queue/failures";
import { takesFailures } from "@/lib/engine/observe/queue/role";
import { CRASH_ADVICE } from "@/lib/engine/rules/absence-cause";
import { type QueueDescription, shareFigure, usualShare } from "@/lib/engine/rules/description";
import { measureFailures, whyNotRaised } from "@/lib/engine/rules/failure-measure";
import { stopLoops } from "@/lib/engine/rules/limit-advice";
import { withFailingConsumer } from "@/lib/engine/rules/odd-consumer";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import type { FailureShare } from "@/lib/signals/failure-share";
import { recentFlow } from "@/lib/signals/flow";
import { DEPLOY_SECONDS, ROLLING_DEPLOY_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { percent, rate } from "@/lib/text/quantities";

function describe(facts: QueueFacts, repeats: FailureShare, churning: boolean): QueueDescription {
  const { queue, role, sample, flow, brokerVersion } = facts;
  const share = `${percent(repeats.share)} of deliveries`;
  const usual = `(${rate(repeats.perSecond)}), ${usualShare(repeats)}.`;
  const figures = [shareFigure("Redelivered", repeats)];
  if (sample.delayed > 0) {
    const why = `${share} fail and wait for a delayed retry ${usual}`;
    const nextStep = "Read the consumers' logs for the failure, and check what they depend on.";
    return { what: "is retrying more messages than usual", cause: { id: "retries-rose", why, nextStep }, figures };
  }
  const why = `${share} are repeats ${usual}`;
  // With no consumer to be seen, they are gone again before any poll.
  if (churning || (queue.consumers === 0 && role !== "polled"))
    return { what: "has consumers that keep dropping out", cause: { id: "consumer-crashing", why, nextStep: CRASH_ADVICE }, figures };
  // While a database is down good messages fail too, and rejecting those would discard them.
  const find =
    flow?.done === 0
      ? "Nothing succeeds, so first check what the consumers depend on. If their logs show one message at fault, have it rejected without requeue."
      : "Find the failing message in the consumers' logs and have it rejected without requeue.";
  const isLimited = facts.activity.accounts.rejectedBy === "deliveryLimit" && Boolean(flow?.rejected);
  const cause = { id: "poison-message", why, nextStep: `${find} ${isLimited ? "" : stopLoops(queue, brokerVersion)}`.trim() };
  return { what: "keeps redelivering the same messages", cause: withFailingConsumer(facts, cause), figures };
}

/** The management UI shows messages by getting them and putting them back. */
function areOnlyLookedAt({ role, activity }: QueueFacts): boolean {
  const lately = role === "polled" ? null : recentFlow(activity.window.samples, WINDOW_SECONDS);
  return lately !== null && lately.polls >= lately.requeued;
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
    if (areOnlyLookedAt(facts)) return clear("someone has looked at messages and put them back");
    const churning = activity.sameConsumersSeconds < Math.max(DEPLOY_SECONDS / 2, flow.seconds);
    const blocking = flow.done === 0 && sample.ready + sample.delayed > 0 && !takesFailures(facts.role);
    const forSeconds = churning ? ROLLING_DEPLOY_SECONDS : repeats.share < FAILURE_FLOOR ? SUSTAINED_SECONDS : undefined;
    return breach(blocking ? "critical" : "warning", () => describe(facts, repeats, churning), { forSeconds });
  },
});
