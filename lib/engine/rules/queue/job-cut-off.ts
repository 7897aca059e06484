import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { isAtStandstill } from "@/lib/engine/observe/queue/observation";
import type { Cause } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { anyOf, breach, clear, durations } from "@/lib/engine/rules/verdict";
import type { CutOff } from "@/lib/signals/attempts";
import { RECURRENCES } from "@/lib/signals/baseline";
import { cancelsOnTimeout } from "@/lib/signals/broker-version";
import { DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { count, duration } from "@/lib/text/quantities";
import { COUNTDOWN_ADVICE } from "./consumer-timeout";

/** A deploy ends a long job too. Only the consumer timeout is beyond doubt the first time, and a heartbeat where the job was unusually long. */
function isBeyondDoubt({ by, times, attempt }: CutOff, { limits }: QueueFacts): boolean {
  if (by === null) return times >= RECURRENCES && !attempt.isScheduled;
  return by === "timeout" || times > 1 || attempt.seconds >= limits.job.value - STATISTICS_LAG_SECONDS;
}

/** The last cut-off, while its message has come back and is not yet done with. */
export function unresolvedCutOff(facts: QueueFacts): CutOff | null {
  const { activity, sample } = facts;
  const { cutOff } = activity;
  if (!cutOff || cutOff.calmSeconds >= DEPLOY_SECONDS / 2) return null;
  const cameBack = cutOff.by === "timeout" || sample.redelivered > cutOff.attempt.redelivered || sample.acked === cutOff.acked;
  return cameBack && isBeyondDoubt(cutOff, facts) ? cutOff : null;
}

function limitWords({ by, attempt: { timeoutSeconds, heartbeatSeconds, isScheduled } }: CutOff): [evidence: string, advice: string] {
  if (by === "timeout")
    return [
      `, at the broker's consumer timeout of ${duration(timeoutSeconds ?? 0)}`,
      isScheduled
        ? COUNTDOWN_ADVICE
        : "If the job is meant to take that long, raise the queue's consumer timeout or split the job; if not, find what it waits for.",
    ];
  if (by === "heartbeat")
    return [
      `, which is when the broker drops a client that misses its ${duration(heartbeatSeconds ?? 0)} heartbeat`,
      `If the broker's log says "missed heartbeats", run the job off the connection's thread, or lengthen the heartbeat.`,
    ];
  return ["", "Look for what ends the process at that point: a memory limit, a liveness probe or a time limit."];
}

export function cutOffCause(cutOff: CutOff, { queue, brokerVersion }: QueueFacts): Cause {
  const { times, by, attempt } = cutOff;
  const [evidence, advice] = limitWords(cutOff);
  const held = `holding ${attempt.isScheduled ? "a countdown task" : "a message"} for about ${duration(Math.round(attempt.seconds))}${evidence}`;
  const isCancelled = by === "timeout" && cancelsOnTimeout(brokerVersion);
  const lost = isCancelled ? "its subscription" : "its channel";
  const resume = isCancelled
    ? "Restart the worker: the broker cancelled its consumer, and it has not subscribed again. "
    : "Start the worker, which exits when this happens. ";
  const start = (isCancelled || attempt.isScheduled) && (queue.consumers ?? Infinity) < (attempt.consumers ?? 1) ? resume : "";
  return {
    id: times > 1 ? "job-keeps-restarting" : by === "timeout" ? "consumer-timeout" : "missed-heartbeats",
    why:
      times > 1
        ? `The same job keeps being cut off: ${count(times)} times now, ${attempt.client} has lost ${lost} after ${held}.`
        : `${attempt.client} lost ${lost} after ${held}.`,
    nextStep: `${start}${advice} Until then the message comes back, and starts from the beginning each time.`,
  };
}

export const jobCutOff = defineQueueRule({
  id: "job-cut-off",
  about: "A job outlasts the consumer timeout or the heartbeat, so that its consumer is cut off and it starts again.",
  quantity: "Times that a job was cut off",
  roles: ["work"],
  needs: ["consumers", "channels", "counters"],
  leavesBacklog: true,
  settings: durations(0, 20),
  measure: (facts) => anyOf(unresolvedCutOff(facts)?.times ?? 0),
  judge(facts) {
    const cutOff = unresolvedCutOff(facts);
    if (!cutOff) return clear("no job has been cut off");
    const { times, attempt } = cutOff;
    const blocksQueue = times > 1 && isAtStandstill(facts, attempt.seconds);
    return breach(blocksQueue ? "critical" : "warning", () => ({
      what: times > 1 ? "has a job that keeps being cut off" : "had a consumer cut off by the broker",
      cause: cutOffCause(cutOff, facts),
      figures: [{ label: "Cut off", value: times > 1 ? `${count(times)} times` : "once" }],
    }));
  },
});
