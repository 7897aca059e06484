import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { baselineOf } from "@/lib/engine/baselines/queue/state";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { absenceCause, keepDroppingOut } from "@/lib/engine/rules/absence-cause";
import { NEAR_SECONDS, secondsToHarm } from "@/lib/engine/rules/deadline";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { type Limit, RECURRENCES } from "@/lib/signals/baseline";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { duration } from "@/lib/text/quantities";

/** A backlog that was there before Thump has had its time to wake a consumer, unless a job polls it. */
function limitFor({ activity: { presence, inherited }, role, limits }: QueueFacts): Limit {
  const after = presence.absence?.after ?? "busy";
  const hasHadItsTime = after === "unseen" && inherited && role === "work" && !limits.wake.excuse;
  return hasHadItsTime ? { ...limits.wake, value: DEPLOY_SECONDS } : after === "busy" ? limits.outage : limits.wake;
}

export const noConsumers = defineQueueRule({
  id: "no-consumers",
  about: "Work waits on a queue that nobody consumes, for longer than a deploy or its usual wake-up time.",
  quantity: "Work waiting with no consumer",
  roles: ["work", "polled"],
  needs: ["consumer-count"],
  leavesBacklog: true,
  settings: durations(DEPLOY_SECONDS, 20),
  measure(facts, { values, configured }) {
    const { absence } = facts.activity.presence;
    const { value: seconds, bounds } = limitFor(facts);
    return {
      unit: "duration",
      value: absence?.waitedSeconds ?? 0,
      limit: configured.for ? values.for : seconds,
      setting: "for",
      learnedFrom: seconds > bounds.floor ? "how long its consumers have taken to come back" : undefined,
    };
  },
  judge(facts, { limit }, { configured, deadlineSeconds }) {
    const { absence } = facts.activity.presence;
    if (!absence) return clear("it is being consumed");
    if (facts.sample.ready === 0) return clear("no work is waiting");
    const { after, waitedSeconds } = absence;
    // A slow deploy looks the same at first, so that is a warning for a while, unless the config says how long one takes.
    const isPastDeploy = () =>
      configured.for || waitedSeconds >= limit + LATE_SECONDS || secondsToHarm(facts, deadlineSeconds) <= NEAR_SECONDS;
    const isCritical = after === "busy" ? isPastDeploy() : baselineOf(facts.baselines, "wake").weight >= RECURRENCES;
    const gone = facts.role === "polled" ? "is no longer being polled" : "has no consumers";
    return breach(
      isCritical ? "critical" : "warning",
      () => ({
        what: keepDroppingOut(absence) ? "has consumers that keep dropping out" : gone,
        cause: absenceCause(facts, absence),
        figures: [{ label: "Without consumers", value: duration(Math.round(waitedSeconds)), threshold: duration(Math.round(limit)) }],
      }),
      { since: facts.sample.at - waitedSeconds * 1000, forSeconds: limit, alreadySo: after === "unseen" && isAlreadySo(facts) },
    );
  },
});
