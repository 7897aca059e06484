/** Takes one poll into the queue states. */
import type { Queue, QueueListing, Snapshot } from "@/lib/rabbitmq/snapshot";
import { flowBetween } from "@/lib/signals/flow";
import { queueKey } from "@/lib/signals/queue-key";
import { WINDOW_SECONDS } from "@/lib/signals/window";
import { clientsOf, consumersOf } from "./clients";
import { expireUnclaimed, settleDeadLetters } from "./dead-letters";
import { trackDeletions, trackExpiry } from "./expiry";
import { forgetAbsent, keepParts, sameCounts, sameDefinition, sameRouting } from "./listing";
import { type Lookups, routesOf, updateRoutes } from "./lookups";
import { type Observation, observationOf } from "./observation";
import { noteHeld } from "./restarts";
import { type Sampled, sampleQueue } from "./sampling";
import type { QueueState, QueueStates } from "./state";
import { staleSecondsOf } from "./statistics";

export interface QueueChanges {
  /** Those that need judging. */
  active: ActiveQueue[];
  /** Those whose view is out of date, whether or not they need judging. One may be there twice, or be gone. */
  outdated: QueueState[];
  gone: QueueState[];
  /** Those whose settings may have changed. */
  edited: { before: Queue; after: Queue }[];
}

interface ActiveQueue {
  state: QueueState;
  idleSeconds: number;
  /** Null where the broker gave no counts. */
  observation: Observation | null;
}

export interface ObserveOptions {
  lookups: Lookups;
  /** Whether to sample a queue even while it is empty and unchanged. */
  isWatched(state: QueueState): boolean;
  /** The cluster's totals cannot be trusted, so no queue is sampled. */
  unsettled: boolean;
  /** A node has stopped giving its uptime, as it does just after a start. */
  mayHaveRestarted: boolean;
  now: number;
}

/** The work in progress on one poll. */
interface Pass extends QueueChanges {
  states: QueueStates;
  options: ObserveOptions;
  routesChanged: boolean;
}

/** Empty and unchanged for as long as a window lasts. Such a queue is not sampled, and costs next to nothing. */
function isIdle({ queue, activity, changedAt, listedAt }: QueueState): boolean {
  const empty = queue.type === "stream" ? !queue.consumers : queue.ready === 0 && queue.unacked === 0 && !queue.delayed;
  return empty && (!activity || listedAt - changedAt > WINDOW_SECONDS * 1000);
}

/** Samples an idle queue as it was when last listed, so that what has changed since is a flow like any other. Gives how long it was idle. */
function endIdleness(state: QueueState, { states, options }: Pass): number {
  const sampledAt = state.activity?.window.samples.at(-1)?.at;
  const sampled = sampledAt === state.listedAt ? null : sampleQueue(state, state.listedAt, states.brokenAt, states, options.lookups);
  if (!sampled) return 0;
  const seconds = (state.listedAt - (sampledAt ?? state.changedAt)) / 1000;
  if (sampled.step) return seconds;
  const { activity } = sampled;
  activity.silentSeconds += seconds;
  if (!activity.presence.absence) for (const timer of ["presentSeconds", "keptUpSeconds"] as const) activity.presence[timer] += seconds;
  return seconds;
}

function stateOf(row: Queue, at: number, pass: Pass): QueueState {
  const { states } = pass;
  const key = queueKey(row);
  const known = states.queues[key];
  if (known) return known;
  const predatesThump = states.connectedAt === null;
  const state = (states.queues[key] = { key, queue: row, predatesThump, listedAt: at - 1, changedAt: at, absences: 0, activity: null });
  states.queueCount++;
  pass.routesChanged ||= !row.settings.exclusive;
  pass.outdated.push(state);
  return state;
}

function takeRow(state: QueueState, row: Queue, at: number, pass: Pass): void {
  const before = state.queue;
  if (state.absences > 0 || !sameDefinition(before, row)) {
    pass.outdated.push(state);
    pass.edited.push({ before, after: row });
    pass.routesChanged ||= !sameRouting(before, row);
  }
  const idle = isIdle(state) && !pass.options.isWatched(state);
  const changed = !sameCounts(before, row);
  if (changed || !idle) pass.active.push({ state, idleSeconds: idle ? endIdleness(state, pass) : 0, observation: null });
  if (changed) state.changedAt = at;
  state.queue = row;
  state.listedAt = at;
  state.absences = 0;
}

function takeListing({ rows, complete }: QueueListing, at: number, pass: Pass): void {
  const { order } = pass.options.lookups;
  rows.forEach((row, index) => {
    const inPlace = order[index];
    const same = inPlace?.absences === 0 && inPlace.queue.name === row.name && inPlace.queue.vhost === row.vhost;
    const state = same ? inPlace : stateOf(row, at, pass);
    if (complete) order[index] = state;
    if (state.listedAt !== at) takeRow(state, row, at, pass);
  });
}

function observeActive({ active, states, options: { lookups } }: Pass, at: number): void {
  const routes = (state: QueueState) => routesOf(lookups, state);
  const samples = new Array<Sampled | null>(active.length);
  // Dead-letter queues go first, since what they have gained bears on their sources' accounts.
  for (const takesDeadLetters of [true, false])
    active.forEach(({ state }, index) => {
      if (routes(state).deadLettersFrom.length > 0 === takesDeadLetters)
        samples[index] = sampleQueue(state, at, states.brokenAt, states, lookups);
    });
  const staleSeconds = staleSecondsOf(states.statisticsInterval);
  for (const { state } of active) settleDeadLetters(state, routes, staleSeconds);
  for (const { state } of active) expireUnclaimed(state, routes(state), staleSeconds);
  // What is published to an error queue is its source's failures.
  active.forEach(({ state }, index) => {
    const ofSource = routesOf(lookups, state).errorSource?.activity?.window.samples.at(-1);
    if (ofSource) ofSource.errored += samples[index]?.step?.flow.published ?? 0;
  });
  active.forEach((queue, index) => {
    const sampled = samples[index];
    if (!sampled) return;
    const { step, sample, activity } = sampled;
    // Dead letters and errors were booked after the step's flow was first worked out.
    if (step) step.flow = flowBetween(activity.window.samples.at(-2) ?? sample, sample);
    queue.observation = observationOf(queue.state, sampled, queue.idleSeconds, states, lookups);
    if (queue.state.queue.settings.expiresSeconds !== null || queue.state.key in states.expiring) trackExpiry(states, queue.observation);
  });
}

const UNSETTLED = "the cluster's totals cannot be trusted while a node hangs, leaves or returns";

export function observeQueues(states: QueueStates, snapshot: Snapshot, options: ObserveOptions): QueueChanges {
  const { lookups, unsettled, now } = options;
  const blindBecause = snapshot.queues.status === "failed" ? snapshot.queues.problem.message : unsettled ? UNSETTLED : null;
  const isFirstPoll = !lookups.routes;
  const routesChanged = keepParts(states, snapshot) || isFirstPoll;
  const allOutdated = isFirstPoll || (blindBecause === null) !== (states.blindBecause === null);
  const pass: Pass = {
    active: [],
    outdated: allOutdated ? Object.values(states.queues) : [],
    gone: [],
    edited: [],
    states,
    options,
    routesChanged,
  };
  lookups.clients = clientsOf(states, lookups.clients);
  if (states.blindBecause === null && (blindBecause !== null || options.mayHaveRestarted)) noteHeld(states, lookups, now);
  states.blindBecause = blindBecause;
  if (blindBecause !== null) states.brokenAt = now;

  const queues = snapshot.queues.status === "seen" && blindBecause === null ? snapshot.queues : null;
  if (queues) {
    if (states.source !== null && states.source !== queues.source) states.brokenAt = queues.at - 1;
    states.source = queues.source;
    takeListing(queues.value, queues.at, pass);
    pass.gone = forgetAbsent(states, queues.value, snapshot, queues.at);
    trackDeletions(states, pass.gone, now);
    states.firstListedAt ??= now;
    if (queues.value.complete || now - states.firstListedAt > WINDOW_SECONDS * 1000) states.connectedAt ??= now;
  }
  if (pass.routesChanged || pass.gone.some(({ key }) => lookups.routes?.has(key)))
    for (const state of updateRoutes(lookups, states)) pass.outdated.push(state);
  if (queues) observeActive(pass, queues.at);
  return pass;
}

/** What a queue that this poll did not sample would show if it had. It works on a copy, so showing a queue changes nothing. */
export function observeAtRest(state: QueueState, states: QueueStates, lookups: Lookups, now: number): Observation | null {
  if (states.blindBecause !== null) return null;
  const copy = { ...state, activity: state.activity && structuredClone(state.activity) };
  const sample = copy.activity?.window.samples.at(-1);
  // A queue that was moving when last listed has not stood still since. It shows its last rates, or none after a break.
  const wasMoving = copy.activity && sample && state.changedAt === state.listedAt;
  if (wasMoving && copy.activity && sample.at > states.brokenAt)
    return observationOf(
      copy,
      { activity: copy.activity, sample, consumers: consumersOf(lookups.clients, copy), step: null },
      0,
      states,
      lookups,
    );
  if (!wasMoving) sampleQueue(copy, now - 1000, states.brokenAt, states, lookups);
  const sampled = sampleQueue(copy, now, wasMoving ? now : 0, states, lookups);
  return sampled && observationOf(copy, sampled, 0, states, lookups);
}
