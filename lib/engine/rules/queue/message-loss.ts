import { setting } from "@/lib/config/setting";
import type { Diagnosis } from "@/lib/engine/incidents/incident";
import { dropCause } from "@/lib/engine/rules/drop-cause";
import { type QueueFacts, failuresOf, isAlreadySo } from "@/lib/engine/baselines/queue/facts";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose, shareFigure, usualShare } from "@/lib/engine/diagnose/diagnose";
import { type Verdict, breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import type { FailureShare } from "@/lib/signals/failure-share";
import { percent, rate } from "@/lib/text/quantities";

const DROP_FLOOR = 0.02;
const REJECT_FLOOR = 0.05;

const nowhere = ({ queue }: QueueFacts): string =>
  queue.settings.deadLetterExchange === null ? "It has no dead-letter exchange" : "Its dead-letter exchange routes nowhere";

function judgeDrops(facts: QueueFacts, drops: FailureShare): Verdict {
  const drop = dropCause(facts, drops.share);
  if (!drop || (!drop.refused && facts.routes.deadLettersTo.length > 0)) return clear();
  const { cause, why, nextStep, refused, holdSeconds } = drop;
  const fate = refused ? "Only publishers that use confirms are told" : nowhere(facts);
  const describe = (): Diagnosis =>
    diagnose(facts, {
      cause,
      what: refused ? "is refusing messages" : "is losing messages",
      why: `${why}: ${rate(drops.perSecond)}, ${percent(drops.share)} of its messages. ${fate}.`,
      nextStep,
      figures: [shareFigure("Lost", drops)],
    });
  const abandoned = !facts.activity.habits.hadConsumers && isAlreadySo(facts);
  return breach("critical", describe, { holdSeconds, alreadySo: abandoned });
}

function judgeRejects(facts: QueueFacts, rejects: FailureShare): Verdict {
  const { queue, flow, routes } = facts;
  const share = `${percent(rejects.share)} of its messages (${rate(rejects.perSecond)})`;
  // Symfony Messenger retries by publishing a copy to a short-lived delay queue and rejecting the original.
  if (routes.deadLettersFrom.some((source) => source.queue.settings.expiresSeconds !== null)) {
    return breach("warning", () =>
      diagnose(facts, {
        cause: "rejects-rose",
        what: "is failing messages",
        why: `${share} are rejected, ${usualShare(rejects)}. They seem to be retried through its delay queues.`,
        nextStep: "Read the consumers' logs for the failure before the retries run out.",
        figures: [shareFigure("Rejected", rejects)],
      }),
    );
  }
  const { deliveryLimit } = queue.settings;
  const atLimit = deliveryLimit !== null && flow !== null && flow.requeued >= flow.rejected * (deliveryLimit - 1);
  return breach("critical", () =>
    diagnose(facts, {
      cause: atLimit ? "delivery-limit" : "rejects-rose",
      what: "is losing messages",
      why: `${share} ${atLimit ? "reach the delivery limit" : "are rejected"}, ${usualShare(rejects)}. ${nowhere(facts)}.`,
      nextStep: "Give it a dead-letter exchange by policy to keep them, then read the consumers' logs for the failure.",
      figures: [shareFigure("Lost", rejects)],
    }),
  );
}

export const messageLoss = defineQueueRule({
  id: "message-loss",
  about: "Messages vanish with no dead-letter route: by TTL, max-length, reject or delivery limit.",
  roles: ["work", "polled", "delay"],
  settings: {
    ...holds(10, 30),
    baseline: setting("share", null, "The share of messages that is normally lost. Learned if not set."),
    critical: setting("share", null, "The share that is too much. Three times the baseline if not set."),
  },
  judge(facts, { baseline, critical }, firing) {
    const { settings } = facts.queue;
    if (facts.routes.deadLettersTo.length > 0 && settings.overflow !== "reject-publish") return clear();
    if (!facts.flow) return unknown("too few samples");

    const { dropped, rejected } = facts.flow;
    const drops = dropped > 0 ? failuresOf(facts, "dropped", { floor: DROP_FLOOR, baseline, threshold: critical, firing }) : null;
    const verdict = drops?.raised ? judgeDrops(facts, drops) : clear();
    if (verdict.kind === "breach" || facts.routes.deadLettersTo.length > 0 || rejected === 0) return verdict;
    const rejects = failuresOf(facts, "rejected", { floor: REJECT_FLOOR, baseline, threshold: critical, firing });
    return rejects?.raised ? judgeRejects(facts, rejects) : clear();
  },
});
