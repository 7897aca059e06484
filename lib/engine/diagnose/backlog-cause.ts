/** Why work is waiting on a queue, from what has changed since it last kept up. */
import { hasTurned, isShrinking, secondsToClear } from "@/lib/engine/baselines/queue/backlog";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { AGE_WARNING_SECONDS, LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { areSlow, slowdownOf } from "@/lib/engine/baselines/queue/pace";
import { baselineOf } from "@/lib/engine/baselines/queue/state";
import { usualArrivalsPerSecond, usualConsumers, usualPace } from "@/lib/engine/baselines/queue/usual";
import { CATCHING_UP } from "@/lib/engine/incidents/incident";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import { CRASH_ADVICE, crashCause, keepDroppingOut } from "@/lib/engine/rules/absence-cause";
import type { Cause } from "@/lib/engine/rules/description";
import { slowConsumerCause, stoppedConsumersCause } from "@/lib/engine/rules/odd-consumer";
import { type Flow, flowBetween, recentFlow } from "@/lib/signals/flow";
import { ENOUGH_MESSAGES } from "@/lib/signals/rates";
import { SLOW_SHARE } from "@/lib/signals/shortfall";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { depthOf } from "@/lib/signals/window";
import { amount, count, rate } from "@/lib/text/quantities";
import { remedyFor, scalingAdvice } from "./advice";
import { adviceWhileFailing } from "./failing-attempts";

/** Null while any work is being done. */
export function stoppageCause(facts: QueueFacts): Cause | null {
  const { activity, role, limits, depthOnly } = facts;
  const { presence, stall } = activity;
  if (presence.absence && role !== "polled") return { id: "consumers-left", why: "Nobody is consuming.", nextStep: "Start its consumers." };
  if (depthOnly || stall.seconds < limits.job.value * slowdownOf(facts)) return null;
  return {
    id: "consumers-hung",
    why: "Its consumers are finishing nothing.",
    nextStep: "Find what they are waiting for, or restart them.",
  };
}

const slowed = ({ sample }: QueueFacts, why: string, advice: string): Cause => ({
  id: "consumers-slowed",
  why: sample.ready > 0 ? why : `${why} All of the backlog is unacked, so a handler that leaves many unacked would look the same.`,
  nextStep: `Look at what they depend on, and at their last deploy. ${advice}`,
});

/** Over a short span, counters that are a round apart can put the change on the wrong side. Over a few messages, chance can. */
function flowBehindGrowth(
  { activity: { rise, window, sameConsumersSeconds }, baselines: { backlog }, sample }: QueueFacts,
  rates: Rates,
): Flow {
  const lately = (rise.seconds > LATE_SECONDS / 3 && recentFlow(window.samples, Math.min(rise.seconds, LATE_SECONDS))) || rates.flow;
  const whole = backlog?.from && flowBetween(backlog.from, sample);
  const isLonger = whole && whole.seconds > lately.seconds && whole.seconds <= sameConsumersSeconds;
  return isLonger && lately.arrived + lately.departed < ENOUGH_MESSAGES ? whole : lately;
}

/** Of more traffic, fewer consumers and slower ones, the change that accounts for most of the growth. */
function largestChange(facts: QueueFacts, rates: Rates, usual: number, nextStep: string): Cause {
  const { activity, baselines, activeConsumers, queue } = facts;
  const flow = flowBehindGrowth(facts, rates);
  // What a limit sheds is no work of the consumers.
  const [inPerSecond, outPerSecond] = [(flow.arrived + flow.refused) / flow.seconds, (flow.departed - flow.dropped) / flow.seconds];
  const capacity = (activeConsumers ?? 0) * (usualPace(baselines) ?? 0) || null;
  if (capacity && areSlow(facts))
    return slowed(facts, `Its consumers have slowed: they can usually do at least ${rate(capacity)}.`, nextStep);
  // The usual rate was counted too, and over a long flow its error is the larger.
  const byChance = 2 * Math.sqrt(usual / flow.seconds + usual / baselineOf(baselines, "arrivals").weight);
  if (inPerSecond - usual >= usual - outPerSecond && inPerSecond > usual + byChance)
    return { id: "traffic-rose", why: `Traffic rose from its usual ${rate(usual)}.`, nextStep };
  const consumers = Math.round(usualConsumers(baselines) ?? 0);
  if (queue.consumers !== null && queue.consumers < consumers) {
    const why = `It is down to ${count(queue.consumers)} of its usual ${amount(consumers)} consumers.`;
    return { id: "consumers-left", why, nextStep: adviceWhileFailing(facts) ? CRASH_ADVICE : `Bring the others back. ${nextStep}` };
  }
  // Until a whole span has passed, the rates are partly those of the consumers that it had before.
  const { sameConsumersSeconds } = activity;
  if (sameConsumersSeconds < flow.seconds && (baselines.backlog?.seconds ?? 0) > sameConsumersSeconds + flow.seconds / 2)
    return { id: "under-capacity", why: "Its consumers have just changed, and it is too soon to tell whether they keep up.", nextStep };
  if (outPerSecond >= Math.max(SLOW_SHARE * usual, Math.min(inPerSecond, capacity ?? Infinity))) return underCapacity(rates, nextStep);
  return slowed(facts, `Traffic is as usual, but its consumers have slowed from at least ${rate(usual)}.`, nextStep);
}

const underCapacity = (rates: Rates | null, nextStep: string): Cause => ({
  id: "under-capacity",
  why: rates && rates.netPerSecond <= 0 ? "Its consumers finish hardly more than arrives." : "More arrives than its consumers finish.",
  nextStep,
});

/** Present rates waver, and say nothing of a backlog that is all unacked. One that has been shrinking is so until it plainly grows again. */
function isCatchingUp(facts: QueueFacts, rates: Rates | null): boolean {
  const { backlog } = facts.baselines;
  if (!hasTurned(facts)) return false;
  if (rates?.secondsToDrain) return true;
  if (!rates || !backlog || !isShrinking(facts)) return false;
  const { gained, arrived, departed, dropped, refused } = rates.flow;
  // What a limit takes is no work of the consumers.
  if (dropped + refused > 0) return false;
  const fallen = backlog.peak - depthOf(facts.sample);
  return fallen > 2 * Math.sqrt(backlog.arrivedSincePeak + fallen) && gained <= 2 * Math.sqrt(arrived + departed);
}

export function backlogCause(facts: QueueFacts, rates: Rates | null): Cause {
  const { absence, last, presentSeconds } = facts.activity.presence;
  const latest = absence ?? (presentSeconds < DEPLOY_SECONDS ? last : null);
  if (latest && keepDroppingOut(latest)) return crashCause(latest);
  const stoppage = stoppageCause(facts);
  if (stoppage) return stoppage;
  const nextStep = scalingAdvice(facts, rates);
  if (isCatchingUp(facts, rates)) {
    const needed = remedyFor(facts, rates)?.consumers ?? 0;
    const isWorthHelping = (rates?.secondsToDrain || secondsToClear(facts)) > AGE_WARNING_SECONDS && needed > (facts.activeConsumers ?? 0);
    return {
      id: CATCHING_UP,
      why: "The backlog is shrinking.",
      nextStep: isWorthHelping ? `It will take a while. ${nextStep}` : "Let it drain.",
    };
  }
  const ofSome = slowConsumerCause(facts) ?? stoppedConsumersCause(facts);
  if (ofSome) return ofSome;
  const usual = facts.baselines.historySeconds >= facts.limits.drainInterval ? usualArrivalsPerSecond(facts.baselines) : null;
  return !rates || facts.depthOnly || usual === null ? underCapacity(rates, nextStep) : largestChange(facts, rates, usual, nextStep);
}
