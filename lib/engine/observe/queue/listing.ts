import type { Part, Queue, QueueListing, QueueSettings, Snapshot } from "@/lib/rabbitmq/snapshot";
import { sameCounters } from "@/lib/signals/window";
import type { QueueStates, QueueState } from "./state";
import { trackStatisticsInterval } from "./statistics";

function latest<Value>(part: Part<Value>, before: Value | null): Value | null {
  if (part.status === "not-asked") return before;
  return part.status === "seen" ? part.value : null;
}

/** Keeps the parts that the queues are judged with. Gives whether there is a new topology. */
export function keepParts(states: QueueStates, snapshot: Snapshot): boolean {
  states.consumers = latest(snapshot.consumers, states.consumers);
  states.channels = latest(snapshot.channels, states.channels);
  if (snapshot.channels.status === "seen") states.channelsAt = snapshot.channels.at;
  // Protocols and bindings hardly change, so the last known ones beat none.
  states.connections = latest(snapshot.connections, states.connections) ?? states.connections;
  if (snapshot.overview.status === "seen") states.brokerVersion = snapshot.overview.value.version;
  trackStatisticsInterval(states.statisticsInterval, snapshot.nodes);
  const before = states.topology;
  states.topology = latest(snapshot.topology, before) ?? before;
  return states.topology !== before;
}

export function sameRouting(a: Queue, b: Queue): boolean {
  return (
    a.settings.deadLetterExchange === b.settings.deadLetterExchange && a.settings.deadLetterRoutingKey === b.settings.deadLetterRoutingKey
  );
}

function sameSettings(a: QueueSettings, b: QueueSettings): boolean {
  if (a !== b) for (const name in a) if (a[name as keyof QueueSettings] !== b[name as keyof QueueSettings]) return false;
  return a.policy === b.policy;
}

export function sameCounts(a: Queue, b: Queue): boolean {
  return (
    a === b ||
    (a.ready === b.ready &&
      a.unacked === b.unacked &&
      a.delayed === b.delayed &&
      a.consumers === b.consumers &&
      sameCounters(a.counters, b.counters))
  );
}

export function sameDefinition(a: Queue, b: Queue): boolean {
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
export function forgetAbsent(states: QueueStates, { complete, rows }: QueueListing, { blindSpots }: Snapshot, at: number): QueueState[] {
  if (!complete || rows.length === states.queueCount) return [];
  // A vhost that Thump has can no longer see lists as empty.
  const visible = blindSpots.some(({ hidesQueues }) => hidesQueues) ? new Set(rows.map(({ vhost }) => vhost)) : null;
  const gone = Object.values(states.queues).filter(
    (state) => state.listedAt !== at && (visible?.has(state.queue.vhost) ?? true) && ++state.absences >= LISTINGS_TO_BE_GONE,
  );
  for (const { key } of gone) delete states.queues[key];
  states.queueCount -= gone.length;
  return gone;
}
