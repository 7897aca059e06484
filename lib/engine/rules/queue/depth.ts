import { ROLES } from "@/lib/config/policy";
import { setting } from "@/lib/config/setting";
import { whyBehind } from "@/lib/engine/diagnose/backlog-cause";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds } from "@/lib/engine/rules/verdict";
import { depthOf } from "@/lib/signals/window";
import { count } from "@/lib/text/quantities";

const RECOVERY = 0.9;
const PILED_UP = { cause: "piled-up", why: "", nextStep: "Look at its messages, then replay or remove them." };

export const depth = defineQueueRule({
  id: "depth",
  about: "The queue holds more messages, ready and unacked together, than a set bound.",
  roles: ROLES,
  onlyIfConfigured: true,
  settings: {
    ...holds(30, 30),
    warning: setting("count", null, "The depth that warns."),
    critical: setting("count", null, "The depth that is critical."),
  },
  judge(facts, { warning, critical }, firing) {
    const messages = depthOf(facts.sample);
    const bound = Math.min(warning ?? Infinity, critical ?? Infinity);
    if (messages === 0 || messages < bound * (firing ? RECOVERY : 1)) return clear();
    const grave = critical !== null && messages >= critical;
    return breach(grave ? "critical" : "warning", () =>
      diagnose(facts, {
        ...(facts.role === "work" ? whyBehind(facts) : PILED_UP),
        what: "is too deep",
        figures: [{ label: "Depth", value: count(messages), threshold: count(grave ? critical : bound) }],
      }),
    );
  },
});
