import { count, duration, size } from "@/lib/text/quantities";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { fullness } from "@/lib/engine/observe/queue/rates";
import { type Account, scalingAdvice } from "@/lib/engine/diagnose/diagnose";

export interface Drop extends Pick<Account, "cause" | "why" | "nextStep"> {
  /** How long it must go on: less where one of the queue's own limits explains it. */
  holdSeconds: number;
  /** New messages are turned away, and are not dead-lettered even where there is a route. */
  refused: boolean;
}

const NEARLY_FULL = 0.8;
const NEARLY_EXPIRED = 0.5;
const EXPLAINED_SECONDS = 5;
/** With no limit to explain them, drops may be a purge, an uncounted client or counters that disagree: it takes more, for longer. */
const UNEXPLAINED_SECONDS = 45;
const UNEXPLAINED_SHARE = 0.1;

/** The likeliest reason that waiting messages are leaving untaken. Null if it is likelier that they are not. */
export function dropCause(facts: QueueFacts, share: number): Drop | null {
  const { maxLength, maxLengthBytes, ttlSeconds, overflow } = facts.queue.settings;
  const advice = facts.queue.consumers === 0 ? "Start its consumers." : scalingAdvice(facts);
  const full = fullness(facts) ?? 0;
  const expiring = ttlSeconds !== null && facts.sample.ready > 0 && facts.age.seconds >= ttlSeconds * NEARLY_EXPIRED;
  if (full >= (expiring ? 0.98 : NEARLY_FULL)) {
    const limit = maxLength && facts.sample.ready >= maxLength * NEARLY_FULL ? `${count(maxLength)} messages` : size(maxLengthBytes ?? 0);
    const why = `It is at its limit of ${limit}, so the ${overflow === "drop-head" ? "oldest are pushed out" : "newest are turned away"}`;
    return {
      cause: "max-length",
      why,
      nextStep: `Raise the limit by policy to buy time. ${advice}`,
      holdSeconds: EXPLAINED_SECONDS,
      refused: overflow === "reject-publish",
    };
  }
  if (expiring) {
    const why = `Messages wait past its TTL of ${duration(ttlSeconds)} and expire`;
    return {
      cause: "ttl-expiry",
      why,
      nextStep: `Raise the TTL by policy to buy time. ${advice}`,
      holdSeconds: EXPLAINED_SECONDS,
      refused: false,
    };
  }
  if (share < UNEXPLAINED_SHARE) return null;
  const why = "Waiting messages leave untaken, likely by a TTL that their publisher sets";
  return {
    cause: "ttl-expiry",
    why,
    nextStep: `Check the publishers' expiration property, and that nothing purges it. ${advice}`,
    holdSeconds: UNEXPLAINED_SECONDS,
    refused: false,
  };
}
