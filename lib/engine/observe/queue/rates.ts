import { samplingError } from "@/lib/signals/failure-share";
import { type Flow, flowBetween } from "@/lib/signals/flow";
import { indexBefore } from "@/lib/signals/window";
import type { Observation } from "./observation";
import type { Activity } from "./state";

/** A queue's present rates, and where they take it if they stay as they are. */
export interface Rates {
  inPerSecond: number;
  outPerSecond: number;
  netPerSecond: number;
  /** Null is "never at this rate". */
  secondsToDrain: number | null;
  secondsToLimit: number | null;
}

const RATE_SPAN_SECONDS = 30;

/** The publish counter where it covers every arrival, since it is exact. */
export const arrivalsIn = (flow: Flow, { hasUncountedArrivals }: Activity): number =>
  hasUncountedArrivals ? flow.arrived : flow.published;

/** The share of its length or byte limit that is used, whichever is nearer. Only ready messages count towards either. */
export function fullness({ queue: { settings, readyBytes }, sample }: Observation): number | null {
  const byLength = settings.maxLength ? sample.ready / settings.maxLength : null;
  const byBytes = settings.maxLengthBytes && readyBytes !== null ? readyBytes / settings.maxLengthBytes : null;
  return byLength === null ? byBytes : Math.max(byLength, byBytes ?? 0);
}

/** Null with only one sample. */
export function ratesOf(observation: Observation): Rates | null {
  const { activity, sample, depthOnly } = observation;
  const { samples } = activity.window;
  const start = Math.min(observation.flowStart, indexBefore(samples, Math.min(RATE_SPAN_SECONDS, activity.rise.seconds)));
  const from = samples[start];
  if (!from || from === sample) return null;
  const flow = flowBetween(from, sample);
  const netPerSecond = flow.gained / flow.seconds;
  const surely = (failure: "rejected" | "dropped"): number =>
    flow[failure] > 0 && flow[failure] > samplingError(samples, start, failure) ? flow[failure] : 0;
  const full = fullness(observation);
  return {
    inPerSecond: Math.max(arrivalsIn(flow, activity), depthOnly ? flow.arrived : 0) / flow.seconds,
    outPerSecond: (depthOnly ? flow.departed : flow.done + surely("rejected") + surely("dropped")) / flow.seconds,
    netPerSecond,
    secondsToDrain: sample.ready === 0 ? 0 : netPerSecond < 0 ? sample.ready / -netPerSecond : null,
    secondsToLimit: full && netPerSecond > 0 ? (Math.max(0, 1 - full) * (sample.ready / full)) / netPerSecond : null,
  };
}
