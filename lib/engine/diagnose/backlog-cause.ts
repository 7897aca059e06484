/** Why work is waiting on a queue, from what has changed since it last kept up. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { AGE_WARNING_SECONDS, LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { areSlow } from "@/lib/engine/baselines/queue/pace";
import { usualArrivalsPerSecond, usualConsumers, usualPace } from "@/lib/engine/baselines/queue/usual";
import { CATCHING_UP } from "@/lib/engine/incidents/incident";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import type { Cause } from "@/lib/engine/rules/description";
import { recentFlow } from "@/lib/signals/flow";
import { SLOW_SHARE } from "@/lib/signals/shortfall";
import { amount, count, rate } from "@/lib/text/quantities";
import { remedyFor, scalingAdvice } from "./advice";

/** Null while any work is being done. */
export function stoppageCause({ activity: { presence, stall }, role, limits, depthOnly }: QueueFacts): Cause | null {
  if (presence.absence && role !== "polled") return { id: "consumers-left", why: "Nobody is consuming.", nextStep: "Start its consumers." };
  if (depthOnly || stall.seconds < limits.job.value) return null;
  return {
    id: "consumers-hung",
    why: "Its consumers are finishing nothing.",
    nextStep: "Find what they are waiting for, or restart them.",
  };
}

const slowed = (why: string, advice: string): Cause => ({
  id: "consumers-slowed",
  why,
  nextStep: `Look at what they depend on, and at their last deploy. ${advice}`,
});

/** Of more traffic, fewer consumers and slower ones, the change that accounts for most of the growth. */
function largestChange(facts: QueueFacts, rates: Rates, usual: number, nextStep: string): Cause {
  const { activity, baselines, activeConsumers, queue } = facts;
  const { rise, window } = activity;
  // Over a short span, counters that are a round apart can put the change on the wrong side.
  const flow = rise.seconds > LATE_SECONDS / 3 ? recentFlow(window.samples, Math.min(rise.seconds, LATE_SECONDS)) : null;
  const inPerSecond = flow ? flow.arrived / flow.seconds : rates.inPerSecond;
  const outPerSecond = flow ? flow.departed / flow.seconds : rates.outPerSecond;
  const capacity = (activeConsumers ?? 0) * (usualPace(baselines) ?? 0) || null;
  if (capacity && areSlow(facts)) return slowed(`Its consumers have slowed: they can usually do at least ${rate(capacity)}.`, nextStep);
  if (inPerSecond - usual >= usual - outPerSecond && inPerSecond > usual)
    return { id: "traffic-rose", why: `Traffic rose from its usual ${rate(usual)}.`, nextStep };
  const consumers = Math.round(usualConsumers(baselines) ?? 0);
  if (queue.consumers !== null && queue.consumers < consumers) {
    const why = `It is down to ${count(queue.consumers)} of its usual ${amount(consumers)} consumers.`;
    return { id: "consumers-left", why, nextStep: `Bring the others back. ${nextStep}` };
  }
  if (outPerSecond >= Math.max(SLOW_SHARE * usual, capacity ?? Infinity)) return underCapacity(nextStep);
  return slowed(`Traffic is as usual, but its consumers have slowed from at least ${rate(usual)}.`, nextStep);
}

const underCapacity = (nextStep: string): Cause => ({ id: "under-capacity", why: "More arrives than its consumers finish.", nextStep });

export function backlogCause(facts: QueueFacts, rates: Rates | null): Cause {
  const stoppage = stoppageCause(facts);
  if (stoppage) return stoppage;
  const nextStep = scalingAdvice(facts, rates);
  if (rates?.secondsToDrain) {
    const needed = remedyFor(facts, rates)?.consumers ?? 0;
    const isWorthHelping = rates.secondsToDrain > AGE_WARNING_SECONDS && needed > (facts.activeConsumers ?? 0);
    return {
      id: CATCHING_UP,
      why: "The backlog is shrinking.",
      nextStep: isWorthHelping ? `It will take a while. ${nextStep}` : "Let it drain.",
    };
  }
  const usual = facts.baselines.historySeconds >= facts.limits.drainInterval ? usualArrivalsPerSecond(facts.baselines) : null;
  return !rates || facts.depthOnly || usual === null ? underCapacity(nextStep) : largestChange(facts, rates, usual, nextStep);
}
