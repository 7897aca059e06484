import { adaptive, setting } from "@/lib/config/setting";
import { secondsToClear } from "@/lib/engine/baselines/queue/backlog";
import { AGE_WARNING_SECONDS, LONGEST_EXCUSE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { type Cause, ageWords } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, twoLevels } from "@/lib/engine/rules/verdict";
import { RECOVERY } from "@/lib/signals/baseline";
import type { Age } from "@/lib/signals/oldest-age";
import { duration } from "@/lib/text/quantities";

const CAUSES: Partial<Record<Age["source"], Cause>> = {
  "stuck-consumer": {
    id: "consumer-hung",
    why: "A consumer is holding it.",
    nextStep: "Find that consumer on the queue's page, and restart it if it hangs.",
  },
  priority: {
    id: "low-priority-starved",
    why: "It has a low priority, and higher ones never stop coming.",
    nextStep: "Add consumers until nothing of a higher priority waits, or give that work a queue of its own.",
  },
  redelivery: { id: "poison-message", why: "It keeps being put back.", nextStep: "Find the failing message in the consumers' logs." },
};

export const oldestAge = defineQueueRule({
  id: "oldest-age",
  about: "The oldest message has waited too long.",
  quantity: "Oldest message",
  roles: ["work", "polled"],
  needs: [],
  uses: ["counters", "consumers", "channels"],
  settings: {
    ...durations(5, 20),
    warning: adaptive(
      "duration",
      AGE_WARNING_SECONDS,
      "The age that warns. If not set, 15 min, or more where longer is normal, unless the backlog is clearing.",
    ),
    critical: setting("duration", null, "The queue's deadline."),
  },
  measure({ age, limits }, { values, configured }) {
    const learnedFrom = limits.age > AGE_WARNING_SECONDS ? "how long its jobs and backlogs usually last" : undefined;
    return twoLevels("duration", age.seconds, configured.warning ? values.warning : limits.age, values.critical, learnedFrom);
  },
  judge(facts, { limit }, { values: { warning, critical: deadline }, firing }) {
    const { age } = facts;
    if (limit === null) return clear("no age is set");
    if (age.seconds < limit * (firing ? RECOVERY : 1)) return clear(age.source === "empty" ? "it is empty" : "no message is that old");
    const isConfigured = warning !== null || deadline !== null;
    // Many messages that are each retried once look like one that loops, and more work in hand can look like messages that are never
    // acked. Such a guess counts only where an age was asked for.
    const isGuess = (age.source === "redelivery" || age.source === "stuck-consumer") && age.low < limit * (firing ? RECOVERY : 1);
    if (isGuess && !isConfigured) return clear("that age is only a guess, since the rest overtake it");
    const clearsSoon = secondsToClear(facts) <= LONGEST_EXCUSE_SECONDS && age.source !== "stuck-consumer";
    const isAsked = age.seconds >= Math.min(warning ?? Infinity, deadline ?? Infinity);
    if (clearsSoon && !isAsked && !firing) return clear("the backlog is clearing");
    const late = deadline !== null && age.seconds >= deadline;
    return breach(
      late ? "critical" : "warning",
      () => ({
        what: late ? "is past its deadline" : "has old messages",
        cause: CAUSES[age.source],
        figures: [{ label: "Oldest message", value: ageWords(age), threshold: duration(Math.round(late ? deadline : limit)) }],
      }),
      { alreadySo: !isConfigured && isAlreadySo(facts) },
    );
  },
});
