import type { DeliveryError } from "@/alerts/receivers/receiver";
import type { Capabilities } from "@/lib/config/policy";
import type { Health } from "@/lib/store/alerting/deliveries";
import type { Notice } from "./notice";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 60_000;
/** Slack and Discord hold it against a client that keeps calling a dead address. */
const DEAD_PAUSE_MS = 15 * 60_000;
const LONGEST_RETRY_AFTER_MS = 3_600_000;
const FAILING_AFTER_MS = 2 * 60_000;
/** A pager is tried often whatever it answered, since somebody is waiting to be woken. */
const LONGEST_PAGER_PAUSE_MS = 15_000;

/** Doubles with each failure in a row, give or take a fifth. */
export function pauseMs({ fault }: DeliveryError, failures: number, { pages }: Capabilities): number {
  const doubled = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS * 2 ** (failures - 1) * (0.8 + 0.4 * Math.random()));
  const pause = fault === "settings" || fault === "message" ? DEAD_PAUSE_MS : doubled;
  return pages ? Math.min(pause, LONGEST_PAGER_PAUSE_MS) : pause;
}

export function afterFailure(health: Health, { message, fault, retryAfterSeconds }: DeliveryError, now: number): Health {
  const since = health.trouble?.since ?? now;
  return {
    ...health,
    trouble: { since, error: message },
    failing: health.failing || fault === "settings" || fault === "message" || now - since >= FAILING_AFTER_MS,
    restUntil: retryAfterSeconds ? now + Math.min(LONGEST_RETRY_AFTER_MS, retryAfterSeconds * 1000) : 0,
  };
}

export const receiverNotice = (name: string, { trouble }: Health): Notice => ({
  id: "receiver-failing",
  about: name,
  title: `Thump cannot deliver to ${name}`,
  summary: trouble ? `Alerts are not reaching ${name}. The last attempt: ${trouble.error}.` : `Alerts reach ${name} again.`,
  nextStep: `Check the service and its settings, then run: thump notify-test ${name}`,
  over: !trouble,
});
