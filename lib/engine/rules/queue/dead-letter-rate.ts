import { type Values, setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { FAILURE_CEILING, FAILURE_FLOOR, failuresOf } from "@/lib/engine/baselines/queue/failures";
import { limitReached } from "@/lib/engine/observe/queue/limits";
import { isDepthOnly, takesFailures } from "@/lib/engine/observe/queue/role";
import { shareFigure, usualShare } from "@/lib/engine/rules/description";
import { type Drop, dropCause } from "@/lib/engine/rules/drop-cause";
import { type FailureMeasure, measureFailures, restOfFor, whyNotRaised } from "@/lib/engine/rules/failure-measure";
import { withFailingConsumer } from "@/lib/engine/rules/odd-consumer";
import { type QueueVerdict, type RuleInput, defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations } from "@/lib/engine/rules/verdict";
import { RECOVERY, TIMES_USUAL, meanOf } from "@/lib/signals/baseline";
import { EXCESS_FAILURES, excessFailures, logFailures, newFailureLog } from "@/lib/signals/failure-evidence";
import { type Failure, type FailureShare, worstFirst } from "@/lib/signals/failure-share";
import { flowBetween, recentFlow } from "@/lib/signals/flow";
import { SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { list, percent, rate } from "@/lib/text/quantities";

const settings = {
  ...durations(10, 30),
  baseline: setting("share", null, "The share of messages that normally fails. Learned if not set."),
  warning: setting("share", null, "The share that warns. If not set, three times the baseline and at least 5%."),
  critical: setting("share", FAILURE_CEILING, "The share at which work has all but stopped."),
  per_second: setting(
    "rate",
    null,
    "On a dead-letter or error queue: the inflow that warns. Learned if not set and its sources cannot be counted.",
  ),
};
type Input = RuleInput<typeof settings>;

interface Measured extends FailureMeasure {
  /** Set where the alert is due: `drop` is why waiting messages are dead-lettered, or null for messages that failed. */
  raised?: { drop: Drop | null };
}

const FLOOR_PER_SECOND = 0.1;

/** Each way in which this queue passes failures to another, the worst first. */
export function deadLetterShares(facts: QueueFacts, values: Partial<Values<typeof settings>>, firing = false): FailureShare[] {
  const { baseline, warning, critical } = values;
  const { deadLettersTo, errorQueues } = facts.routes;
  const ways: Failure[] = deadLettersTo.length > 0 ? ["rejected", "dropped"] : [];
  if (errorQueues.length > 0) ways.push("errored");
  const found: FailureShare[] = [];
  for (const way of ways) {
    let share = failuresOf(facts, way, { floor: FAILURE_FLOOR, baseline, threshold: warning, firing });
    if (share && critical && critical < share.threshold && share.baseline < critical)
      share = failuresOf(facts, way, { floor: FAILURE_FLOOR, baseline, threshold: critical, firing });
    if (share) found.push(share);
  }
  return found.sort(worstFirst);
}

/** Dead letters that do not arrive are lost, which is for `message-loss` to say. On a quiet queue there may lately have been neither. */
function reachesTargets({ activity }: QueueFacts, firing: boolean): boolean {
  const { deadLettered = 0, lost = 0 } = recentFlow(activity.window.samples, SUSTAINED_SECONDS) ?? {};
  return deadLettered > lost || (firing && lost === 0);
}

function measureSource(facts: QueueFacts, { values, firing }: Input): Measured {
  const shares = deadLetterShares(facts, values, firing);
  for (const share of shares) {
    if (!share.raised) break;
    const drop = share.failure === "dropped" ? dropCause(facts, share.share) : null;
    if (share.failure === "errored" || ((share.failure === "rejected" || drop) && reachesTargets(facts, firing)))
      return { ...measureFailures(share, "warning", values.critical), raised: { drop } };
  }
  return measureFailures(shares[0] ?? null, "warning", values.critical);
}

/** A target at its length limit keeps only some of what it is sent. */
function fullTargetWords({ routes }: QueueFacts): string {
  const full = routes.deadLettersTo.filter(({ queue }) => limitReached(queue, -Infinity)?.hard).map(({ queue }) => queue.name);
  return full.length > 0 ? ` There is no room left in ${list(full)}, so not all dead letters are kept there.` : "";
}

function judgeSource(facts: QueueFacts, { failures, raised }: Measured, { values }: Input): QueueVerdict {
  const { routes } = facts;
  if (!failures) return clear("no dead-letter route");
  if (!raised) return clear(failures.raised ? "what left is not known to be dead-lettered" : whyNotRaised(failures, "nothing is failing"));
  const { drop } = raised;
  const { failure, share, perSecond } = failures;
  const describe = () => {
    const targets = list((failure === "errored" ? routes.errorQueues : routes.deadLettersTo).map(({ queue }) => queue.name));
    const how = failure === "errored" ? "fail and are moved to" : drop ? "are dead-lettered to" : "are rejected into";
    const why = `${percent(share)} of its messages (${rate(perSecond)}) ${how} ${targets}, ${usualShare(failures)}.${fullTargetWords(facts)}`;
    const nextStep = `Read the consumers' logs and the newest messages in ${targets}, and check what was last deployed.`;
    return {
      what: drop ? "is dead-lettering waiting messages" : "is failing messages",
      cause: drop ? { ...drop.cause, why: `${why} ${drop.cause.why}.` } : withFailingConsumer(facts, { id: "rejects-rose", why, nextStep }),
      figures: [shareFigure("Dead letters", failures)],
    };
  };
  return breach(share >= values.critical ? "critical" : "warning", describe, { forSeconds: drop?.forSeconds ?? restOfFor(failures) });
}

/** Where a source can be counted it is judged there, so that a shared target does not merge its sources' incidents. */
function hasCountedSources({ routes }: QueueFacts): boolean {
  const sources = routes.errorSource ? [routes.errorSource] : routes.deadLettersFrom;
  return sources.length > 0 && !sources.some(isDepthOnly);
}

function measureTarget(facts: QueueFacts, { values, baseline }: Input): Measured {
  const canLearn = baseline && baseline.weight >= SUSTAINED_SECONDS && !hasCountedSources(facts);
  const limit = values.per_second ?? (canLearn ? Math.max(FLOOR_PER_SECOND, (meanOf(baseline) ?? 0) * TIMES_USUAL) : null);
  const value = facts.flow && facts.flow.arrived / facts.flow.seconds;
  const learnedFrom = (limit ?? 0) > FLOOR_PER_SECOND ? "its usual inflow" : undefined;
  return { unit: "rate", value, limit, setting: "per_second", learnedFrom, warning: limit, critical: null, failures: null };
}

/** The test of a share of failures, with seconds in the place of traffic. */
function isRate({ activity: { window } }: QueueFacts, perSecond: number): boolean {
  const log = newFailureLog();
  window.samples.reduce((from, to) => {
    const { arrived, seconds } = flowBetween(from, to);
    logFailures(log, arrived, seconds, seconds);
    return to;
  });
  return excessFailures(log, perSecond).excess >= EXCESS_FAILURES;
}

function judgeTarget(facts: QueueFacts, { value, limit }: Measured, { baseline, firing }: Input): QueueVerdict {
  const { flow, routes } = facts;
  if (!flow || value === null || limit === null)
    return clear(
      hasCountedSources(facts) ? "its failures are judged on the queues that they come from" : "its usual inflow is not known yet",
    );
  const usual = (baseline && meanOf(baseline)) ?? 0;
  if (value < limit * (firing ? RECOVERY : 1)) return clear("the inflow is under the limit");
  if (!firing && !isRate(facts, limit * RECOVERY)) return clear("they are too few, or too much at one moment, to be a rate");
  const sources = routes.deadLettersFrom.map(({ queue }) => queue.name);
  return breach("warning", () => ({
    what: "is taking in failed messages",
    cause: {
      id: "rejects-rose",
      why: `Failures arrive at ${rate(value)}, normally ${rate(usual)}${sources.length > 0 ? `, from ${list(sources)}` : ""}.`,
      nextStep: "Read the headers of its newest messages: they name the queue that each failed on, and why.",
    },
    figures: [{ label: "Failures", value: rate(value), threshold: rate(limit) }],
  }));
}

export const deadLetterRate = defineQueueRule({
  id: "dead-letter-rate",
  about: "Far more messages than normal are dead-lettered, or moved to an error queue.",
  quantity: "Dead letters",
  roles: ["work", "polled", "dead-letter", "error"],
  needs: ["flow", "accounts", "failure-counts", "routes"],
  settings,
  learns: { value: (_, stretch) => stretch.arrived / stretch.seconds },
  measure: (facts, input) => (takesFailures(facts.role) ? measureTarget : measureSource)(facts, input),
  judge: (facts, measured, input) => (takesFailures(facts.role) ? judgeTarget : judgeSource)(facts, measured, input),
});
