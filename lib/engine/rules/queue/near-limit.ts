import { setting } from "@/lib/config/setting";
import { whyNotGrowing } from "@/lib/engine/baselines/queue/backlog";
import { FAILURE_FLOOR, usualFailures } from "@/lib/engine/baselines/queue/failures";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { fullness } from "@/lib/engine/observe/queue/limits";
import { ratesOf } from "@/lib/engine/observe/queue/rates";
import { raiseLengthLimit } from "@/lib/engine/rules/limit-advice";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { RECOVERY } from "@/lib/signals/baseline";
import type { Failure } from "@/lib/signals/failure-share";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { percent } from "@/lib/text/quantities";

export const nearLimit = defineQueueRule({
  id: "near-limit",
  about: "The queue is close to its max-length or max-length-bytes, or will reach it soon.",
  quantity: "Length limit used",
  roles: ["work", "polled", "delay"],
  needs: ["flow"],
  settings: {
    ...durations(15, 30),
    warning: setting("share", 0.8, "How full is close."),
    forecast: setting("duration", 600, "Also warn when steady growth will fill it within this time."),
  },
  measure: (facts, { values }) => ({ unit: "share", value: fullness(facts.queue), limit: values.warning, setting: "warning" }),
  judge(facts, { value: full, limit }, { values: { forecast }, firing }) {
    const { queue, sample, baselines, limits, role } = facts;
    if (!full) return clear(full === null ? "it has no length limit" : "nothing is waiting");
    const usualShare = (failure: Failure): number => usualFailures(baselines, failure, sample.at)?.share ?? 0;
    if (usualShare("dropped") + usualShare("refused") >= FAILURE_FLOOR)
      return clear("it has always dropped messages, so it is full by design");
    const rates = ratesOf(facts);
    const tiny = (queue.settings.maxLength ?? Infinity) < SMALLEST_BACKLOG / 3;
    const close = !tiny && (firing ? full >= limit * RECOVERY : full >= limit && (rates?.netPerSecond ?? 0) > -sample.ready / 1000);
    const soon = (firing || whyNotGrowing(facts, limits.drainInterval) === null) && (rates?.secondsToLimit ?? Infinity) <= forecast;
    if (!close && !soon)
      return clear(
        full < limit ? "it has room, and will not fill soon" : tiny ? "so short a limit is meant to be reached" : "it is draining",
      );
    const atLimit = queue.settings.overflow === "drop-head" ? "drops the oldest messages" : "turns new messages away";
    return breach(
      "warning",
      () => ({
        what: "is close to its length limit",
        cause: {
          id: "max-length",
          why: `It is ${percent(Math.min(1, full))} full. At the limit it ${atLimit}.`,
          nextStep: raiseLengthLimit(queue),
          needsCapacity: role !== "delay",
        },
        figures: [{ label: "Full", value: percent(full), threshold: percent(limit) }],
      }),
      { alreadySo: isAlreadySo(facts) },
    );
  },
});
