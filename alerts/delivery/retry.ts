import type { DeliveryError } from "@/alerts/receivers/receiver";
import type { Message } from "@/lib/engine/notify/message";
import type { Health } from "@/lib/store/alerting/deliveries";
import type { Notice } from "./notice";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** Slack and Discord hold it against a client that keeps calling a dead address. */
const DEAD_PAUSE_MS = 15 * 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const HICCUP_MS = 2 * 60_000;
const FAILURES_BEFORE_PASSING_BY = 3;

/** Doubles with each failure in a row, give or take a fifth. */
export function pauseMs({ fault }: DeliveryError, failures: number): number {
  if (fault === "message") return 0;
  if (fault === "settings") return DEAD_PAUSE_MS;
  return Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (failures - 1) * (0.8 + 0.4 * Math.random()));
}

export function afterFailure(health: Health, { message, fault, retryAfterSeconds }: DeliveryError, now: number): Health {
  const since = health.trouble?.since ?? now;
  return {
    ...health,
    trouble: { since, error: message },
    failing: health.failing || fault !== "passing" || now - since >= HICCUP_MS,
    restUntil: retryAfterSeconds ? now + Math.min(LONGEST_RETRY_AFTER_MS, retryAfterSeconds * 1000) : 0,
  };
}

const topicsOf = ({ reports }: Message) => reports.flatMap(({ incident, alerts }) => [incident, ...alerts.map(({ key }) => key)]);

/**
 * The oldest message. In case that one is itself the trouble, after some failures the others take turns, but never ahead of an
 * earlier message about the same incident or alert.
 */
export function nextToTry(queue: readonly Message[], failuresOf: (message: Message) => number): Message | undefined {
  let [next] = queue;
  if (!next || failuresOf(next) < FAILURES_BEFORE_PASSING_BY) return next;
  const earlier = new Set<string>();
  for (const message of queue) {
    const topics = topicsOf(message);
    if (failuresOf(message) < failuresOf(next) && !topics.some((topic) => earlier.has(topic))) next = message;
    if (failuresOf(next) === 0) break;
    for (const topic of topics) earlier.add(topic);
  }
  return next;
}

export const troubleNotice = (name: string, { trouble }: Health): Notice => ({
  id: "receiver-failing",
  about: name,
  title: `Thump cannot deliver to ${name}`,
  summary: trouble ? `Alerts are not reaching ${name}. The last attempt: ${trouble.error}.` : `Alerts reach ${name} again.`,
  nextStep: `Check the service and its settings, then run: thump notify-test ${name}`,
  over: !trouble,
});
