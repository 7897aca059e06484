import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { baselineOf } from "@/lib/engine/baselines/queue/state";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { NEAR_SECONDS, secondsToHarm } from "@/lib/engine/rules/deadline";
import { type Cause, serviceWords } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { type Limit, RECURRENCES } from "@/lib/signals/baseline";
import type { Absence } from "@/lib/signals/consumer-presence";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { duration } from "@/lib/text/quantities";

const restart = (service: string): string => `Check that ${service} is running and can connect, then look at its last deploy and its logs.`;
const WAKE = "Start a consumer, then find why its scaler or schedule did not.";

const causesFor = (service: string): Record<Absence["after"], Cause> => ({
  busy: { id: "consumers-left", why: "Its consumers left during ordinary traffic", nextStep: restart(service) },
  idle: { id: "never-woke", why: "Its consumers left while it was idle, and none has come back", nextStep: WAKE },
  visit: { id: "never-woke", why: "Whatever usually empties it has not come back", nextStep: WAKE },
  unseen: {
    id: "consumers-left",
    why: "Thump has never seen a consumer on it",
    nextStep: "Start its consumer. If it is no longer used, delete the queue.",
  },
});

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
    const waited = (): string => duration(Math.round(waitedSeconds));
    const cause = (): Cause => causesFor(serviceWords(facts.services))[after];
    // A slow deploy looks the same at first, so that is a warning for a while, unless the config says how long one takes.
    const isPastDeploy = () =>
      configured.for || waitedSeconds >= limit + LATE_SECONDS || secondsToHarm(facts, deadlineSeconds) <= NEAR_SECONDS;
    const isCritical = after === "busy" ? isPastDeploy() : baselineOf(facts.baselines, "wake").weight >= RECURRENCES;
    return breach(
      isCritical ? "critical" : "warning",
      () => ({
        what: facts.role === "polled" ? "is no longer being polled" : "has no consumers",
        cause: { ...cause(), why: `${cause().why}; work has waited for ${waited()}.` },
        figures: [{ label: "Without consumers", value: waited(), threshold: duration(Math.round(limit)) }],
      }),
      { since: facts.sample.at - waitedSeconds * 1000, forSeconds: limit, alreadySo: after === "unseen" && isAlreadySo(facts) },
    );
  },
});
