import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { STATISTICS_LAG_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { count, duration, size } from "@/lib/text/quantities";
import type { Cause } from "./description";
import { isLimitedByBytes, raiseLengthLimit, raiseTtl } from "./limit-advice";

export interface Drop {
  /** Its `why` has no full stop, so that a rule can go on from it. */
  cause: Cause;
  /** How long it must go on. */
  forSeconds: number;
}

/** With no limit to explain them, drops may be purges or an uncounted client: it takes more, for longer. */
const UNEXPLAINED_SHARE = 0.1;

/** The accounts have already proved the drops, so one more poll is enough where a limit explains them. */
const drop = (id: string, why: string, nextStep: string, forSeconds = STATISTICS_LAG_SECONDS / 2): Drop => ({
  cause: { id, why, nextStep, needsCapacity: true },
  forSeconds,
});

export function lengthLimitCause(queue: Queue): Drop {
  const { maxLength, maxLengthBytes, overflow } = queue.settings;
  const limit = isLimitedByBytes(queue) ? size(maxLengthBytes ?? 0) : `${count(maxLength ?? 0)} messages`;
  const why = `It is at its limit of ${limit}, so the ${overflow === "drop-head" ? "oldest are pushed out" : "newest are turned away"}`;
  return drop("max-length", why, raiseLengthLimit(queue));
}

/** Why waiting messages are leaving untaken, as the accounts have it. Null if too few are for no known reason. */
export function dropCause({ queue, activity: { accounts } }: QueueFacts, share: number): Drop | null {
  const { ttlSeconds } = queue.settings;
  if (accounts.droppedBy === "pushedOut") return lengthLimitCause(queue);
  if (accounts.droppedBy === "expired" && ttlSeconds !== null)
    return drop("ttl-expiry", `Messages wait past its TTL of ${duration(ttlSeconds)} and expire`, raiseTtl(queue));
  if (share < UNEXPLAINED_SHARE) return null;
  const why = "Waiting messages leave untaken, likely by a TTL that their publisher sets";
  return drop("ttl-expiry", why, "Check the publishers' expiration property, and that nothing purges it.", SUSTAINED_SECONDS);
}
