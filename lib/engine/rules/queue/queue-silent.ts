import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { duration } from "@/lib/text/quantities";

export const queueSilent = defineQueueRule({
  id: "queue-silent",
  about: "Nothing has arrived for as long as `for`.",
  quantity: "Silent for",
  roles: ["work", "polled", "delay", "stream"],
  needs: ["flow"],
  onlyIfConfigured: true,
  watchesIdle: true,
  settings: durations(900, 0),
  measure: ({ activity }, { values }) => ({ unit: "duration", value: activity.silentSeconds, limit: values.for, setting: "for" }),
  judge({ sample }, { value, limit }) {
    if (value === 0) return clear("messages are arriving");
    return breach(
      "warning",
      () => ({
        what: "has gone silent",
        cause: {
          id: "no-arrivals",
          why: `Nothing has arrived for ${duration(Math.round(value))}.`,
          nextStep: "Check that its publishers are running, and that its bindings are still there.",
        },
        figures: [{ label: "Silent for", value: duration(Math.round(value)), threshold: duration(limit) }],
      }),
      { since: sample.at - value * 1000 },
    );
  },
});
