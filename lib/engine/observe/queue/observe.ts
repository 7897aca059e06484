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
import type { QueueStates, QueueState } from "./state";
import { situationOf } from "@/lib/engine/incidents/status";

/** What one poll did to a cluster's queues. */
export interface Round {
  /** Those that need judging. */
  active: Turn[];
  /** Those whose view is out of date, whether or not they need judging. One may be there twice, or be gone. */
  restyled: QueueState[];
  gone: QueueState[];
  /** Dead-letter routes may have changed. */
  rerouted: boolean;
}

interface Turn {
  memory: QueueState;
  /** Both stay null where the broker gave no counts. */
  move: Move | null;
  facts: QueueFacts | null;
}

export function lookAt(memory: QueueState, at: number, queueStates: QueueStates, context: Context): Look {
  return {
    at,
    broken: (memory.activity?.window.samples.at(-1)?.at ?? at) <= queueStates.brokenAt,
    takesDeadLetters: routesOf(context, memory).deadLettersFrom.length > 0,
    consumers: consumersOf(context.clients, memory),
    clients: context.clients,
    situation: situationOf(context.alertState, memory.key),
  };
}

/** Empty, unchanged for as long as a window lasts, and with nothing that could breach: such a queue costs next to nothing. */
function isIdle(memory: QueueState, context: Context): boolean {
  const { queue, activity, changedAt, listedAt } = memory;
  const empty = queue.type === "stream" ? !queue.consumers : queue.ready === 0 && queue.unacked === 0;
  const settled = !activity || listedAt - changedAt > WINDOW_SECONDS * 1000;
  return empty && settled && !context.alertState.active[memory.key] && !tuningOf(context, memory).watchesIdle;
}

/** Gives an idle queue a sample from when it was last listed, so that what has changed since is a flow like any other. */
function wake(memory: QueueState, queueStates: QueueStates, context: Context): void {
  const sampledAt = memory.activity?.window.samples.at(-1)?.at;
  if (sampledAt === memory.listedAt) return;
  const move = follow(memory, lookAt(memory, memory.listedAt, queueStates, context));
  if (move && !move.flow) learnIdleness(move.activity, (memory.listedAt - (sampledAt ?? memory.changedAt)) / 1000);
}

function memoryOf(row: Queue, at: number, queueStates: QueueStates, round: Round): QueueState {
  const key = queueKey(row);
  const known = queueStates.queues[key];
  if (known) return known;
  const predatesThump = queueStates.connectedAt === null;
  const memory = (queueStates.queues[key] = {
    key,
    queue: row,
    predatesThump,
    listedAt: at - 1,
    changedAt: at,
    absences: 0,
    activity: null,
  });
  queueStates.queueCount++;
  round.rerouted ||= !row.settings.exclusive;
  round.restyled.push(memory);
  return memory;
}

function takeRow(memory: QueueState, row: Queue, at: number, queueStates: QueueStates, context: Context, round: Round): void {
  const before = memory.queue;
  if (memory.absences > 0 || !sameMakeUp(before, row)) {
    round.restyled.push(memory);
    round.rerouted ||= !sameRouting(before, row);
    if (before.type !== row.type) context.tunings.delete(memory);
  }
  const idle = isIdle(memory, context);
  const changed = !sameCounts(before, row);
  if (idle && changed) wake(memory, queueStates, context);
  if (changed) memory.changedAt = at;
  if (changed || !idle) round.active.push({ memory, move: null, facts: null });
  memory.queue = row;
  memory.listedAt = at;
  memory.absences = 0;
}

function takeListing({ rows, complete }: QueueListing, at: number, queueStates: QueueStates, context: Context, round: Round): void {
  rows.forEach((row, index) => {
    const inPlace = context.order[index];
    const same = inPlace?.absences === 0 && inPlace.queue.name === row.name && inPlace.queue.vhost === row.vhost;
    const memory = same ? inPlace : memoryOf(row, at, queueStates, round);
    if (complete) context.order[index] = memory;
    if (memory.listedAt !== at) takeRow(memory, row, at, queueStates, context, round);
  });
}

function lookAtActive({ active }: Round, at: number, queueStates: QueueStates, context: Context): void {
  for (const turn of active) turn.move = follow(turn.memory, lookAt(turn.memory, at, queueStates, context));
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

/** Takes a poll into the queueStates. While the cluster is `unsettled`, no queue is looked at. */
export function takeRound(queueStates: QueueStates, snapshot: Snapshot, unsettled: boolean, context: Context, now: number): Round {
  const blindBecause = snapshot.queues.status === "failed" ? snapshot.queues.problem.message : unsettled ? UNSETTLED : null;
  const rerouted = noteParts(queueStates, snapshot) || !context.routes;
  const allStale = context.fresh || (blindBecause === null) !== (queueStates.blindBecause === null);
  const round: Round = { active: [], restyled: allStale ? Object.values(queueStates.queues) : [], gone: [], rerouted };
  context.clients = clientsOf(queueStates, context.clients);
  context.fresh = false;
  queueStates.blindBecause = blindBecause;
  if (blindBecause !== null) queueStates.brokenAt = now;

  const queues = snapshot.queues.status === "seen" && blindBecause === null ? snapshot.queues : null;
  if (queues) {
    if (queueStates.source !== null && queueStates.source !== queues.source) queueStates.brokenAt = queues.at - 1;
    queueStates.source = queues.source;
    takeListing(queues.value, queues.at, queueStates, context, round);
    round.gone = forgetAbsent(queueStates, queues.value, snapshot, queues.at);
    queueStates.firstListedAt ??= now;
    if (queues.value.complete || now - queueStates.firstListedAt > WINDOW_SECONDS * 1000) queueStates.connectedAt ??= now;
  }
  if (round.rerouted || round.gone.some((memory) => context.routes?.has(memory))) {
    for (const memory of reroute(context, queueStates)) round.restyled.push(memory);
  }
  if (queues) lookAtActive(round, queues.at, queueStates, context);
  return round;
}
