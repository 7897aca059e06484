import { adaptive, setting } from "@/lib/config/setting";
import { isAlreadySo } from "@/lib/engine/baselines/queue/facts";
import { AGE_WARNING_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { whyBehind } from "@/lib/engine/diagnose/backlog-cause";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { ageWords, diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds } from "@/lib/engine/rules/verdict";
import { duration } from "@/lib/text/quantities";

const RECOVERY = 0.7;

const HELD = {
  "stuck-consumer": {
    cause: "consumer-hung",
    why: "A consumer is holding it.",
    nextStep: "Find that consumer on the queue's page, and restart it if it hangs.",
  },
  redelivery: { cause: "poison-message", why: "It keeps being put back.", nextStep: "Find the failing message in the consumers' logs." },
};

export const oldestAge = defineQueueRule({
  id: "oldest-age",
  about: "The oldest message has waited too long.",
  roles: ["work", "polled"],
  settings: {
    ...holds(5, 20),
    warning: adaptive("duration", AGE_WARNING_SECONDS, "The age that warns. If not set, 15 min, or more where longer is normal."),
    critical: setting("duration", null, "The queue's deadline."),
  },
  judge(facts, { warning: configured }, firing) {
    const {
      age,
      limits: { ageWarning, deadline },
    } = facts;
    const threshold = Math.min(ageWarning ?? Infinity, deadline ?? Infinity);
    if (age.seconds < threshold * (firing ? RECOVERY : 1)) return clear();
    // A guess that a message is looping is left to the rule that judges redeliveries, unless an age was asked for.
    if (age.source === "redelivery" && configured === null && deadline === null && age.low < threshold) return clear();
    const late = deadline !== null && age.seconds >= deadline;
    return breach(
      late ? "critical" : "warning",
      () =>
        diagnose(facts, {
          ...(age.source === "stuck-consumer" || age.source === "redelivery" ? HELD[age.source] : whyBehind(facts)),
          what: late ? "is past its deadline" : "has old messages",
          figures: [{ label: "Oldest message", value: ageWords(age), threshold: duration(Math.round(late ? deadline : threshold)) }],
        }),
      { alreadySo: configured === null && deadline === null && isAlreadySo(facts) },
    );
  },
  gauge: ({ age, limits }) => ({ unit: "duration", value: age.seconds, warning: limits.ageWarning, critical: limits.deadline, note: null }),
});
