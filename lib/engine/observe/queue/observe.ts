import type { Queue, QueueListing, Snapshot } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { clientsOf, consumersOf } from "./clients";
import { type Context, reroute, routesOf, tuningOf } from "./lookups";
import { type QueueFacts, factsOf } from "@/lib/engine/baselines/queue/facts";
import { type Look, type Move, follow } from "./sampling";
import { learnIdleness } from "@/lib/engine/baselines/queue/learn";
import { learnFrom } from "@/lib/engine/baselines/queue/update";
import { forgetAbsent, noteParts, sameCounts, sameMakeUp, sameRouting } from "./listing";
import type { Estate, QueueMemory } from "./state";
import { situationOf } from "@/lib/engine/incidents/status";

/** What one poll did to a cluster's queues. */
export interface Round {
  /** Those that need judging. */
  active: Turn[];
  /** Those whose view is out of date, whether or not they need judging. One may be there twice, or be gone. */
  restyled: QueueMemory[];
  gone: QueueMemory[];
  /** Dead-letter routes may have changed. */
  rerouted: boolean;
}

interface Turn {
  memory: QueueMemory;
  /** Both stay null where the broker gave no counts. */
  move: Move | null;
  facts: QueueFacts | null;
}

export function lookAt(memory: QueueMemory, at: number, estate: Estate, context: Context): Look {
  return {
    at,
    broken: (memory.activity?.window.samples.at(-1)?.at ?? at) <= estate.brokenAt,
    takesDeadLetters: routesOf(context, memory).deadLettersFrom.length > 0,
    consumers: consumersOf(context.clients, memory),
    clients: context.clients,
    situation: situationOf(context.ledger, memory.key),
  };
}

/** Empty, unchanged for as long as a window lasts, and with nothing that could breach: such a queue costs next to nothing. */
function isIdle(memory: QueueMemory, context: Context): boolean {
  const { queue, activity, changedAt, listedAt } = memory;
  const empty = queue.type === "stream" ? !queue.consumers : queue.ready === 0 && queue.unacked === 0;
  const settled = !activity || listedAt - changedAt > WINDOW_SECONDS * 1000;
  return empty && settled && !context.ledger.tracks[memory.key] && !tuningOf(context, memory).watchesIdle;
}

/** Gives an idle queue a sample from when it was last listed, so that what has changed since is a flow like any other. */
function wake(memory: QueueMemory, estate: Estate, context: Context): void {
  const sampledAt = memory.activity?.window.samples.at(-1)?.at;
  if (sampledAt === memory.listedAt) return;
  const move = follow(memory, lookAt(memory, memory.listedAt, estate, context));
  if (move && !move.flow) learnIdleness(move.activity, (memory.listedAt - (sampledAt ?? memory.changedAt)) / 1000);
}

function memoryOf(row: Queue, at: number, estate: Estate, round: Round): QueueMemory {
  const key = queueKey(row);
  const known = estate.queues[key];
  if (known) return known;
  const predatesThump = estate.connectedAt === null;
  const memory = (estate.queues[key] = { key, queue: row, predatesThump, listedAt: at - 1, changedAt: at, absences: 0, activity: null });
  estate.queueCount++;
  round.rerouted ||= !row.settings.exclusive;
  round.restyled.push(memory);
  return memory;
}

function takeRow(memory: QueueMemory, row: Queue, at: number, estate: Estate, context: Context, round: Round): void {
  const before = memory.queue;
  if (memory.absences > 0 || !sameMakeUp(before, row)) {
    round.restyled.push(memory);
    round.rerouted ||= !sameRouting(before, row);
    if (before.type !== row.type) context.tunings.delete(memory);
  }
  const idle = isIdle(memory, context);
  const changed = !sameCounts(before, row);
  if (idle && changed) wake(memory, estate, context);
  if (changed) memory.changedAt = at;
  if (changed || !idle) round.active.push({ memory, move: null, facts: null });
  memory.queue = row;
  memory.listedAt = at;
  memory.absences = 0;
}

function takeListing({ rows, complete }: QueueListing, at: number, estate: Estate, context: Context, round: Round): void {
  rows.forEach((row, index) => {
    const inPlace = context.order[index];
    const same = inPlace?.absences === 0 && inPlace.queue.name === row.name && inPlace.queue.vhost === row.vhost;
    const memory = same ? inPlace : memoryOf(row, at, estate, round);
    if (complete) context.order[index] = memory;
    if (memory.listedAt !== at) takeRow(memory, row, at, estate, context, round);
  });
}

function lookAtActive({ active }: Round, at: number, estate: Estate, context: Context): void {
  for (const turn of active) turn.move = follow(turn.memory, lookAt(turn.memory, at, estate, context));
  // What is published to an error queue is its source's failures.
  for (const { memory, move } of active) {
    const sample = routesOf(context, memory).errorSource?.activity?.window.samples.at(-1);
    if (sample) sample.errored += move?.flow?.published ?? 0;
  }
  for (const turn of active) {
    if (!turn.move) continue;
    turn.facts = factsOf(turn.memory, turn.move, routesOf(context, turn.memory), tuningOf(context, turn.memory));
    learnFrom(turn.facts, turn.move);
  }
}

const UNSETTLED = "the cluster's totals cannot be trusted while a node hangs, leaves or returns";

/** Takes a poll into the estate. While the cluster is `unsettled`, no queue is looked at. */
export function takeRound(estate: Estate, snapshot: Snapshot, unsettled: boolean, context: Context, now: number): Round {
  const blindBecause = snapshot.queues.status === "failed" ? snapshot.queues.problem.message : unsettled ? UNSETTLED : null;
  const rerouted = noteParts(estate, snapshot) || !context.routes;
  const allStale = context.fresh || (blindBecause === null) !== (estate.blindBecause === null);
  const round: Round = { active: [], restyled: allStale ? Object.values(estate.queues) : [], gone: [], rerouted };
  context.clients = clientsOf(estate, context.clients);
  context.fresh = false;
  estate.blindBecause = blindBecause;
  if (blindBecause !== null) estate.brokenAt = now;

  const queues = snapshot.queues.status === "seen" && blindBecause === null ? snapshot.queues : null;
  if (queues) {
    if (estate.source !== null && estate.source !== queues.source) estate.brokenAt = queues.at - 1;
    estate.source = queues.source;
    takeListing(queues.value, queues.at, estate, context, round);
    round.gone = forgetAbsent(estate, queues.value, snapshot, queues.at);
    estate.firstListedAt ??= now;
    if (queues.value.complete || now - estate.firstListedAt > WINDOW_SECONDS * 1000) estate.connectedAt ??= now;
  }
  if (round.rerouted || round.gone.some((memory) => context.routes?.has(memory))) {
    for (const memory of reroute(context, estate)) round.restyled.push(memory);
  }
  if (queues) lookAtActive(round, queues.at, estate, context);
  return round;
}
