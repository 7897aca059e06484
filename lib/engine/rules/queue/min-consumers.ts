import { setting } from "@/lib/config/setting";
import { DEPLOY_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { count, plural } from "@/lib/text/quantities";

export const minConsumers = defineQueueRule({
  id: "min-consumers",
  about: "The queue has fewer consumers than a set number, whether or not work waits. Standbys count.",
  roles: ["work", "stream"],
  onlyIfConfigured: true,
  watchesIdle: true,
  countsDown: true,
  settings: {
    ...holds(DEPLOY_SECONDS, 20),
    warning: setting("count", null, "Fewer than this warns. If neither is set, 1."),
    critical: setting("count", null, "Fewer than this is critical."),
  },
  judge(facts, { warning, critical }) {
    const { consumers } = facts.queue;
    if (consumers === null) return unknown("the broker gave no consumer count");
    const wanted = Math.max(warning ?? 0, critical ?? 0) || 1;
    if (consumers >= wanted) return clear();
    return breach(consumers < (critical ?? 0) ? "critical" : "warning", () =>
      diagnose(facts, {
        cause: "consumers-left",
        what: "has too few consumers",
        why: `It has ${plural(consumers, "consumer")} and should have ${count(wanted)}.`,
        nextStep: "Check that every instance of the consuming service is running and can connect.",
        figures: [{ label: "Consumers", value: count(consumers), threshold: count(wanted) }],
      }),
    );
  },
});
