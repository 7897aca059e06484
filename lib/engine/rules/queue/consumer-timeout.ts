import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { cancelsOnTimeout } from "@/lib/signals/broker-version";
import { duration, plural } from "@/lib/text/quantities";

export const COUNTDOWN_ADVICE =
  "Raise the queue's consumer timeout above the longest countdown, or schedule such tasks outside the broker, as with Celery beat.";

/** When the broker will cut off a consumer that has held a message for `seconds`. */
export function timeoutWords({ limits: { consumerTimeout }, brokerVersion }: QueueFacts, seconds: number): string | null {
  const left = (consumerTimeout ?? 0) - seconds;
  const ends = cancelsOnTimeout(brokerVersion) ? "cancels the consumer" : "closes the channel";
  return left > 0 ? `The broker's consumer timeout ${ends} in about ${duration(Math.round(left))}.` : null;
}

export const consumerTimeout = defineQueueRule({
  id: "consumer-timeout",
  about: "A Celery worker has held a countdown task for most of the consumer timeout, at which the broker cuts it off.",
  quantity: "Countdown task held for",
  roles: ["work"],
  needs: ["consumers", "channels", "counters"],
  settings: {
    ...durations(0, 30),
    warning: setting("share", 0.75, "How long a task has been held, as a share of the consumer timeout."),
  },
  measure: ({ activity: { attempt }, limits }, { values: { warning } }) => ({
    unit: "duration",
    value: attempt?.isScheduled ? attempt.seconds : 0,
    limit: limits.consumerTimeout === null || warning === null ? null : warning * limits.consumerTimeout,
    setting: "warning",
  }),
  judge(facts, { value, limit }) {
    const { attempt, unackedFloor } = facts.activity;
    const timeout = facts.limits.consumerTimeout;
    if (timeout === null || limit === null) return clear("no consumer timeout applies");
    if (!attempt || value < limit) return clear("no task has been held for long");
    if (value > timeout + LATE_SECONDS) return clear("the timeout has passed, so the held tasks must be taking turns");
    const held = duration(Math.round(value));
    return breach("warning", () => ({
      what: "holds a task that is nearing the consumer timeout",
      cause: {
        id: "countdown-held",
        why: `${attempt.client} holds ${plural(unackedFloor?.messages ?? 1, "task")} until due, and has let none go for ${held}. At the consumer timeout of ${duration(timeout)} the broker cuts the worker off.`,
        nextStep: `${COUNTDOWN_ADVICE} Restarting the worker starts the clock again.`,
      },
      figures: [{ label: "Held for", value: held, threshold: duration(Math.round(limit)) }],
      timeLeft: timeoutWords(facts, value),
    }));
  },
});
