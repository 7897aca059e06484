/** Adds a queue's latest row to its window, and moves on everything that is tracked from poll to poll. */
import type { Consumer } from "@/lib/rabbitmq/snapshot";
import type { Absence } from "@/lib/signals/consumer-presence";
import { type Flow, flowBetween } from "@/lib/signals/flow";
import { followRise, riseFrom } from "@/lib/signals/growth";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type Sample, append, depthOf } from "@/lib/signals/window";
import { account } from "./accounting";
import { trackAttempts } from "./attempts";
import { consumersOf } from "./clients";
import type { Lookups } from "./lookups";
import { trackConsumers } from "./presence";
import { isOnlyPolled } from "./role";
import { type EndedStalls, trackStalls } from "./stalls";
import { type Activity, type QueueState, type QueueStates, newActivity } from "./state";
import { staleSecondsOf } from "./statistics";
import { type StreamReaders, lagOfReader, trackStreamReaders } from "./stream-readers";

export interface Sampled {
  activity: Activity;
  sample: Sample;
  consumers: readonly Consumer[] | null;
  /** What happened since the previous sample. Null on the first one after a break. */
  step: Step | null;
}

export interface Step {
  flow: Flow;
  endedAbsence: Absence | null;
  endedStalls: EndedStalls;
}

/** A stream keeps what was read, so its backlog is its consumers' lag. Null where the broker has stopped giving that. */
function lagOf({ activity }: QueueState, consumers: readonly Consumer[] | null, readers: StreamReaders | null): number | null {
  const wasBehind = Boolean(activity?.window.samples.at(-1)?.ready);
  if (!consumers || (wasBehind && consumers.some(({ channel }) => channel === null) && consumers.every(({ lag }) => lag === null)))
    return null;
  return consumers.reduce((most, consumer) => Math.max(most, lagOfReader(consumer, readers) ?? 0), 0);
}

/** Null where the broker gave no counts. No flow is worked out across `brokenAt`. */
export function sampleQueue(state: QueueState, at: number, brokenAt: number, states: QueueStates, lookups: Lookups): Sampled | null {
  const { queue } = state;
  const consumers = consumersOf(lookups.clients, state);
  const readers =
    queue.type === "stream" && consumers
      ? trackStreamReaders(state.activity?.streamReaders ?? null, queue, consumers, lookups.clients, at)
      : null;
  const [ready, unacked] = queue.type === "stream" ? [lagOf(state, consumers, readers), 0] : [queue.ready, queue.unacked];
  if (ready === null || unacked === null) return null;
  const activity = (state.activity ??= newActivity(ready, unacked, queue.consumers !== 0, state.predatesThump ? at : null));
  const { window } = activity;

  activity.streamReaders = readers;
  const sample = append(
    window,
    at,
    { ready, unacked, delayed: queue.delayed ?? 0 },
    queue.counters,
    (window.samples.at(-1)?.at ?? at) <= brokenAt,
  );
  const previous = window.samples[window.samples.length - 2];

  if (queue.consumers && !isOnlyPolled(queue)) activity.hadConsumers = true;
  if (consumers?.[0]) activity.lastConsumer = consumers[0];
  if (consumers) activity.hasUncountedConsumer = consumers.some(({ channel }) => channel === null);
  if (queue.readyBytes && queue.ready) activity.messageBytes = queue.readyBytes / queue.ready;
  const staleSeconds = staleSecondsOf(states.statisticsInterval);
  const isAtRest = (state.listedAt - state.changedAt) / 1000 >= staleSeconds - STATISTICS_LAG_SECONDS;
  account(state, activity, lookups, { staleSeconds, isAtRest });

  let step: Step | null = null;
  if (previous) {
    const flow = flowBetween(previous, sample);
    activity.readySeconds = ready > 0 && previous.ready > 0 ? activity.readySeconds + flow.seconds : 0;
    activity.standingSeconds = previous.ready > 0 && ready >= previous.ready ? activity.standingSeconds + flow.seconds : 0;
    activity.rise = followRise(activity.rise, previous, sample, flow.arrived + flow.departed);
    const endedAbsence = trackConsumers(queue, activity, sample, flow);
    activity.silentSeconds = flow.arrived > 0 ? 0 : activity.silentSeconds + flow.seconds;
    step = { flow, endedAbsence, endedStalls: trackStalls(activity, sample, flow.seconds, consumers, lookups.clients) };
    trackAttempts(state, { activity, sample, seconds: flow.seconds, consumers, brokerVersion: states.brokerVersion }, lookups);
  } else activity.rise = riseFrom(depthOf(sample));
  if (depthOf(sample) === 0) activity.inherited = null;
  return { activity, sample, consumers, step };
}
