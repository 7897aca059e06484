import { isAlreadySo } from "@/lib/engine/baselines/queue/facts";
import { DEPLOY_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { type Account, diagnose } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import type { Absence } from "@/lib/signals/consumer-presence";
import { duration } from "@/lib/text/quantities";

const RESTART = "Check that the consuming service is running and can connect, then look at its last deploy and its logs.";
const WAKE = "Start a consumer, then find why its scaler or schedule did not.";

const ACCOUNTS: Record<Absence["after"], Pick<Account, "cause" | "why" | "nextStep">> = {
  busy: { cause: "consumers-left", why: "Its consumers left while work was flowing", nextStep: RESTART },
  idle: { cause: "never-woke", why: "Its consumers left while it was idle, and none has come back", nextStep: WAKE },
  visit: { cause: "never-woke", why: "Whatever usually empties it has not come back", nextStep: WAKE },
  unseen: {
    cause: "consumers-left",
    why: "Thump has never seen a consumer on it",
    nextStep: "Start its consumer. If it is no longer used, delete the queue.",
  },
};

export const noConsumers = defineQueueRule({
  id: "no-consumers",
  about: "Work waits on a queue that nobody consumes, for longer than a deploy or its usual wake-up time.",
  roles: ["work", "polled"],
  settings: holds(DEPLOY_SECONDS, 20),
  judge(facts) {
    const {
      queue,
      sample,
      limits,
      activity: {
        presence: { absence },
        habits,
        inherited,
      },
    } = facts;
    if (queue.consumers === null) return unknown("the broker gave no consumer count");
    if (!absence || sample.ready === 0) return clear();
    const { after, waitedSeconds } = absence;
    // A pile that was there before Thump has had its time to wake someone, unless a job polls it.
    const holdSeconds = after === "unseen" && inherited && facts.role === "work" ? DEPLOY_SECONDS : limits.wait;
    const expected = after === "busy" || habits.waitsSeen >= 3;
    return breach(
      expected ? "critical" : "warning",
      () =>
        diagnose(facts, {
          ...ACCOUNTS[after],
          what: facts.role === "polled" ? "is no longer being polled" : "has no consumers",
          why: `${ACCOUNTS[after].why}; work has waited for ${duration(Math.round(waitedSeconds))}.`,
          figures: [{ label: "Without consumers", value: duration(Math.round(waitedSeconds)), threshold: duration(holdSeconds) }],
        }),
      { since: sample.at - waitedSeconds * 1000, holdSeconds, alreadySo: after === "unseen" && isAlreadySo(facts) },
    );
  },
});
