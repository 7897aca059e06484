/** How near a queue is to the limits at which it drops or refuses messages. */
import type { Queue } from "@/lib/rabbitmq/snapshot";
import type { Circumstances, Limit } from "@/lib/signals/accounts";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";

const NEARLY_FULL = 0.8;

/** The share of its length or byte limit that is used, whichever is nearer. Unacked messages count towards neither. */
export function fullness({ settings, ready, delayed = 0, readyBytes }: Queue): number | null {
  const byLength = settings.maxLength && ready !== null ? (ready + delayed) / settings.maxLength : null;
  const byBytes = settings.maxLengthBytes && readyBytes !== null ? readyBytes / settings.maxLengthBytes : null;
  return byLength === null ? byBytes : Math.max(byLength, byBytes ?? 0);
}

const overflowOf = ({ settings }: Queue): Limit => (settings.overflow === "reject-publish" ? "refused" : "pushedOut");

export const lengthLimitOf = (queue: Queue): Circumstances["overflow"] =>
  queue.settings.maxLength === null ? null : { which: overflowOf(queue), maxLength: queue.settings.maxLength };

/** The limit that would explain waiting messages leaving now. `ageSeconds` is the oldest message's. */
export function limitReached(queue: Queue, ageSeconds: number): Circumstances["limit"] {
  const { ttlSeconds, maxLength } = queue.settings;
  const full = maxLength === 0 ? 1 : (fullness(queue) ?? 0);
  const isExpiring = ttlSeconds !== null && ageSeconds + STATISTICS_LAG_SECONDS >= ttlSeconds * NEARLY_FULL;
  // A consumer takes one as the next comes, so a queue at its limit is often one message short of it.
  const hard = full + full / (queue.ready || Infinity) >= 1;
  if (hard || (full >= NEARLY_FULL && !isExpiring)) return { which: overflowOf(queue), hard };
  return isExpiring ? { which: "expired", hard: false } : null;
}
