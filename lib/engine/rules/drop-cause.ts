import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { fullness } from "@/lib/engine/observe/queue/rates";
import { count, duration, size } from "@/lib/text/quantities";
import type { Cause } from "./description";

export interface Drop {
  /** Its `why` has no full stop, so that a rule can go on from it. */
  cause: Cause;
  /** How long it must go on: less where one of the queue's own limits explains it. */
  forSeconds: number;
  /** New messages are turned away, and are not dead-lettered even where there is a route. */
  refused: boolean;
}

const NEARLY_FULL = 0.8;
const NEARLY_EXPIRED = 0.5;
const EXPLAINED_SECONDS = 5;
/** With no limit to explain them, drops may be a purge, an uncounted client or counters that disagree: it takes more, for longer. */
const UNEXPLAINED_SECONDS = 45;
const UNEXPLAINED_SHARE = 0.1;

const drop = (id: string, why: string, nextStep: string, forSeconds: number, refused = false): Drop => ({
  cause: { id, why, nextStep, needsCapacity: true },
  forSeconds,
  refused,
});

/** The likeliest reason that waiting messages are leaving untaken. Null if it is likelier that they are not. */
export function dropCause(facts: QueueFacts, share: number): Drop | null {
  const { maxLength, maxLengthBytes, ttlSeconds, overflow } = facts.queue.settings;
  const full = fullness(facts) ?? 0;
  const expiring = ttlSeconds !== null && facts.sample.ready > 0 && facts.age.seconds >= ttlSeconds * NEARLY_EXPIRED;
  if (full >= (expiring ? 0.98 : NEARLY_FULL)) {
    const limit = maxLength && facts.sample.ready >= maxLength * NEARLY_FULL ? `${count(maxLength)} messages` : size(maxLengthBytes ?? 0);
    const why = `It is at its limit of ${limit}, so the ${overflow === "drop-head" ? "oldest are pushed out" : "newest are turned away"}`;
    return drop("max-length", why, "Raise the limit by policy to buy time.", EXPLAINED_SECONDS, overflow === "reject-publish");
  }
  if (expiring) {
    const why = `Messages wait past its TTL of ${duration(ttlSeconds)} and expire`;
    return drop("ttl-expiry", why, "Raise the TTL by policy to buy time.", EXPLAINED_SECONDS);
  }
  if (share < UNEXPLAINED_SHARE) return null;
  const why = "Waiting messages leave untaken, likely by a TTL that their publisher sets";
  return drop("ttl-expiry", why, "Check the publishers' expiration property, and that nothing purges it.", UNEXPLAINED_SECONDS);
}
