import { setting } from "@/lib/config/setting";
import { failuresOf } from "@/lib/engine/baselines/queue/facts";
import { LOOP_FLOOR } from "@/lib/engine/baselines/queue/update";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose, shareFigure, usualShare } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { percent, rate } from "@/lib/text/quantities";

/** A rolling deploy hands messages back too, one consumer after another. */
const DEPLOY_SECONDS = 180;
const SETTLED_SECONDS = 30;
const SLIGHT_SHARE = 0.05;
const SLIGHT_HOLD_SECONDS = 45;

export const redeliveryLoop = defineQueueRule({
  id: "redelivery-loop",
  about: "Redeliveries run far above normal: a poison message, or a consumer that keeps crashing.",
  roles: ["work", "polled", "dead-letter", "error"],
  settings: {
    ...holds(10, 20),
    warning: setting("share", null, "The share of deliveries that are repeats. Three times the learned share if not set."),
  },
  judge(facts, { warning }, firing) {
    if (!facts.flow) return unknown("too few samples");
    if (facts.flow.requeued === 0) return clear();
    const repeats = failuresOf(facts, "requeued", { floor: LOOP_FLOOR, threshold: warning, firing });
    if (!repeats?.raised) return clear();
    const churning = facts.activity.sameConsumersSeconds < Math.max(SETTLED_SECONDS, facts.flow.seconds);
    const blocking = facts.flow.done === 0 && facts.sample.ready > 0;
    return breach(
      blocking ? "critical" : "warning",
      () =>
        diagnose(facts, {
          cause: churning ? "consumer-crashing" : "poison-message",
          what: churning ? "has consumers that keep dropping out" : "keeps redelivering the same messages",
          why: `${percent(repeats.share)} of deliveries are repeats (${rate(repeats.perSecond)}), ${usualShare(repeats)}.`,
          nextStep: churning
            ? "Read the consumers' logs for a crash or an out-of-memory kill; one message may be causing it."
            : "Find the failing message in the consumers' logs and have it rejected without requeue. A delivery limit with a dead-letter exchange prevents this.",
          figures: [shareFigure("Redelivered", repeats)],
        }),
      { holdSeconds: churning ? DEPLOY_SECONDS : repeats.share < SLIGHT_SHARE ? SLIGHT_HOLD_SECONDS : undefined },
    );
  },
});
