import { CATCHING_UP } from "@/lib/engine/incidents/incident";
import { recentFlow } from "@/lib/signals/flow";
import { amount, count, rate } from "@/lib/text/quantities";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { arrivalsIn } from "@/lib/engine/baselines/queue/learn";
import { outlookOf } from "@/lib/engine/observe/queue/rates";
import { type Account, scalingAdvice } from "./diagnose";

const SOON_SECONDS = 600;
const SHORTEST_BASELINE_SECONDS = 30;
const LONG_RISE_SECONDS = 45;
const LONGEST_SPAN_SECONDS = 120;

/** Causes under which nothing is broken: there is only more work than consumers. */
export const LOAD_CAUSES: readonly string[] = ["traffic-rose", "under-capacity", CATCHING_UP];

/** Why work is waiting on a queue, from what has changed since it last kept up. */
export const whyBehind = (facts: QueueFacts): Omit<Account, "what" | "figures"> => ({ ...likeliestCause(facts), flowFirst: true });

function likeliestCause(facts: QueueFacts): Pick<Account, "cause" | "why" | "nextStep"> {
  const {
    activity: { habits, presence, stall, rise, window },
    limits,
    queue,
    depthOnly,
  } = facts;
  const outlook = outlookOf(facts);
  if (presence.absence && facts.role !== "polled")
    return { cause: "consumers-left", why: "Nobody is consuming.", nextStep: "Start its consumers." };
  if (!depthOnly && stall.seconds >= limits.hold) {
    return {
      cause: "consumers-hung",
      why: "Its consumers are finishing nothing.",
      nextStep: "Find what they are waiting for, or restart them.",
    };
  }
  const nextStep = scalingAdvice(facts);
  if (outlook?.secondsToDrain) {
    const { remedy, secondsToDrain } = outlook;
    const isWorthHelping = remedy && remedy.consumers > (facts.activeConsumers ?? 0) && secondsToDrain > SOON_SECONDS;
    return {
      cause: CATCHING_UP,
      why: "The backlog is shrinking.",
      nextStep: isWorthHelping ? `It will take a while. ${nextStep}` : "Let it drain.",
    };
  }
  if (!outlook || depthOnly || habits.arrivalsPerSecond.seconds < SHORTEST_BASELINE_SECONDS) {
    return { cause: "under-capacity", why: "More arrives than its consumers finish.", nextStep };
  }

  const usual = habits.arrivalsPerSecond.mean;
  // Over a short span, counters that are a round apart can put the change on the wrong side.
  const flow = rise.seconds > LONG_RISE_SECONDS ? recentFlow(window.samples, Math.min(rise.seconds, LONGEST_SPAN_SECONDS)) : null;
  const inPerSecond = flow ? arrivalsIn(flow, habits) / flow.seconds : outlook.inPerSecond;
  const outPerSecond = flow ? flow.departed / flow.seconds : outlook.outPerSecond;
  if (inPerSecond - usual >= usual - outPerSecond)
    return { cause: "traffic-rose", why: `Traffic rose from its usual ${rate(usual)}.`, nextStep };
  if (queue.consumers !== null && queue.consumers < habits.consumers.mean - 0.5) {
    const why = `It is down to ${count(queue.consumers)} of its usual ${amount(Math.round(habits.consumers.mean))} consumers.`;
    return { cause: "consumers-left", why, nextStep: `Bring the others back. ${nextStep}` };
  }
  const why = `Traffic is as usual, but its consumers have slowed from at least ${rate(usual)}.`;
  return { cause: "consumers-slowed", why, nextStep: `Look at what they depend on, and at their last deploy. ${nextStep}` };
}
