import { consumersNeeded, secondsToClear } from "@/lib/capacity/scaling";
import { samplingError } from "@/lib/signals/failure-share";
import { flowBetween } from "@/lib/signals/flow";
import { depthOf, indexBefore } from "@/lib/signals/window";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { arrivalsIn } from "@/lib/engine/baselines/queue/learn";

/** Where a queue is heading if its rates stay as they are. */
export interface Outlook {
  inPerSecond: number;
  outPerSecond: number;
  netPerSecond: number;
  /** Null is "never at this rate". */
  secondsToDrain: number | null;
  secondsToDeadline: number | null;
  secondsToLimit: number | null;
  /** How many consumers would clear the backlog, and how soon. */
  remedy: { consumers: number; seconds: number } | null;
}

const RATE_SPAN_SECONDS = 30;
const QUICKEST_CLEARING_SECONDS = 60;
const SLOWEST_CLEARING_SECONDS = 1800;

/** The share of its length or byte limit that is used, whichever is nearer. Only ready messages count towards either. */
export function fullness({ queue: { settings, readyBytes }, sample }: QueueFacts): number | null {
  const byLength = settings.maxLength ? sample.ready / settings.maxLength : null;
  const byBytes = settings.maxLengthBytes && readyBytes !== null ? readyBytes / settings.maxLengthBytes : null;
  return byLength === null ? byBytes : Math.max(byLength, byBytes ?? 0);
}

function secondsToDeadline({ limits: { deadline }, age, sample }: QueueFacts, inPerSecond: number, outPerSecond: number): number | null {
  if (deadline === null || depthOf(sample) === 0) return null;
  const slack = Math.max(0, deadline - age.seconds);
  const isHeld = age.source === "stuck-consumer" || age.source === "redelivery";
  if (slack === 0 || isHeld || outPerSecond === 0) return slack;
  const lastWillWait = depthOf(sample) / outPerSecond;
  if (inPerSecond > outPerSecond) return slack / (1 - outPerSecond / inPerSecond);
  return lastWillWait > deadline ? slack : null;
}

function remedy({ activity: { habits, backlog }, sample }: QueueFacts, arrivalsPerSecond: number): Outlook["remedy"] {
  const { perConsumerPerSecond } = habits;
  if (!perConsumerPerSecond || sample.ready === 0) return null;
  const withinSeconds = Math.min(
    SLOWEST_CLEARING_SECONDS,
    Math.max(QUICKEST_CLEARING_SECONDS, backlog?.seconds ?? 0, 2 / perConsumerPerSecond),
  );
  const consumers = consumersNeeded({ arrivalsPerSecond, backlog: sample.ready, perConsumerPerSecond, withinSeconds });
  return {
    consumers,
    seconds:
      secondsToClear({ arrivalsPerSecond, backlog: sample.ready, capacityPerSecond: consumers * perConsumerPerSecond }) ?? withinSeconds,
  };
}

export function outlookOf(facts: QueueFacts): Outlook | null {
  const { activity, sample } = facts;
  const risingSeconds = Math.min(RATE_SPAN_SECONDS, activity.rise.seconds);
  const { samples } = activity.window;
  const start = Math.min(facts.flowStart, indexBefore(samples, risingSeconds));
  const from = samples[start];
  if (!from || from === sample) return null;
  const flow = flowBetween(from, sample);
  const inPerSecond = Math.max(arrivalsIn(flow, activity.habits), facts.depthOnly ? flow.arrived : 0) / flow.seconds;
  const netPerSecond = flow.gained / flow.seconds;
  const surely = (failure: "rejected" | "dropped"): number =>
    flow[failure] > 0 && flow[failure] > samplingError(samples, start, failure) ? flow[failure] : 0;
  const outPerSecond = (facts.depthOnly ? flow.departed : flow.done + surely("rejected") + surely("dropped")) / flow.seconds;
  const full = fullness(facts);
  return {
    inPerSecond,
    outPerSecond,
    netPerSecond,
    secondsToDrain: sample.ready === 0 ? 0 : netPerSecond < 0 ? sample.ready / -netPerSecond : null,
    secondsToDeadline: secondsToDeadline(facts, inPerSecond, outPerSecond),
    secondsToLimit: full && netPerSecond > 0 ? (Math.max(0, 1 - full) * (sample.ready / full)) / netPerSecond : null,
    remedy: remedy(facts, inPerSecond),
  };
}
