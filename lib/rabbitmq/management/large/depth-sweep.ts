/** What a sweep of depths and make-up shows. It costs the broker a third to a tenth of what one with the statistics does. */
import { isDeepStrictEqual } from "node:util";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { isRunning } from "./hot-set";

type Queues = Map<string, Queue>;

const makeUpOf = ({ type, state, node, members, online, settings }: Queue) => ({ type, state, node, members, online, settings });

/**
 * Brings `known` into line with what was found, and gives the keys of the queues whose counts cannot be taken to be as they were.
 * The two lists do not word a queue quite alike, so a change of make-up is one from `foundBefore`.
 */
export function takeInFindings(known: Queues, found: Queues, foundBefore: Queues | undefined, isWhole: boolean): string[] {
  const doubtful: string[] = [];
  for (const [key, row] of found) {
    const [queue, earlier] = [known.get(key), foundBefore?.get(key)];
    if (!queue || !isRunning(row)) {
      if (!isDeepStrictEqual(queue, row)) known.set(key, row);
      // An exclusive queue is mostly one client's reply queue, and soon gone.
      if (isRunning(row) && (!row.settings.exclusive || row.ready)) doubtful.push(key);
      continue;
    }
    const isRemade = !isRunning(queue) || (earlier && !isDeepStrictEqual(makeUpOf(earlier), makeUpOf(row)));
    if (isRemade) known.set(key, { ...queue, ...makeUpOf(row) });
    // Held messages may be the same ones as before or others. Only the counters tell.
    if (isRemade || queue.ready !== row.ready || queue.unacked || row.unacked) doubtful.push(key);
  }
  if (isWhole && known.size > found.size) for (const key of known.keys()) if (!found.has(key)) known.delete(key);
  return doubtful;
}
