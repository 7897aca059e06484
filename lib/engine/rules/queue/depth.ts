import { ROLES } from "@/lib/config/policy";
import { setting } from "@/lib/config/setting";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, twoLevels } from "@/lib/engine/rules/verdict";
import { RECOVERY } from "@/lib/signals/baseline";
import { depthOf } from "@/lib/signals/window";
import { count } from "@/lib/text/quantities";

const PILED_UP = { id: "piled-up", why: "", nextStep: "Look at its messages, then replay or remove them." };

export const depth = defineQueueRule({
  id: "depth",
  about: "The queue holds more messages, ready and unacked together, than a set bound.",
  quantity: "Depth",
  roles: ROLES,
  needs: [],
  onlyIfConfigured: true,
  settings: {
    ...durations(30, 30),
    warning: setting("count", null, "The depth that warns."),
    critical: setting("count", null, "The depth that is critical."),
  },
  measure: ({ sample }, { values }) => twoLevels("count", depthOf(sample), values.warning, values.critical),
  judge({ role }, { value, limit }, { values: { critical }, firing }) {
    if (limit === null) return clear("no bound is set");
    if (!value || value < limit * (firing ? RECOVERY : 1)) return clear("depth is under the limit");
    const isCritical = critical !== null && value >= critical;
    return breach(isCritical ? "critical" : "warning", () => ({
      what: "is too deep",
      cause: role === "work" ? undefined : PILED_UP,
      figures: [{ label: "Depth", value: count(value), threshold: count(isCritical ? critical : limit) }],
    }));
  },
});
