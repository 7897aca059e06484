import { setting } from "@/lib/config/setting";
import { serviceWords } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { count, plural } from "@/lib/text/quantities";

export const minConsumers = defineQueueRule({
  id: "min-consumers",
  about: "The queue has fewer consumers than a set number, whether or not work waits. Standbys count.",
  quantity: "Consumers",
  roles: ["work", "stream"],
  needs: ["consumer-count"],
  onlyIfConfigured: true,
  watchesIdle: true,
  countsDown: true,
  settings: {
    ...durations(DEPLOY_SECONDS, 20),
    warning: setting("count", null, "Fewer than this warns. If neither is set, 1."),
    critical: setting("count", null, "Fewer than this is critical."),
  },
  measure: ({ queue }, { values: { warning, critical } }) => ({
    unit: "count",
    value: queue.consumers ?? 0,
    limit: Math.max(warning ?? 0, critical ?? 0) || 1,
    setting: (critical ?? 0) > (warning ?? 0) ? "critical" : "warning",
  }),
  judge({ services }, { value, limit }, { values: { critical } }) {
    if (value >= limit) return clear("it has enough consumers");
    return breach(value < (critical ?? 0) ? "critical" : "warning", () => ({
      what: "has too few consumers",
      cause: {
        id: "consumers-left",
        why: `It has ${plural(value, "consumer")} and should have ${count(limit)}.`,
        nextStep: `Check that every instance of ${serviceWords(services)} is running and can connect.`,
      },
      figures: [{ label: "Consumers", value: count(value), threshold: count(limit) }],
    }));
  },
});
