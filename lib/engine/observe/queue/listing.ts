import type { Part, Queue, QueueListing, QueueSettings, Snapshot } from "@/lib/rabbitmq/snapshot";
import { sameCounters } from "@/lib/signals/window";
import type { Estate, QueueMemory } from "./state";

function latest<Value>(part: Part<Value>, before: Value | null): Value | null {
  if (part.status === "not-asked") return before;
  return part.status === "seen" ? part.value : null;
}

/** Keeps the parts that the queues are judged with. Gives whether there is a new topology. */
export function noteParts(estate: Estate, snapshot: Snapshot): boolean {
  estate.consumers = latest(snapshot.consumers, estate.consumers);
  estate.channels = latest(snapshot.channels, estate.channels);
  if (snapshot.channels.status === "seen") estate.channelsAt = snapshot.channels.at;
  // Protocols and bindings hardly change, so the last known ones beat none.
  estate.connections = latest(snapshot.connections, estate.connections) ?? estate.connections;
  const before = estate.topology;
  estate.topology = latest(snapshot.topology, before) ?? before;
  return estate.topology !== before;
}

export function sameRouting(a: Queue, b: Queue): boolean {
  return (
    a.settings.deadLetterExchange === b.settings.deadLetterExchange && a.settings.deadLetterRoutingKey === b.settings.deadLetterRoutingKey
  );
}

function sameSettings(a: QueueSettings, b: QueueSettings): boolean {
  if (a !== b) for (const name in a) if (a[name as keyof QueueSettings] !== b[name as keyof QueueSettings]) return false;
  return true;
}

export function sameCounts(a: Queue, b: Queue): boolean {
  return a === b || (a.ready === b.ready && a.unacked === b.unacked && a.consumers === b.consumers && sameCounters(a.counters, b.counters));
}

export function sameMakeUp(a: Queue, b: Queue): boolean {
  return (
    a === b ||
    (a.state === b.state &&
      a.type === b.type &&
      a.node === b.node &&
      a.online?.length === b.online?.length &&
      sameSettings(a.settings, b.settings))
  );
}

const LISTINGS_TO_BE_GONE = 2;

/** Forgets the queues that two complete listings in a row have lacked, and gives them. */
export function forgetAbsent(estate: Estate, { complete, rows }: QueueListing, { blindSpots }: Snapshot, at: number): QueueMemory[] {
  if (!complete || rows.length === estate.queueCount) return [];
  // A vhost that Thump has lost sight of lists as empty.
  const visible = blindSpots.some(({ hidesQueues }) => hidesQueues) ? new Set(rows.map(({ vhost }) => vhost)) : null;
  const gone = Object.values(estate.queues).filter(
    (memory) => memory.listedAt !== at && (visible?.has(memory.queue.vhost) ?? true) && ++memory.absences >= LISTINGS_TO_BE_GONE,
  );
  for (const { key } of gone) delete estate.queues[key];
  estate.queueCount -= gone.length;
  return gone;
}
