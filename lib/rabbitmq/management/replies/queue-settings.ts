/** Merges a queue's arguments with its policy, as the broker does. */
import type { QueueSettings, QueueType, SetBy } from "@/lib/rabbitmq/snapshot";
import { fields, figure, name, seconds, text, type Fields } from "./fields";

const smaller = (a: number | null, b: number | null) => (a === null || b === null ? (a ?? b) : Math.min(a, b));

/** The settings whose origin is kept, each with its key in a policy. An argument has the same key after `x-`. */
const POLICY_KEYS = [
  ["expiresSeconds", "expiresSetBy", "expires"],
  ["ttlSeconds", "ttlSetBy", "message-ttl"],
  ["maxLength", "maxLengthSetBy", "max-length"],
  ["maxLengthBytes", "maxLengthBytesSetBy", "max-length-bytes"],
  ["deadLetterExchange", "deadLetterExchangeSetBy", "dead-letter-exchange"],
  ["deadLetterRoutingKey", "deadLetterRoutingKeySetBy", "dead-letter-routing-key"],
  ["deliveryLimit", "deliveryLimitSetBy", "delivery-limit"],
] as const;

/** Of two numbers the smaller is in force, and of two names the argument. */
function setBy(argument: unknown, inPolicy: unknown, isOperators: boolean): SetBy {
  const policyIsSmaller = (figure(inPolicy) ?? Infinity) < (figure(argument) ?? Infinity);
  if (argument !== undefined && !policyIsSmaller) return "argument";
  if (inPolicy === undefined) return "default";
  return isOperators ? "operator-policy" : "policy";
}

/** `policy` is the user's policy merged with the operator's. `userPolicy` is the first alone, where it has been read. */
export function readSettings(row: Fields, type: QueueType, policy: Fields, userPolicy?: Fields): QueueSettings {
  const settings = readValues(row, type, policy);
  const [policyName, operatorPolicy] = [name(row.policy), name(row.operator_policy)];
  if (policyName) settings.policy = policyName;
  if (operatorPolicy) settings.operatorPolicy = operatorPolicy;
  for (const [value, origin, key] of POLICY_KEYS) {
    if (settings[value] === null) continue;
    const isOperators = operatorPolicy !== null && userPolicy !== undefined && userPolicy[key] !== policy[key];
    settings[origin] = setBy(fields(row.arguments)[`x-${key}`], policy[key], isOperators);
  }
  return settings;
}

function readValues(row: Fields, type: QueueType, policy: Fields): QueueSettings {
  const args = fields(row.arguments);
  const overflow = type === "quorum" ? (policy.overflow ?? args["x-overflow"]) : (args["x-overflow"] ?? policy.overflow);
  const maxBytes = [figure(policy["max-length-bytes"]), figure(args["x-max-length-bytes"])] as const;
  // From 4.0 the broker gives the limit in force, its default included, or "unlimited".
  const deliveryLimit = row.delivery_limit ?? smaller(figure(args["x-delivery-limit"]), figure(policy["delivery-limit"]));
  return {
    durable: row.durable !== false,
    exclusive: row.exclusive === true,
    autoDelete: row.auto_delete === true,
    singleActiveConsumer: args["x-single-active-consumer"] === true,
    expiresSeconds: seconds(smaller(figure(args["x-expires"]), figure(policy.expires))),
    ttlSeconds: seconds(smaller(figure(args["x-message-ttl"]), figure(policy["message-ttl"]))),
    maxLength: smaller(figure(args["x-max-length"]), figure(policy["max-length"])),
    maxLengthBytes: type === "stream" ? (maxBytes[0] ?? maxBytes[1]) : smaller(...maxBytes),
    overflow: overflow === "reject-publish" || (overflow === "reject-publish-dlx" && type !== "quorum") ? overflow : "drop-head",
    deadLetterExchange: text(args["x-dead-letter-exchange"]) ?? text(policy["dead-letter-exchange"]),
    deadLetterRoutingKey: text(args["x-dead-letter-routing-key"]) ?? text(policy["dead-letter-routing-key"]),
    deliveryLimit: type === "quorum" ? figure(deliveryLimit) : null,
    maxPriority: figure(args["x-max-priority"]) || null,
    consumerTimeoutSeconds: seconds(smaller(figure(args["x-consumer-timeout"]), figure(policy["consumer-timeout"]))),
  };
}
