import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { failuresOf } from "@/lib/engine/baselines/queue/failures";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { shareFigure, usualShare } from "@/lib/engine/rules/description";
import { type Drop, dropCause } from "@/lib/engine/rules/drop-cause";
import { measureFailures, whyNotRaised } from "@/lib/engine/rules/failure-measure";
import { type QueueVerdict, defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import type { FailureShare } from "@/lib/signals/failure-share";
import { percent, rate } from "@/lib/text/quantities";

const DROP_FLOOR = 0.02;
const REJECT_FLOOR = 0.05;

const nowhere = ({ queue }: QueueFacts): string =>
  queue.settings.deadLetterExchange === null ? "It has no dead-letter exchange" : "Its dead-letter exchange routes nowhere";

function breachByDrops(facts: QueueFacts, drops: FailureShare, { cause, refused, forSeconds }: Drop): QueueVerdict {
  const fate = refused ? "Only publishers that use confirms are told" : nowhere(facts);
  return breach(
    "critical",
    () => ({
      what: refused ? "is refusing messages" : "is losing messages",
      cause: { ...cause, why: `${cause.why}: ${rate(drops.perSecond)}, ${percent(drops.share)} of its messages. ${fate}.` },
      figures: [shareFigure("Lost", drops)],
    }),
    { forSeconds, alreadySo: !facts.activity.hadConsumers && isAlreadySo(facts) },
  );
}

function breachByRejects(facts: QueueFacts, rejects: FailureShare): QueueVerdict {
  const { queue, flow, routes } = facts;
  const share = `${percent(rejects.share)} of its messages (${rate(rejects.perSecond)})`;
  // Symfony Messenger retries by publishing a copy to a short-lived delay queue and rejecting the original.
  if (routes.deadLettersFrom.some((source) => source.queue.settings.expiresSeconds !== null)) {
    return breach("warning", () => ({
      what: "is failing messages",
      cause: {
        id: "rejects-rose",
        why: `${share} are rejected, ${usualShare(rejects)}. They seem to be retried through its delay queues.`,
        nextStep: "Read the consumers' logs for the failure before the retries run out.",
      },
      figures: [shareFigure("Rejected", rejects)],
    }));
  }
  const { deliveryLimit } = queue.settings;
  const atLimit = deliveryLimit !== null && flow !== null && flow.requeued >= flow.rejected * (deliveryLimit - 1);
  return breach("critical", () => ({
    what: "is losing messages",
    cause: {
      id: atLimit ? "delivery-limit" : "rejects-rose",
      why: `${share} ${atLimit ? "reach the delivery limit" : "are rejected"}, ${usualShare(rejects)}. ${nowhere(facts)}.`,
      nextStep: "Give it a dead-letter exchange by policy to keep them, then read the consumers' logs for the failure.",
    },
    figures: [shareFigure("Lost", rejects)],
  }));
}

export const messageLoss = defineQueueRule({
  id: "message-loss",
  about: "Messages vanish with no dead-letter route: by TTL, max-length, reject or delivery limit.",
  quantity: "Messages lost",
  roles: ["work", "polled", "delay"],
  needs: ["flow", "counters", "routes"],
  settings: {
    ...durations(10, 30),
    baseline: setting("share", null, "The share of messages that is normally lost. Learned if not set."),
    critical: setting("share", null, "The share that is too much. Three times the baseline if not set."),
  },
  /** Drops or rejects, whichever is raised or else the larger. With a dead-letter route, only refused publishes are lost. */
  measure(facts, { values: { baseline, critical: threshold }, firing }) {
    const hasRoute = facts.routes.deadLettersTo.length > 0;
    const canDrop = !hasRoute || facts.queue.settings.overflow === "reject-publish";
    const drops = canDrop ? failuresOf(facts, "dropped", { floor: DROP_FLOOR, baseline, threshold, firing }) : null;
    const likeliest = drops?.raised ? dropCause(facts, drops.share) : null;
    const drop = likeliest && (likeliest.refused || !hasRoute) ? likeliest : null;
    const mayReject = !drop && !hasRoute && facts.flow?.rejected;
    const rejects = mayReject ? failuresOf(facts, "rejected", { floor: REJECT_FLOOR, baseline, threshold, firing }) : null;
    const worst = rejects && (rejects.raised || rejects.share > (drops?.share ?? 0)) ? rejects : drops;
    return Object.assign(measureFailures(worst, "critical"), { drop });
  },
  judge(facts, { failures, drop }) {
    if (!failures) return clear("it has a dead-letter route");
    if (!failures.raised) return clear(whyNotRaised(failures, "nothing is lost"));
    if (failures.failure === "rejected") return breachByRejects(facts, failures);
    return drop ? breachByDrops(facts, failures, drop) : clear("no limit of its own explains a loss");
  },
});
