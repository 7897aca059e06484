import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { RAISED_RETRIES, RETRY_RULE, type Retries, retriesOf } from "@/lib/engine/baselines/queue/retries";
import { isDelay } from "@/lib/engine/observe/queue/role";
import { type Cause, usualRate } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, twoLevels } from "@/lib/engine/rules/verdict";
import { recentFlow } from "@/lib/signals/flow";
import { republishedAtMost } from "@/lib/signals/republishing";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { count, list, percent, rate } from "@/lib/text/quantities";

export const DO_NOT_SCALE = "Do not add consumers: they would only fail faster.";
const READ_LOGS = "Read the consumers' logs for the failure, and check what they depend on.";

function waitingWords({ routes, activity, sample }: QueueFacts): string {
  if (activity.holdsScheduledWork) return ` ${count(sample.unacked)} are held until they are due.`;
  const delayQueues = routes.deadLettersFrom.filter(isDelay).map(({ queue }) => queue);
  const waiting = delayQueues.reduce((sum, { ready }) => sum + (ready ?? 0), 0);
  return waiting > 0 ? ` ${count(waiting)} wait to retry in ${list(delayQueues.map(({ name }) => name))}.` : "";
}

export function retryCause(facts: QueueFacts, { share, perSecond, usualArrivalsPerSecond, isFromConsumers }: Retries): Cause {
  const beyond = `${rate(perSecond)} on top of its usual ${usualRate(usualArrivalsPerSecond)}`;
  const why = isFromConsumers
    ? `Attempts are failing: its consumers publish about ${percent(share)} of what they finish again, ${beyond}.`
    : `It looks as if retries rose: about one more task comes for each that is finished, ${beyond}. A new flow of countdown tasks would look the same.`;
  return { id: "retries-rose", why: why + waitingWords(facts), nextStep: `${READ_LOGS} ${DO_NOT_SCALE}` };
}

export const retryRate = defineQueueRule({
  id: RETRY_RULE,
  about: "Consumers publish far more of their messages again than usual: to the same queue, through a delay queue, or as Celery's retries.",
  quantity: "Attempts that are retried",
  roles: ["work"],
  needs: ["flow", "counters", "consumers", "channels"],
  leavesBacklog: true,
  learns: { value: ({ activity }) => republishedAtMost(activity.republishing) },
  settings: {
    ...durations(20, 60),
    warning: setting("share", RAISED_RETRIES, "The share of finished messages that come back, beyond the usual."),
    critical: setting("share", 0.75, "The share that is critical."),
  },
  measure(facts, { values: { warning, critical }, firing }) {
    const retries = retriesOf(facts, firing);
    // A spread that gains a field is slow in V8, and this runs for every queue at every poll.
    return Object.assign(twoLevels("share", retries?.share ?? null, warning, critical), { retries });
  },
  judge(facts, { retries, limit }, { values: { critical }, firing }) {
    if (!recentFlow(facts.activity.window.samples, WINDOW_SECONDS)?.done) return clear("nothing is being finished");
    if (!retries) return clear("too little has been finished to tell retries from traffic");
    if (limit === null || retries.share < limit / (firing ? 2 : 1)) return clear("no more than usual comes back from its consumers");
    const isCritical = retries.isFromConsumers && critical !== null && retries.share >= critical;
    return breach(isCritical ? "critical" : "warning", () => ({
      what: isCritical ? "is retrying nearly everything" : "is retrying more messages than usual",
      cause: retryCause(facts, retries),
      figures: [{ label: "Retried", value: `${percent(retries.share)} (${rate(retries.perSecond)})`, threshold: percent(limit) }],
    }));
  },
});
