/** Why work is waiting on a queue, from what has changed since it last kept up. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { CATCHING_UP } from "@/lib/engine/incidents/incident";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import type { Cause } from "@/lib/engine/rules/description";
import { recentFlow } from "@/lib/signals/flow";
import { amount, count, rate } from "@/lib/text/quantities";
import { remedyFor, scalingAdvice } from "./advice";

const SOON_SECONDS = 600;
const SHORTEST_BASELINE_SECONDS = 30;
const LONG_RISE_SECONDS = 45;
const LONGEST_SPAN_SECONDS = 120;

/** Null while any work is being done. */
export function stoppageCause({ activity: { presence, stall }, role, limits, depthOnly }: QueueFacts): Cause | null {
  if (presence.absence && role !== "polled") return { id: "consumers-left", why: "Nobody is consuming.", nextStep: "Start its consumers." };
  if (depthOnly || stall.seconds < limits.stall) return null;
  return {
    id: "consumers-hung",
    why: "Its consumers are finishing nothing.",
    nextStep: "Find what they are waiting for, or restart them.",
  };
}

export function backlogCause(facts: QueueFacts, rates: Rates | null): Cause {
  const { activity, baselines, queue, depthOnly } = facts;
  const stoppage = stoppageCause(facts);
  if (stoppage) return stoppage;
  const nextStep = scalingAdvice(facts, rates);
  if (rates?.secondsToDrain) {
    const isWorthHelping = rates.secondsToDrain > SOON_SECONDS && (remedyFor(facts, rates)?.consumers ?? 0) > (facts.activeConsumers ?? 0);
    return {
      id: CATCHING_UP,
      why: "The backlog is shrinking.",
      nextStep: isWorthHelping ? `It will take a while. ${nextStep}` : "Let it drain.",
    };
  }
  if (!rates || depthOnly || baselines.arrivalsPerSecond.seconds < SHORTEST_BASELINE_SECONDS)
    return { id: "under-capacity", why: "More arrives than its consumers finish.", nextStep };

  const { rise, window } = activity;
  const usual = baselines.arrivalsPerSecond.mean;
  // Over a short span, counters that are a round apart can put the change on the wrong side.
  const flow = rise.seconds > LONG_RISE_SECONDS ? recentFlow(window.samples, Math.min(rise.seconds, LONGEST_SPAN_SECONDS)) : null;
  const inPerSecond = flow ? flow.arrived / flow.seconds : rates.inPerSecond;
  const outPerSecond = flow ? flow.departed / flow.seconds : rates.outPerSecond;
  if (inPerSecond - usual >= usual - outPerSecond)
    return { id: "traffic-rose", why: `Traffic rose from its usual ${rate(usual)}.`, nextStep };
  if (queue.consumers !== null && queue.consumers < baselines.consumers.mean - 0.5) {
    const why = `It is down to ${count(queue.consumers)} of its usual ${amount(Math.round(baselines.consumers.mean))} consumers.`;
    return { id: "consumers-left", why, nextStep: `Bring the others back. ${nextStep}` };
  }
  const why = `Traffic is as usual, but its consumers have slowed from at least ${rate(usual)}.`;
  return { id: "consumers-slowed", why, nextStep: `Look at what they depend on, and at their last deploy. ${nextStep}` };
}
