/** The latest changes on one cluster, which a diagnosis can point to. The store keeps all of them. */
import type { Note } from "@/lib/rabbitmq/snapshot";
import type { Change } from "./change";

/** How long before a fault a change may have come, and still be named with it. */
export const RECENT_SECONDS = 900;
const MOST_KEPT = 500;

export const noteChange = ({ id, at, text, service, queue, vhost, author, url }: Note): Change => ({
  id,
  at,
  kind: "note",
  text,
  author,
  ...(service !== undefined && { service }),
  ...(queue !== undefined && { queues: [{ name: queue, ...(vhost !== undefined && { vhost }) }] }),
  ...(url !== undefined && { url }),
});

/** Oldest first. A fault can take as long again to fire, so changes are kept for twice the time. */
export function withChanges(recent: Change[], changes: Change[], now: number): Change[] {
  const isKept = ({ at }: Change): boolean => now - at <= 2 * RECENT_SECONDS * 1000;
  if (changes.length === 0 && (!recent[0] || isKept(recent[0]))) return recent;
  const byId = new Map([...recent, ...changes].map((change) => [change.id, change]));
  return [...byId.values()]
    .filter(isKept)
    .sort((a, b) => a.at - b.at)
    .slice(-MOST_KEPT);
}
