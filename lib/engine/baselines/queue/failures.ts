/** What share of a queue's messages usually fails in each way, and whether the present share is above that. */
import { ENOUGH_VALUES, type Excuse, RECOVERY, TIMES_USUAL, addOutlier, addValue, clamp, excusesAt, meanOf } from "@/lib/signals/baseline";
import {
  EXCESS_FAILURES,
  type FailureRun,
  type LateProof,
  excessFailures,
  logFailures,
  newFailureLog,
} from "@/lib/signals/failure-evidence";
import { FAILURES, type Failure, type FailureShare, trafficFor } from "@/lib/signals/failure-share";
import { type Flow, flowBetween, lifetimeFlow, recentFlow } from "@/lib/signals/flow";
import { ENOUGH_MESSAGES } from "@/lib/signals/rates";
import { steadilyUnackedSeconds } from "@/lib/signals/readings";
import { DAY_SECONDS, STATISTICS_LAG_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { type Sample, WINDOW_SECONDS, bookedBy, sureSeconds } from "@/lib/signals/window";
import type { QueueFacts } from "./facts";
import { type Outcome, type QueueBaselines, baselineOf, ownBaseline } from "./state";

/** The least share of messages that counts as failing more than usual. */
export const FAILURE_FLOOR = 0.05;
/** Until a queue's usual share is known, only one that is hardly normal anywhere counts. Losses never get that benefit. */
const UNLEARNED_THRESHOLD = 0.2;
/** Whatever was learned, work has all but stopped when this share fails. Only a ring buffer may drop more. */
export const FAILURE_CEILING = 0.9;

const isLoss = (failure: Failure): boolean => failure === "dropped" || failure === "refused" || failure === "lost";

export const ceilingOf = (failure: Failure): number => (isLoss(failure) ? 1 : FAILURE_CEILING);

const thresholdOver = (failure: Failure, usual: number, floor: number): number =>
  clamp(Math.min(usual * TIMES_USUAL, (1 + usual) / 2), floor, ceilingOf(failure));

const shareIn = (flow: Flow, failure: Failure): number => (flow[failure] > 0 ? flow[failure] / trafficFor(failure, flow) : 0);

/** The share that usually fails in this way at this time. Null until there has been enough traffic to tell. */
export function usualFailures(baselines: QueueBaselines, failure: Failure, now: number): { share: number; excuse: Excuse | null } | null {
  const baseline = baselineOf(baselines, failure);
  const share = baseline.weight >= ENOUGH_VALUES ? meanOf(baseline) : null;
  const [excuse] = excusesAt(baseline, baselines.stretch?.at ?? now, false);
  if (excuse && excuse.value > (share ?? 0)) return { share: excuse.value, excuse };
  return share === null ? null : { share, excuse: null };
}

/** The share past which failures are unusual. A few messages that did not fail say little, so the floor is reached only after many. */
export function learnedThreshold(baselines: QueueBaselines, failure: Failure, floor: number, now: number): number {
  const usual = usualFailures(baselines, failure, now);
  if (isLoss(failure)) return thresholdOver(failure, usual?.share ?? 0, floor);
  const doubt = Math.min(UNLEARNED_THRESHOLD, EXCESS_FAILURES / baselineOf(baselines, failure).weight);
  return thresholdOver(failure, usual?.share ?? 0, Math.max(floor, doubt));
}

/** The least share of deliveries that counts as a loop: one slow poison message is a small share of a busy queue. */
export const LOOP_FLOOR = 0.005;

function lowestThreshold(baselines: QueueBaselines, failure: Failure): number {
  const usual = meanOf(baselineOf(baselines, failure));
  return usual === null && !isLoss(failure) ? UNLEARNED_THRESHOLD : thresholdOver(failure, usual ?? 0, LOOP_FLOOR);
}

const isUnusual = ({ baselines }: QueueFacts, flow: Flow, failure: Failure): boolean =>
  flow[failure] - lowestThreshold(baselines, failure) * trafficFor(failure, flow) >= EXCESS_FAILURES;

/** On a quiet queue no one stretch has many failures, and a fault would be learned while the evidence of it still adds up. */
function isAddingUp({ baselines, sample }: QueueFacts, failure: Failure): boolean {
  const log = baselines.failureLogs[failure];
  return log !== undefined && excessFailures(log, learnedThreshold(baselines, failure, FAILURE_FLOOR, sample.at)).excess > 0;
}

export const hasUnusualFailures = (facts: QueueFacts, flow: Flow): boolean => FAILURES.some((failure) => isUnusual(facts, flow, failure));

/** Consumers seem to have let go of more than is booked. Until that is proven, a stretch with no reject may only seem so. */
function awaitsProof({ activity }: QueueFacts, failure: Failure): boolean {
  const seconds = failure === "rejected" ? (activity.accounts.balances?.held.unbookedSeconds ?? 0) : 0;
  return seconds > 0 && seconds < WINDOW_SECONDS;
}

/** While evidence adds up, learning waits until it is known to be no fault. Leaving out only the failures would bias the share. */
function learnShare(facts: QueueFacts, failure: Failure, failed: number, traffic: number): void {
  const { baselines, sample } = facts;
  const before = baselines.unlearned?.[failure];
  const all = { failed: failed + (before?.failed ?? 0), traffic: traffic + (before?.traffic ?? 0) };
  // So many would have alerted by now, unless the rule is off or has a higher threshold.
  const isAccepted = all.failed >= 2 * ENOUGH_VALUES;
  const isOpen = isAddingUp(facts, failure) || (all.failed === 0 && awaitsProof(facts, failure));
  if (!isAccepted && isOpen) return void ((baselines.unlearned ??= {})[failure] = all);
  delete baselines.unlearned?.[failure];
  if (all.traffic > 0) addValue(ownBaseline(baselines, failure), all.failed / all.traffic, all.traffic, sample.at, DAY_SECONDS);
}

export function learnFailures(facts: QueueFacts, { at, alerted, expected }: Outcome, flow: Flow): void {
  const { baselines, sample, depthOnly } = facts;
  for (const failure of depthOnly ? [] : FAILURES) {
    const [value, traffic] = [shareIn(flow, failure), trafficFor(failure, flow)];
    const isExcused = usualFailures(baselines, failure, sample.at)?.excuse?.because === "recurring";
    const isOutlier = (alerted || isExcused) && isUnusual(facts, flow, failure);
    if (isOutlier)
      addOutlier(ownBaseline(baselines, failure), expected ? { at, value, expected, fault: true } : { at, value, fault: true });
    if (alerted || isOutlier) delete baselines.unlearned?.[failure];
    else learnShare(facts, failure, flow[failure], traffic);
  }
}

/** The broker's counters go back to before Thump connected. Where they span some time, they show what share has always failed. */
export function learnLifetime({ queue, activity, baselines, sample, routes, hasUnknownRoutes }: QueueFacts, lately: Flow): void {
  const { counters } = activity.window;
  if (!baselines.awaitsLifetime || !counters || lately.departed + lately.taken === 0) return;
  baselines.awaitsLifetime = false;
  const errored = routes.errorQueues.reduce((sum, { queue }) => sum + (queue.counters.publish ?? 0), 0);
  const lifetime = lifetimeFlow(counters, sample, errored, queue.settings.overflow === "reject-publish");
  if (routes.deadLettersTo.length === 0 && !hasUnknownRoutes) lifetime.lost = lifetime.rejected + lifetime.dropped;
  const weight = Math.max(ENOUGH_VALUES, (lately.departed / lately.seconds) * WINDOW_SECONDS);
  if (lifetime.departed < 2 * weight) return;
  for (const failure of FAILURES) addValue(ownBaseline(baselines, failure), shareIn(lifetime, failure), weight, sample.at, DAY_SECONDS);
}

/** Rejects that no dead letter shows are proven late, when the counters have long been moving. They are booked over that time. */
function proofOf(samples: readonly Sample[], { rejected }: Flow): LateProof {
  const newest = samples[samples.length - 1] as Sample;
  const before = samples.findLast((sample) => bookedBy(newest).rejected - bookedBy(sample).rejected >= rejected) ?? newest;
  return { lastedSeconds: steadilyUnackedSeconds(samples, rejected), proofSeconds: (newest.at - before.at) / 1000 };
}

/** Failures can be booked to earlier polls, so the count runs from a copy of the last sample as it then was. */
export function trackFailures({ activity, baselines, sample, step, depthOnly }: QueueFacts): void {
  const flow = step && baselines.logged && !depthOnly ? flowBetween(baselines.logged, sample) : null;
  baselines.logged = { ...sample };
  if (!flow) return;
  for (const failure of FAILURES) {
    const log = flow[failure] > 0 ? (baselines.failureLogs[failure] ??= newFailureLog()) : baselines.failureLogs[failure];
    const isLate = failure === "rejected" && flow.rejected > 0 && flow.deadLettered === 0;
    if (log)
      logFailures(log, flow[failure], trafficFor(failure, flow), flow.seconds, isLate ? proofOf(activity.window.samples, flow) : undefined);
  }
}

export interface FailureLimit {
  /** The least share that can count as raised. A configured baseline or threshold replaces the learned one. */
  floor: number;
  baseline?: number | null;
  threshold?: number | null;
  firing?: boolean;
  /** The messages are gone for good, so many at one moment count as much as a rate. */
  isHarmful?: boolean;
}

/** The last moments, if far more failed in them than the threshold allows. They may be booked late, and so belong to earlier traffic. */
function batchOf({ activity }: QueueFacts, failure: Failure, threshold: number): Flow | null {
  const lately = recentFlow(activity.window.samples, SUSTAINED_SECONDS);
  if (!lately || lately[failure] < ENOUGH_MESSAGES) return null;
  const traffic = trafficFor(failure, recentFlow(activity.window.samples, WINDOW_SECONDS) ?? lately);
  return lately[failure] - threshold * traffic >= ENOUGH_MESSAGES ? lately : null;
}

/** The failures that have raised the share. Null if it is not raised. Once it is, it stays so until half of the evidence is gone. */
function raisedBy(facts: QueueFacts, failure: Failure, share: number, threshold: number, firing: boolean): FailureRun | null {
  const log = facts.baselines.failureLogs[failure];
  if (!log || (!firing && share < threshold)) return null;
  // What a limit takes is known from the count of publishes, which often misses a round and then catches up.
  const lateSeconds = failure === "dropped" || failure === "refused" ? STATISTICS_LAG_SECONDS : 0;
  // The time since the last proof is no sign of recovery while the next is on its way.
  const run = excessFailures(firing && awaitsProof(facts, failure) ? log.slice(0, -1) : log, threshold, lateSeconds);
  return run.excess >= EXCESS_FAILURES / (firing ? 2 : 1) ? run : null;
}

/** How often messages fail in this way, against what is normal here. Null where that cannot be counted. */
export function failuresOf(facts: QueueFacts, failure: Failure, limit: FailureLimit): FailureShare | null {
  const { activity, baselines, flow, sample, depthOnly } = facts;
  if (!flow || depthOnly) return null;
  const usual = limit.baseline ?? usualFailures(baselines, failure, sample.at)?.share ?? 0;
  const isLearned = typeof limit.baseline !== "number";
  const threshold =
    limit.threshold ??
    (isLearned ? learnedThreshold(baselines, failure, limit.floor, sample.at) : thresholdOver(failure, usual, limit.floor));
  // While it fires, a span with no failure in it is only chance.
  const present = (limit.firing && flow[failure] === 0 && recentFlow(activity.window.samples, WINDOW_SECONDS)) || flow;
  // A share that stays near its threshold crosses it all day by chance, so it recovers only well below: halfway to the usual share.
  const recoveryShare = isLearned && typeof limit.threshold !== "number" ? (usual + threshold) / 2 : RECOVERY * threshold;
  const limitNow = limit.firing ? Math.min(threshold, recoveryShare) : threshold;
  const run = raisedBy(facts, failure, shareIn(present, failure), limitNow, limit.firing ?? false);
  const batch = !run && limit.isHarmful ? batchOf(facts, failure, threshold) : null;
  const lately = batch ?? present;
  const counted = { failed: lately[failure], traffic: trafficFor(failure, lately), seconds: lately.seconds };
  // On a quiet queue the last minutes hold a message or two, whose share is 0 or 100% by chance.
  const { failed, traffic, seconds } = run && counted.traffic < Math.min(ENOUGH_VALUES, run.traffic) ? run : counted;
  return {
    failure,
    perSecond: failed / seconds,
    share: failed > 0 ? failed / traffic : 0,
    baseline: Math.min(usual, threshold),
    threshold,
    raised: run !== null || batch !== null,
    seconds: run?.seconds ?? 0,
  };
}

export function trackLoop(facts: QueueFacts, seconds: number): void {
  const { activity, baselines, flow } = facts;
  const goesOn = flow?.requeued && recentFlow(activity.window.samples, Math.max(STATISTICS_LAG_SECONDS, 2 * seconds))?.requeued;
  const repeats = goesOn ? failuresOf(facts, "requeued", { floor: LOOP_FLOOR }) : null;
  if (!repeats || repeats.share < repeats.threshold) baselines.loopSeconds = 0;
  else baselines.loopSeconds += baselines.loopSeconds > 0 ? seconds : sureSeconds(seconds);
}
