import { setting } from "@/lib/config/setting";
import type { Expiry } from "@/lib/engine/observe/queue/state";
import { staleSecondsOf } from "@/lib/engine/observe/queue/statistics";
import { type Finding, defineClusterRule, secondsSince } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { queueSubject } from "@/lib/engine/rules/subject";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { count, duration, plural } from "@/lib/text/quantities";

const about = (seconds: number): string => duration(Math.max(1, Math.round(seconds)));

const soon = ({ name, messages, expiresSeconds, seenFromStart }: Expiry, leftSeconds: number): Diagnosis => ({
  cause: "queue-expiring",
  title: `${name} will be deleted with ${plural(messages, "message")}`,
  summary: `It has no consumer, and the broker deletes it once it has been unused for ${duration(expiresSeconds)}. Its messages are not dead-lettered then.`,
  timeLeft: `It expires in ${seenFromStart ? "about" : "at most"} ${about(leftSeconds)}, unless a client declares it again.`,
  nextStep: "Start a consumer, which stops the countdown.",
  figures: [{ label: "Unused for", value: about(expiresSeconds - leftSeconds), threshold: duration(expiresSeconds) }],
});

const deleted = ({ name, messages, expiresSeconds }: Expiry): Diagnosis => ({
  cause: "queue-expired",
  title: `${name} was deleted with ${plural(messages, "message")}`,
  summary: `It had no consumer, and the broker deletes it after ${duration(expiresSeconds)} unused. The messages are lost, and so is whatever is published for it now.`,
  timeLeft: null,
  nextStep:
    "Start its consumer, declare the queue and its bindings again, and have the messages sent again. A queue that holds work should have no expiry.",
  figures: [{ label: "Lost", value: count(messages) }],
});

export const queueExpiry = defineClusterRule({
  id: "queue-expiry",
  scope: "queue",
  about: "`x-expires` will soon delete an unused queue that holds messages, or has done so.",
  quantity: "Unused queues that will expire with messages",
  clearBecause: "it is not about to expire with messages",
  needs: ["queues", "settled"],
  outlivesQueue: true,
  settings: { ...durations(0, 0), forecast: setting("duration", 900, "Warn once it will be deleted within this time.") },
  measure: ({ queueStates }) => anyOf(Object.values(queueStates.expiring).filter(({ messages }) => messages > 0).length),
  judge: (facts, { valuesOn }) =>
    Object.values(facts.queueStates.expiring).flatMap((expiry): Finding[] => {
      const subject = queueSubject(expiry);
      if (expiry.deletedAt !== null) return [{ subject, verdict: breach("critical", () => deleted(expiry)) }];
      const unusedSeconds = secondsSince(expiry.unusedSince, facts);
      const leftSeconds = expiry.expiresSeconds - unusedSeconds;
      // One that has outlived its time is being declared again by some client.
      const hasOutlived = leftSeconds < -2 * staleSecondsOf(facts.queueStates.statisticsInterval) - DEPLOY_SECONDS;
      const isDue = unusedSeconds >= DEPLOY_SECONDS && leftSeconds <= valuesOn(subject).forecast && !hasOutlived;
      return isDue && expiry.messages > 0 ? [{ subject, verdict: breach("warning", () => soon(expiry, leftSeconds)) }] : [];
    }),
});
