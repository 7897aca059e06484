import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { duration } from "@/lib/text/quantities";

export const queueSilent = defineQueueRule({
  id: "queue-silent",
  about: "Nothing has arrived for as long as `for`.",
  roles: ["work", "polled", "delay", "stream"],
  onlyIfConfigured: true,
  watchesIdle: true,
  settings: holds(900, 0),
  judge(facts, values) {
    const {
      activity: { silentSeconds },
      sample,
    } = facts;
    if (silentSeconds === 0) return facts.flow ? clear() : unknown("too few samples");
    return breach(
      "warning",
      () =>
        diagnose(facts, {
          cause: "no-arrivals",
          what: "has gone silent",
          why: `Nothing has arrived for ${duration(Math.round(silentSeconds))}.`,
          nextStep: "Check that its publishers are running, and that its bindings are still there.",
          figures: [{ label: "Silent for", value: duration(Math.round(silentSeconds)), threshold: duration(values.for) }],
        }),
      { since: sample.at - silentSeconds * 1000 },
    );
  },
});
