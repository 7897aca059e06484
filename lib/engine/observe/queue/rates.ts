import { type Flow, flowBetween } from "@/lib/signals/flow";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type Sample, indexBefore } from "@/lib/signals/window";
import { fullness } from "./limits";
import type { Observation } from "./observation";

/** A queue's present rates, and where they take it if they stay as they are. */
export interface Rates {
  /** What they are worked out from. */
  flow: Flow;
  inPerSecond: number;
  outPerSecond: number;
  /** False where that rate is only the least that depth shows. */
  knowsArrivals: boolean;
  knowsDepartures: boolean;
  netPerSecond: number;
  /** Null is "never at this rate". */
  secondsToDrain: number | null;
  secondsToLimit: number | null;
}

/** The rates since the last message was finished, for consumers that have stopped. */
export function ratesSinceStop(observation: Observation): Rates | null {
  const { activity, sample, flowStart } = observation;
  const { samples } = activity.window;
  const stopped = samples.findIndex(({ acked, autoAcked }) => acked === sample.acked && autoAcked === sample.autoAcked);
  const from = samples[Math.max(flowStart, Math.min(stopped, indexBefore(samples, STATISTICS_LAG_SECONDS)))] as Sample;
  return ratesOf(observation, from === sample ? null : flowBetween(from, sample));
}

/** Null with only one sample. */
export function ratesOf(observation: Observation, flow: Flow | null = observation.flow): Rates | null {
  if (!flow) return null;
  const { queue, sample, depthOnly, routes, activity } = observation;
  // Dead letters that expire or overflow as fast as they come pass through without a trace in depth or counters.
  const passesUnseen = routes.deadLettersFrom.length > 0 && activity.accounts.limit?.secondsAgo === 0 && sample.ready > 0;
  const netPerSecond = (flow.gained + flow.purged) / flow.seconds;
  // Depth wavers by chance, and at its limit it wavers however far behind the consumers are.
  const isShedding = flow.refused > 0 || (flow.dropped > 0 && flow.departed - flow.dropped <= flow.arrived);
  const isShrinking = -netPerSecond * flow.seconds > Math.sqrt(flow.arrived) && !isShedding && (depthOnly || flow.departed > 0);
  const full = fullness(queue);
  return {
    flow,
    inPerSecond: flow.arrived / flow.seconds,
    outPerSecond: flow.departed / flow.seconds,
    knowsArrivals: !passesUnseen && (!depthOnly || queue.counters.publish !== null),
    knowsDepartures: !passesUnseen && !depthOnly,
    netPerSecond,
    secondsToDrain: sample.ready === 0 ? 0 : isShrinking ? sample.ready / -netPerSecond : null,
    secondsToLimit: full && netPerSecond > 0 ? (Math.max(0, 1 - full) * (sample.ready / full)) / netPerSecond : null,
  };
}
