/** How to change a queue's limits and dead-letter route, given where each is set. At most one policy applies to a queue. */
import type { Queue, SetBy } from "@/lib/rabbitmq/snapshot";
import { countsNacks } from "@/lib/signals/broker-version";

const IN_UI = "in the management UI, under Admin → Policies";

/** A second policy would displace the one that applies, or be ignored. */
function addToPolicy({ settings: { policy } }: Queue, key: string): string {
  return policy === undefined ? `add a policy for it with ${key} (${IN_UI})` : `add ${key} to its policy "${policy}" (${IN_UI})`;
}

/** Of an argument, a policy and an operator policy, the smallest value is in force. */
function raise({ settings: { policy, operatorPolicy } }: Queue, key: string, setBy: SetBy | undefined): string {
  if (setBy === "policy") return `To buy time, raise ${key} in its policy "${policy}" (${IN_UI}).`;
  if (setBy === "operator-policy")
    return `To buy time, have an administrator raise ${key} in the operator policy "${operatorPolicy}" (${IN_UI}).`;
  return setBy === "argument" ? `The limit is its argument x-${key}, which no policy can raise.` : `To buy time, raise its ${key}.`;
}

/** Whether the byte limit is the nearer of the two. */
export function isLimitedByBytes({ settings: { maxLength, maxLengthBytes }, ready, readyBytes }: Queue): boolean {
  return maxLengthBytes !== null && (maxLength === null || (readyBytes ?? 0) / maxLengthBytes > (ready ?? 0) / maxLength);
}

export const raiseLengthLimit = (queue: Queue): string =>
  isLimitedByBytes(queue)
    ? raise(queue, "max-length-bytes", queue.settings.maxLengthBytesSetBy)
    : raise(queue, "max-length", queue.settings.maxLengthSetBy);

export function raiseTtl(queue: Queue): string {
  const { ttlSetBy } = queue.settings;
  return `${raise(queue, "message-ttl", ttlSetBy)}${ttlSetBy === "argument" ? "" : " That does not save what already waits."}`;
}

/** What makes the queue's dead letters reach a queue. `targets` are those that its bindings name. */
export function keepDeadLetters(queue: Queue, targets: string | null): string {
  const { deadLetterExchange: exchange, deadLetterRoutingKey: key } = queue.settings;
  if (exchange === null) return `To keep them, bind a queue to a new fanout exchange and ${addToPolicy(queue, "dead-letter-exchange")}.`;
  const withKey = key === null ? "the routing keys that the messages were published with" : `the key "${key}"`;
  if (exchange === "")
    return key === null
      ? `To keep them, ${addToPolicy(queue, "dead-letter-routing-key")}, naming the queue that should take them.`
      : `To keep them, declare the queue "${key}" and see that it has room.`;
  return targets === null
    ? `To keep them, see that the exchange "${exchange}" exists, and bind a queue to it with ${withKey}.`
    : `To keep them, bind ${targets} to "${exchange}" with ${withKey}.`;
}

/** What keeps one failing message from going round for ever. Classic queues have no delivery limit. */
export function stopLoops(queue: Queue, version: string | null): string {
  if (queue.type !== "quorum") return "";
  const { deliveryLimit, deliveryLimitSetBy } = queue.settings;
  if (!countsNacks(version)) return "If they requeue with basic.nack, no delivery limit stops it: only basic.reject counts towards one.";
  // Before 4.3 nothing tells a limit that is switched off by an argument from none, and a policy cannot overrule that.
  const canBeSet = deliveryLimit === null && deliveryLimitSetBy !== "argument" && version !== null;
  return canBeSet ? `To prevent it, ${addToPolicy(queue, "delivery-limit and dead-letter-exchange")}.` : "";
}
