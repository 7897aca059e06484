import { type Flow, flowBetween } from "./flow";
import type { Sample } from "./window";

/** The ways in which a message can fail, each a count in a `Flow`. */
export const FAILURES = ["rejected", "dropped", "errored", "requeued", "refused", "lost"] as const;
export type Failure = (typeof FAILURES)[number];

/** What a failure is a share of. */
export function trafficFor(failure: Failure, flow: Flow): number {
  if (failure === "refused") return Math.max(flow.published, flow.refused);
  if (failure === "dropped" || failure === "lost") return Math.max(flow.departed, flow[failure]);
  return failure === "requeued" ? flow.taken + flow.requeued : Math.max(flow.taken, flow.done, flow[failure]);
}

export interface FailureShare {
  failure: Failure;
  perSecond: number;
  share: number;
  /** The share that is normal here, and the one past which it is not. */
  baseline: number;
  threshold: number;
  /** Past the threshold, by more than chance, and spread over time. */
  raised: boolean;
  /** Still well above the baseline: the lower bar for an alert that is already firing. */
  lingers: boolean;
}

const TIMES_BASELINE = 3;
const STANDARD_DEVIATIONS = 4;
const FEWEST_FAILURES = 5;

/** The count that chance would hardly ever reach, where `expected` are, each with this `likelihood`. */
export const beyondChance = (expected: number, likelihood = 0): number =>
  FEWEST_FAILURES + expected + STANDARD_DEVIATIONS * Math.sqrt(expected * (1 - likelihood));

export const thresholdOver = (baseline: number, floor: number): number =>
  Math.max(floor, Math.min(baseline * TIMES_BASELINE, (1 + baseline) / 2));

/** Over the samples from `start` on, whose flow is `flow`. */
export function failureShare(
  samples: readonly Sample[],
  start: number,
  flow: Flow,
  failure: Failure,
  baseline: number,
  threshold: number,
): FailureShare {
  const failed = flow[failure];
  const traffic = trafficFor(failure, flow);
  const share = failed > 0 ? failed / traffic : 0;
  const halfway = share > (baseline + threshold) / 2;
  const enough = halfway || share >= threshold ? beyondChance(traffic * baseline, baseline) : Infinity;
  const spread = () => isSpread(samples, start, samples.length - 1, failure, failed);
  const raised = share >= threshold && failed >= enough && spread();
  // A busy broker can count publishes a round ahead of deliveries, which looks like one step of drops.
  const lingers = raised || (halfway && failed >= enough / 2 && (failure !== "dropped" || spread()));
  return { failure, perSecond: failed / flow.seconds, share, baseline, threshold, raised, lingers };
}

const MOST_IN_ONE_STEP = 0.8;

/** A purge, a consumer handing back its prefetch and a poll in which depth trails the counters are each one step, and no rate. */
export function isSpread(samples: readonly Sample[], start: number, end: number, what: keyof Flow, total: number): boolean {
  for (let index = start + 1; index <= end; index++) {
    const from = samples[index - 1];
    const to = samples[index];
    if (from && to && flowBetween(from, to)[what] > total * MOST_IN_ONE_STEP) return false;
  }
  return true;
}
