import { setting } from "@/lib/config/setting";
import { LOOP_FLOOR, failuresOf } from "@/lib/engine/baselines/queue/failures";
import { shareFigure, usualShare } from "@/lib/engine/rules/description";
import { measureFailures, whyNotRaised } from "@/lib/engine/rules/failure-measure";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { percent, rate } from "@/lib/text/quantities";

/** A rolling deploy hands messages back too, one consumer after another, so it takes as long as several deploys. */
const ROLLING_DEPLOY_SECONDS = 3 * DEPLOY_SECONDS;
const SETTLED_SECONDS = 30;
const SLIGHT_SHARE = 0.05;
const SLIGHT_FOR_SECONDS = 45;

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
  judge({ activity, flow, sample }, { failures: repeats }) {
    if (!flow || !repeats?.raised) return clear(whyNotRaised(repeats, "nothing is redelivered"));
    const churning = activity.sameConsumersSeconds < Math.max(SETTLED_SECONDS, flow.seconds);
    const blocking = flow.done === 0 && sample.ready > 0;
    return breach(
      blocking ? "critical" : "warning",
      () => ({
        what: churning ? "has consumers that keep dropping out" : "keeps redelivering the same messages",
        cause: {
          id: churning ? "consumer-crashing" : "poison-message",
          why: `${percent(repeats.share)} of deliveries are repeats (${rate(repeats.perSecond)}), ${usualShare(repeats)}.`,
          nextStep: churning
            ? "Read the consumers' logs for a crash or an out-of-memory kill; one message may be causing it."
            : "Find the failing message in the consumers' logs and have it rejected without requeue. A delivery limit with a dead-letter exchange prevents this.",
        },
        figures: [shareFigure("Redelivered", repeats)],
      }),
      { forSeconds: churning ? ROLLING_DEPLOY_SECONDS : repeats.share < SLIGHT_SHARE ? SLIGHT_FOR_SECONDS : undefined },
    );
  },
});
