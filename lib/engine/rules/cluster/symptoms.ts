import type { ClusterFacts } from "@/lib/engine/observe/cluster/observe";
import { within } from "@/lib/engine/observe/cluster/nodes";
import type { Symptom } from "@/lib/engine/rules/verdict";

/** What a queue shows when its consumers have been cut off. */
export const OF_LOST_CONSUMERS = new Set([
  "no-consumers",
  "min-consumers",
  "depth-growth",
  "depth",
  "oldest-age",
  "near-limit",
  "unacked-saturation",
]);

/** What a queue shows when it does not work, or has only just started to again. */
export const OF_STOPPED_QUEUE = new Set([...OF_LOST_CONSUMERS, "stuck-consumer", "redelivery-loop", "queue-silent", "queue-missing"]);

/** What follows when publishes are held up. Consumers that publish as they work stop too. */
const OF_HELD_PUBLISHES = new Set(["confirms-stalled", "queue-silent", "stuck-consumer", "unacked-saturation", "oldest-age"]);

/** What follows from an alarm: clients that time out reconnect, and shovels are publishers too. */
export const OF_BLOCKING = new Set([...OF_HELD_PUBLISHES, "publishers-blocked", "connection-churn", "link-down"]);

const OF_NODE_LOSS = new Set(["node-down", "partition", "cluster-unreachable", "blind-spot", "queue-unavailable", "quorum-at-risk"]);

/** Its clients lose their connections, and its transient queues and their bindings go with it. */
const OF_NODE_CHANGE = new Set([...OF_STOPPED_QUEUE, "confirms-stalled", "connection-churn", "unroutable", "link-down"]);

/** A client that has not found another node by then has a fault of its own. */
const AFTERMATH_SECONDS = 180;

/** Whether a node leaving or coming back can be behind an alert. */
export function followsNodeLoss({ rule, queue }: Symptom, { nodes, now }: ClusterFacts): boolean {
  if (OF_NODE_LOSS.has(rule)) return true;
  if (!OF_NODE_CHANGE.has(rule)) return false;
  const hanging = nodes.all.some(({ node }) => node.state === "unresponsive");
  if (hanging || within(AFTERMATH_SECONDS, nodes.changedAt, now)) return true;
  return nodes.all.some(({ node, lostAt }) => lostAt !== null && node.name === queue?.node);
}
