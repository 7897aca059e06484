import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { FAILURE_FLOOR, LOOP_FLOOR, failuresOf } from "@/lib/engine/baselines/queue/failures";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import { shareFigure, usualShare } from "@/lib/engine/rules/description";
import { type Drop, dropCause, lengthLimitCause } from "@/lib/engine/rules/drop-cause";
import { measureFailures, restOfFor, whyNotRaised } from "@/lib/engine/rules/failure-measure";
import { keepDeadLetters } from "@/lib/engine/rules/limit-advice";
import { withFailingConsumer } from "@/lib/engine/rules/odd-consumer";
import { type QueueVerdict, defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { type Failure, type FailureShare, worstFirst } from "@/lib/signals/failure-share";
import { count, list, percent, rate } from "@/lib/text/quantities";

const DROP_FLOOR = 0.02;

/** The ways in which this queue can lose messages, each with the least share that counts. */
function waysToLose({ queue, routes, activity }: QueueFacts): [Failure, floor: number][] {
  const refusals: [Failure, number][] = queue.settings.overflow === "reject-publish" ? [["refused", DROP_FLOOR]] : [];
  // Nobody chose to lose dead letters that have a route, or messages that a consumer asked to have again.
  if (routes.deadLettersTo.length > 0) return [...refusals, ["lost", LOOP_FLOOR]];
  const atLimit = activity.accounts.rejectedBy === "deliveryLimit";
  const ways: [Failure, number][] = [...refusals, ["dropped", DROP_FLOOR]];
  if (!atLimit) ways.push(["rejected", FAILURE_FLOOR]);
  // A share of failures that was usual while they were kept is no longer so once their route has gone.
  if (atLimit || queue.settings.deadLetterExchange !== null) ways.push(["lost", LOOP_FLOOR]);
  return ways;
}

const targetsOf = ({ routes }: QueueFacts): string | null => list(routes.deadLettersTo.map(({ queue }) => queue.name)) || null;

function whyNotKept(facts: QueueFacts): string {
  const targets = targetsOf(facts);
  if (targets) return `They are dead-lettered but do not arrive in ${targets}, likely because no binding matches their routing key`;
  return facts.queue.settings.deadLetterExchange === null ? "It has no dead-letter exchange" : "Its dead-letter exchange routes nowhere";
}

function breachByDrops(facts: QueueFacts, drops: FailureShare, { cause, forSeconds }: Drop): QueueVerdict {
  const refused = drops.failure === "refused";
  // A delay queue's messages are meant to expire, and it has no consumers to hurry.
  const isDelay = facts.role === "delay";
  const prevent = isDelay && cause.id === "ttl-expiry" ? "" : cause.nextStep;
  return breach(
    "critical",
    () => ({
      what: refused ? "is refusing messages" : "is losing messages",
      cause: {
        ...cause,
        why: `${cause.why}: ${rate(drops.perSecond)}, ${percent(drops.share)} of its messages. ${refused ? "Only publishers that use confirms are told" : whyNotKept(facts)}.`,
        nextStep: refused ? cause.nextStep : `${keepDeadLetters(facts.queue, targetsOf(facts))} ${prevent}`.trim(),
        needsCapacity: !isDelay,
      },
      figures: [shareFigure(refused ? "Refused" : "Lost", drops)],
    }),
    { forSeconds, alreadySo: !facts.activity.hadConsumers && isAlreadySo(facts) },
  );
}

function breachByRejects(facts: QueueFacts, rejects: FailureShare): QueueVerdict {
  const { queue, routes, activity } = facts;
  const share = `${percent(rejects.share)} of its messages (${rate(rejects.perSecond)})`;
  // Symfony Messenger retries by publishing a copy to a short-lived delay queue and rejecting the original.
  if (rejects.failure === "rejected" && routes.deadLettersFrom.some((source) => source.queue.settings.expiresSeconds !== null)) {
    return breach(
      "warning",
      () => ({
        what: "is failing messages",
        cause: {
          id: "rejects-rose",
          why: `${share} are rejected, ${usualShare(rejects)}. They seem to be retried through its delay queues.`,
          nextStep: "Read the consumers' logs for the failure before the retries run out.",
        },
        figures: [shareFigure("Rejected", rejects)],
      }),
      { forSeconds: restOfFor(rejects) },
    );
  }
  const atLimit = activity.accounts.rejectedBy === "deliveryLimit";
  const how = atLimit ? `are requeued until its delivery limit of ${count(queue.settings.deliveryLimit ?? 0)} drops them` : "are rejected";
  return breach(
    "critical",
    () => ({
      what: "is losing messages",
      cause: withFailingConsumer(facts, {
        id: atLimit ? "delivery-limit" : targetsOf(facts) ? "dead-letters-lost" : "rejects-rose",
        why: `${share} ${how}, ${usualShare(rejects)}. ${whyNotKept(facts)}.`,
        nextStep: `${keepDeadLetters(queue, targetsOf(facts))} Then read the consumers' logs for the failure.`,
      }),
      figures: [shareFigure("Lost", rejects)],
    }),
    { forSeconds: restOfFor(rejects) },
  );
}

function wereRejected({ activity: { deadLetters } }: QueueFacts, failure: Failure): boolean {
  if (failure !== "lost") return failure === "rejected";
  return deadLetters.reason === "rejected" || deadLetters.reason === "deliveryLimit";
}

export const messageLoss = defineQueueRule({
  id: "message-loss",
  about: "Messages are refused, or leave by TTL, max-length, reject or delivery limit and reach no other queue.",
  quantity: "Messages lost",
  roles: ["work", "polled", "delay"],
  needs: ["flow", "accounts", "counters", "routes"],
  settings: {
    ...durations(10, 30),
    baseline: setting("share", null, "The share of messages that is normally lost. Learned if not set."),
    critical: setting("share", null, "The share that is too much. Three times the baseline if not set."),
  },
  /** The way that is raised, or else the largest. */
  measure(facts, { values: { baseline, critical: threshold }, firing }) {
    // A batch that left for no known reason may have been purged between two polls.
    const isExplained = (failure: Failure): boolean => wereRejected(facts, failure) || facts.activity.accounts.droppedBy !== "unexplained";
    let worst: FailureShare | null = null;
    for (const [failure, floor] of waysToLose(facts)) {
      const share = failuresOf(facts, failure, { floor, baseline, threshold, firing, isHarmful: isExplained(failure) });
      if (share && (!worst || worstFirst(share, worst) < 0)) worst = share;
    }
    return measureFailures(worst, "critical");
  },
  judge(facts, { failures }) {
    if (!failures?.raised) return clear(whyNotRaised(failures, "nothing is lost"));
    if (wereRejected(facts, failures.failure)) return breachByRejects(facts, failures);
    const drop = failures.failure === "refused" ? lengthLimitCause(facts.queue) : dropCause(facts, failures.share);
    return drop ? breachByDrops(facts, failures, drop) : clear("no limit of its own explains a loss");
  },
});
