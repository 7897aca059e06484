import { adaptive, setting } from "@/lib/config/setting";
import { gainOf, whyNotGrowing } from "@/lib/engine/baselines/queue/growth";
import { SHORTEST_DRAIN_INTERVAL_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { ratesOf } from "@/lib/engine/observe/queue/rates";
import { secondsToDeadline } from "@/lib/engine/rules/deadline";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { SMALLEST_BACKLOG, gainBeyondChance } from "@/lib/signals/growth";
import { count, duration } from "@/lib/text/quantities";

const DEADLINE_NEAR_SECONDS = 60;

export const depthGrowth = defineQueueRule({
  id: "depth-growth",
  about: "Depth has grown for longer than the queue normally takes to work a backlog off.",
  quantity: "Gained a drain interval",
  roles: ["work", "polled", "stream"],
  needs: ["flow"],
  settings: {
    ...durations(0, 20),
    drain_interval: adaptive(
      "duration",
      SHORTEST_DRAIN_INTERVAL_SECONDS,
      "How long a backlog normally takes to clear. If not set, 30 s, or more where longer is normal.",
    ),
    warning: setting("count", null, "Messages gained a drain interval that warn. If not set, any gain beyond chance."),
    critical: setting("count", null, "Messages gained a drain interval that are critical."),
  },
  measure(facts, { values }) {
    const { flow, activity, limits } = facts;
    const intervalSeconds = values.drain_interval ?? limits.drainInterval;
    const limit = values.warning ?? gainBeyondChance(flow ? ((flow.arrived + flow.departed) / flow.seconds) * intervalSeconds : 0);
    return {
      unit: "count",
      // A rise that is younger than a drain interval counts as it is.
      value: gainOf(facts) * Math.min(1, intervalSeconds / Math.max(1, activity.rise.seconds)),
      limit,
      setting: "warning",
      learnedFrom: limit > SMALLEST_BACKLOG ? "how far chance moves depth at its present traffic" : undefined,
      warning: limit,
      critical: values.critical,
      intervalSeconds,
    };
  },
  judge(facts, { value, intervalSeconds }, { values: { warning, critical }, firing, deadlineSeconds }) {
    const { backlog } = facts.baselines;
    const whyNot = whyNotGrowing(facts, intervalSeconds) ?? (value < (warning ?? 0) ? "the gain is under the limit" : null);
    // Once it fires, the queue is not well again until that backlog is gone.
    if (whyNot !== null && !(firing && backlog && backlog.trouble !== "none")) return clear(whyNot);
    const deadlineNear = (secondsToDeadline(facts, ratesOf(facts), deadlineSeconds) ?? Infinity) <= DEADLINE_NEAR_SECONDS;
    return breach(deadlineNear || value >= (critical ?? Infinity) ? "critical" : "warning", () => ({
      figures: [
        {
          label: "Growing for",
          value: duration(Math.round(Math.max(facts.activity.rise.seconds, backlog?.risingSeconds ?? 0))),
          threshold: duration(Math.round(intervalSeconds)),
        },
        { label: "Gained a drain interval", value: count(value) },
      ],
    }));
  },
});
