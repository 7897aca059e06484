import { adaptive, setting } from "@/lib/config/setting";
import { gainOf, unusualWaitSeconds, whyNotGrowing } from "@/lib/engine/baselines/queue/backlog";
import { type QueueFacts, waitOf } from "@/lib/engine/baselines/queue/facts";
import { AGE_WARNING_SECONDS, HARM_SECONDS, LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { hasSlowed, lacksConsumers } from "@/lib/engine/baselines/queue/pace";
import { fullness } from "@/lib/engine/observe/queue/limits";
import { ratesOf } from "@/lib/engine/observe/queue/rates";
import { NEAR_SECONDS, secondsToDeadline, secondsToHarm } from "@/lib/engine/rules/deadline";
import { slowConsumerCause } from "@/lib/engine/rules/odd-consumer";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { RECOVERY } from "@/lib/signals/baseline";
import { SHORTEST_DRAIN_INTERVAL_SECONDS, SMALLEST_BACKLOG, gainBeyondChance } from "@/lib/signals/growth";
import { STATISTICS_LAG_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { count, duration } from "@/lib/text/quantities";

/** A temporary queue costs the broker little until it holds this many. */
const LARGE_TEMPORARY_QUEUE = 2000;

/** At its length limit or its TTL, as it may be by now, a queue sheds what its consumers leave, and nothing piles up. */
const isShedding = (facts: QueueFacts): boolean =>
  (fullness(facts.queue) ?? 0) >= RECOVERY || secondsToHarm(facts, null) <= 2 * STATISTICS_LAG_SECONDS;

/** It is there already. Under a TTL the age is only an estimate, but no backlog goes on rising for twice that long. */
function hasReachedLimit(facts: QueueFacts): boolean {
  const { queue, activity, age } = facts;
  const isFull = (fullness(queue) ?? 0) >= RECOVERY && (ratesOf(facts)?.secondsToLimit ?? 0) <= 2 * STATISTICS_LAG_SECONDS;
  const ttlSeconds = queue.settings.ttlSeconds ?? Infinity;
  return isFull || age.seconds >= ttlSeconds || activity.rise.seconds >= 2 * ttlSeconds;
}

/** The other consumers overtake it, so neither their joint pace nor the order of arrival shows how late it is. */
const waitsBehindOne = (facts: QueueFacts): boolean =>
  (facts.baselines.backlog?.seconds ?? 0) >= LATE_SECONDS &&
  !facts.activity.holdsScheduledWork &&
  slowConsumerCause(facts, Math.max(LATE_SECONDS, unusualWaitSeconds(facts))) !== null;

/** Why sustained growth is no news. Null if it is. */
function whyUsual(facts: QueueFacts, deadlineSeconds: number | null): string | null {
  const { role, depthOnly, activity, limits } = facts;
  if (role === "temporary")
    return gainOf(facts) < LARGE_TEMPORARY_QUEUE && activity.rise.seconds < HARM_SECONDS ? "it is temporary, and still small" : null;
  // The loss is the better news, but where polls are far apart it can take minutes to prove.
  if (hasReachedLimit(facts) && activity.rise.seconds < 2 * SUSTAINED_SECONDS)
    return "it is at its limit, where messages are shed and none pile up";
  // Without counters the wait is unknown, and can be as long as the rise.
  if ((depthOnly ? activity.rise.seconds : waitOf(facts)) >= unusualWaitSeconds(facts)) return null;
  if ((lacksConsumers(facts) && !limits.wait.excuse) || secondsToHarm(facts, deadlineSeconds) <= AGE_WARNING_SECONDS) return null;
  return `more traffic explains it, and no message has waited ${duration(Math.round(unusualWaitSeconds(facts)))}`;
}

export const depthGrowth = defineQueueRule({
  id: "depth-growth",
  about: "A backlog is growing, because the consumers have slowed or because traffic makes work wait longer than usual.",
  quantity: "Gained a drain interval",
  roles: ["work", "polled", "stream", "temporary"],
  needs: ["flow"],
  settings: {
    ...durations(0, 20),
    drain_interval: adaptive(
      "duration",
      SHORTEST_DRAIN_INTERVAL_SECONDS,
      "How long depth must rise. If not set, 30 s, or more where jobs are long. Once set, any such growth alerts, whatever its cause.",
    ),
    warning: setting("count", null, "Messages gained a drain interval that warn. If not set, any gain beyond chance."),
    critical: setting("count", null, "Messages gained a drain interval that are critical."),
  },
  measure(facts, { values }) {
    const { flow, activity, limits, role } = facts;
    const intervalSeconds = values.drain_interval ?? (role === "temporary" ? LATE_SECONDS : limits.drainInterval);
    const traffic = flow ? ((flow.arrived + flow.departed) / flow.seconds) * intervalSeconds : 0;
    const limit = values.warning ?? Math.max(SMALLEST_BACKLOG, gainBeyondChance(traffic));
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
  judge(facts, { value, intervalSeconds }, { values: { warning, critical, drain_interval }, firing, deadlineSeconds }) {
    const { backlog } = facts.baselines;
    const isConfigured = warning !== null || drain_interval !== null;
    const isCritical = value >= (critical ?? Infinity);
    const slowed = !isConfigured && facts.role !== "temporary" && (hasSlowed(facts) || waitsBehindOne(facts)) && !isShedding(facts);
    const whyNot =
      whyNotGrowing(facts, intervalSeconds) ??
      (value < (warning ?? 0) ? "the gain is under the limit" : isConfigured || isCritical ? null : whyUsual(facts, deadlineSeconds));
    // Once it fires, the queue is not well again until the backlog is gone.
    if (whyNot !== null && !slowed && !(firing && backlog)) return clear(whyNot);
    const deadlineNear = (secondsToDeadline(facts, ratesOf(facts), deadlineSeconds) ?? Infinity) <= NEAR_SECONDS;
    return breach(isCritical || (deadlineNear && facts.role !== "temporary") ? "critical" : "warning", () => ({
      figures: [
        {
          label: "Growing for",
          value: duration(Math.round(Math.max(facts.activity.rise.seconds, backlog?.risingSeconds ?? 0))),
          threshold: slowed ? undefined : duration(Math.round(intervalSeconds)),
        },
        { label: "Gained a drain interval", value: count(value) },
      ],
    }));
  },
});
