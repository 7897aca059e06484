/** A sweep lists each queue's definition, and perhaps its depth. It costs the broker a fifth of the list with statistics, or less. */
import { isDeepStrictEqual } from "node:util";
import type { QueuesReply } from "@/lib/rabbitmq/management/replies/queues";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { isRunning } from "./hot-set";

type Queues = Map<string, Queue>;

const definitionOf = ({ type, state, node, members, online, settings }: Queue) => ({ type, state, node, members, online, settings });

/**
 * Updates `known` from a sweep, and returns the keys of the queues that may have changed.
 * The list describes a queue slightly differently, so a definition is compared with the previous sweep's.
 */
export function applySweep(
  known: Queues,
  { byKey: found, complete }: QueuesReply,
  foundBefore: Queues | undefined,
  hasDepths: boolean,
): string[] {
  const stale: string[] = [];
  for (const [key, row] of found) {
    const [queue, earlier] = [known.get(key), foundBefore?.get(key)];
    if (!queue || !isRunning(row)) {
      if (!isDeepStrictEqual(queue, row)) known.set(key, row);
      // An exclusive queue is mostly one client's reply queue, and soon gone.
      if (isRunning(row) && (!row.settings.exclusive || row.ready)) stale.push(key);
      continue;
    }
    const isRedefined = !isRunning(queue) || (earlier && !isDeepStrictEqual(definitionOf(earlier), definitionOf(row)));
    if (isRedefined) known.set(key, { ...queue, ...definitionOf(row) });
    // Unacked messages may be the same ones as before or new ones. Only the counters tell.
    if (isRedefined || (hasDepths && (queue.ready !== row.ready || queue.unacked || row.unacked))) stale.push(key);
  }
  if (complete && known.size > found.size) for (const key of known.keys()) if (!found.has(key)) known.delete(key);
  return stale;
}
