import { setting } from "@/lib/config/setting";
import { isAlreadySo } from "@/lib/engine/baselines/queue/facts";
import { whyBehind } from "@/lib/engine/diagnose/backlog-cause";
import { fullness, outlookOf } from "@/lib/engine/observe/queue/rates";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds } from "@/lib/engine/rules/verdict";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { percent } from "@/lib/text/quantities";
import { isGrowing } from "./depth-growth";

const RECOVERY = 0.8;
/** A queue that has always dropped this share is a ring buffer, and full by design. */
const DROPS_BY_DESIGN = 0.05;

export const nearLimit = defineQueueRule({
  id: "near-limit",
  about: "The queue is close to its max-length or max-length-bytes, or will reach it soon.",
  roles: ["work", "polled", "delay"],
  settings: {
    ...holds(15, 30),
    warning: setting("share", 0.8, "How full is close."),
    forecast: setting("duration", 600, "Also warn when steady growth will fill it within this time."),
  },
  judge(facts, { warning, forecast }, firing) {
    const full = fullness(facts);
    if (!full || (facts.activity.habits.failures?.dropped.mean ?? 0) >= DROPS_BY_DESIGN) return clear();
    const outlook = outlookOf(facts);
    const tiny = (facts.queue.settings.maxLength ?? Infinity) < SMALLEST_BACKLOG / 3;
    const close =
      !tiny && (firing ? full >= warning * RECOVERY : full >= warning && (outlook?.netPerSecond ?? 0) > -facts.sample.ready / 1000);
    const soon = (firing || isGrowing(facts)) && (outlook?.secondsToLimit ?? Infinity) <= forecast;
    if (!close && !soon) return clear();
    const { overflow } = facts.queue.settings;
    return breach(
      "warning",
      () =>
        diagnose(facts, {
          cause: "max-length",
          what: "is close to its length limit",
          why: `It is ${percent(full)} full. At the limit it ${overflow === "drop-head" ? "drops the oldest messages" : "turns new messages away"}.`,
          nextStep: `Raise the limit by policy to buy time. ${facts.role === "delay" ? "" : whyBehind(facts).nextStep}`.trim(),
          figures: [{ label: "Full", value: percent(full), threshold: percent(warning) }],
        }),
      { alreadySo: isAlreadySo(facts) },
    );
  },
});
