import type { Configured, Role } from "@/lib/config/policy";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import type { QueueState } from "./state";
import type { Routes } from "./routes";

export interface Casting {
  role: Role;
  reason: string;
}

const STREAM: Casting = { role: "stream", reason: "it is a stream, which keeps what was read" };
const DELAY: Casting = { role: "delay", reason: "it has never had a consumer, and its messages expire into other queues" };
const TEMPORARY: Casting = { role: "temporary", reason: "it lives only as long as its client" };
const DEAD_LETTER: Casting = { role: "dead-letter", reason: "other queues dead-letter into it" };
const ERROR: Casting = { role: "error", reason: "it is named as the place where consumers put what failed" };
const POLLED: Casting = { role: "polled", reason: "it is read with basic.get" };
const WORK: Casting = { role: "work", reason: "nothing marks it as anything else" };

export const takesFailures = (role: Role): boolean => role === "dead-letter" || role === "error";

const SHARED_ERROR_NAME = /^(errors?|failed|dlq|dead[._-]?letters?)$/i;
const ERROR_NAME = /[._:-](errors?|skipped|failed|dlq|dead([._-]?letters?)?|poison|parked|parking[._-]?lot)$/i;
const DELAY_NAME = /(^|[._:-])(delay(ed)?|retry|wait|backoff|later)([._:\d-]|$)/i;
const TEMPORARY_NAME = /^amq\.gen-|^celeryev\.|\.celery\.pidbox$/;

function wasEverConsumed({ queue: { consumers, counters }, activity }: QueueState): boolean {
  return Boolean(consumers || counters.deliver || counters.deliverNoAck || activity?.habits.hadConsumers);
}

/** A look from the management UI is a get too, so it takes several. */
const FEWEST_GETS = 3;

/** On a quorum queue each get shows as a consumer for a moment, so the counters are a better guide than the consumer count. */
export function isOnlyPolled({ counters, type }: Queue): boolean {
  const gets = (counters.getEmpty ?? 0) + (type === "quorum" && counters.ack ? (counters.get ?? 0) : 0);
  return !counters.deliver && !counters.deliverNoAck && gets >= FEWEST_GETS;
}

function isPolled({ queue, activity }: QueueState): boolean {
  return isOnlyPolled(queue) || (!queue.consumers && (activity?.habits.getsSeen ?? 0) >= FEWEST_GETS);
}

/** A TTL can also be set on each message, which only the name hints at. */
function isDelay(memory: QueueState): boolean {
  const { name, settings } = memory.queue;
  if (settings.deadLetterExchange === null || wasEverConsumed(memory) || isPolled(memory)) return false;
  return settings.ttlSeconds !== null || DELAY_NAME.test(name);
}

/** Topology and behaviour decide. A name counts only where it is a framework's, or where nothing consumes the queue. */
export function roleOf(memory: QueueState, routes: Routes, configured: Configured<Role> | undefined): Casting {
  if (configured) return { role: configured.value, reason: `set in ${configured.origin.file}:${configured.origin.line}` };
  const { name, type, settings, counters } = memory.queue;
  if (type === "stream") return STREAM;
  if (isDelay(memory)) return DELAY;
  if (settings.exclusive || settings.autoDelete || TEMPORARY_NAME.test(name)) return TEMPORARY;
  const isTarget = routes.deadLettersFrom.some((source) => !isDelay(source));
  if (isTarget && (!counters.publish || !wasEverConsumed(memory))) return DEAD_LETTER;
  if (routes.errorSource || SHARED_ERROR_NAME.test(name) || (!wasEverConsumed(memory) && ERROR_NAME.test(name))) return ERROR;
  return isPolled(memory) ? POLLED : WORK;
}
