import type { Configured, Role } from "@/lib/config/policy";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { RECURRENCES } from "@/lib/signals/baseline";
import { errorSourceName, isDelayName, isSharedErrorName, isTemporaryName } from "@/lib/signals/queue-names";
import type { QueueState } from "./state";
import type { Routes } from "./routes";

export interface InferredRole {
  role: Role;
  reason: string;
}

const STREAM: InferredRole = { role: "stream", reason: "it is a stream, which keeps what was read" };
const DELAY: InferredRole = { role: "delay", reason: "it has never had a consumer, and its messages expire into other queues" };
const TEMPORARY: InferredRole = { role: "temporary", reason: "it lives only as long as its client" };
const ASLEEP: InferredRole = { role: "temporary", reason: "it holds messages for an MQTT client that is not connected" };
const DEAD_LETTER: InferredRole = { role: "dead-letter", reason: "other queues dead-letter into it" };
const ERROR: InferredRole = { role: "error", reason: "it is named as the place where consumers put what failed" };
const POLLED: InferredRole = { role: "polled", reason: "it is read with basic.get" };
const WORK: InferredRole = { role: "work", reason: "nothing marks it as anything else" };

export const takesFailures = (role: Role): boolean => role === "dead-letter" || role === "error";

/** A queue with an id in its name belongs to one run of one client, and is meant to go with it. */
const ONE_CLIENTS_NAME = /[0-9a-f]{8}-?[0-9a-f]{4}|_bus_[a-z0-9]{20}/i;

export const belongsToOneClient = (name: string, role: Role): boolean => role === "temporary" || ONE_CLIENTS_NAME.test(name);

function wasEverConsumed({ queue: { consumers, counters }, activity }: QueueState): boolean {
  return Boolean(consumers || counters.deliver || counters.deliverNoAck || activity?.hadConsumers);
}

/** On a quorum queue each get shows as a consumer for a moment, so the counters are a better guide than the consumer count. */
export function isOnlyPolled({ counters, type }: Queue): boolean {
  const gets = (counters.getEmpty ?? 0) + (type === "quorum" && counters.ack ? (counters.get ?? 0) : 0);
  return !counters.deliver && !counters.deliverNoAck && gets >= RECURRENCES;
}

/** A look from the management UI is a get too, so gets must recur. */
function isPolled({ queue, activity }: QueueState): boolean {
  return isOnlyPolled(queue) || (!queue.consumers && (activity?.getsSeen ?? 0) >= RECURRENCES);
}

/** A TTL can also be set on each message, which only the name hints at. */
export function isDelay(state: QueueState): boolean {
  const { name, settings } = state.queue;
  if (settings.deadLetterExchange === null || wasEverConsumed(state) || isPolled(state)) return false;
  return settings.ttlSeconds !== null || isDelayName(name);
}

/** Topology and behaviour decide. A name counts only where it is a framework's, or where nothing consumes the queue. */
export function roleOf(state: QueueState, routes: Routes, configured: Configured<Role> | undefined): InferredRole {
  if (configured) return { role: configured.value, reason: `set in ${configured.origin.file}:${configured.origin.line}` };
  const { name, type, settings, counters } = state.queue;
  if (type === "stream") return STREAM;
  if (isDelay(state)) return DELAY;
  if (settings.exclusive || settings.autoDelete || isTemporaryName(name)) return TEMPORARY;
  if (isMqttSession(state.queue) && state.queue.consumers === 0) return ASLEEP;
  const isTarget = routes.deadLettersFrom.some((source) => !isDelay(source));
  if (isTarget && (!counters.publish || !wasEverConsumed(state))) return DEAD_LETTER;
  if (routes.errorSource || isSharedErrorName(name) || (!wasEverConsumed(state) && errorSourceName(name) !== undefined)) return ERROR;
  return isPolled(state) ? POLLED : WORK;
}

/** Counters are kept by channel, and only AMQP 0-9-1 and STOMP consumers have one. */
export function isDepthOnly({ queue, activity }: QueueState): boolean {
  const { type, consumers, counters } = queue;
  if (type === "stream") return true;
  if (!consumers || isOnlyPolled(queue)) return false;
  return (counters.deliver === null && counters.deliverNoAck === null) || (activity?.hasUncountedConsumer ?? false);
}

/** The queue of an MQTT client's session, which holds messages for it while it sleeps. */
export const isMqttSession = ({ name }: Queue): boolean => name.startsWith("mqtt-subscription-");
