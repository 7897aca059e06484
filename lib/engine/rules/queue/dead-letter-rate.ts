import { type Values, setting } from "@/lib/config/setting";
import type { Diagnosis } from "@/lib/engine/incidents/incident";
import { consumersOf } from "@/lib/engine/observe/queue/clients";
import { type Drop, dropCause } from "@/lib/engine/rules/drop-cause";
import { type QueueFacts, failuresOf, isDepthOnly } from "@/lib/engine/baselines/queue/facts";
import { takesFailures } from "@/lib/engine/observe/queue/role";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose, shareFigure, usualShare } from "@/lib/engine/diagnose/diagnose";
import { type Verdict, breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { type Failure, type FailureShare, beyondChance, isSpread } from "@/lib/signals/failure-share";
import { recentFlow } from "@/lib/signals/flow";
import { list, percent, rate } from "@/lib/text/quantities";

const settings = {
  ...holds(10, 30),
  baseline: setting("share", null, "The share of messages that normally fails. Learned if not set."),
  warning: setting("share", null, "The share that warns. If not set, three times the baseline and at least 5%."),
  critical: setting("share", 0.9, "The share at which work has all but stopped."),
  per_second: setting(
    "rate",
    null,
    "On a dead-letter or error queue: the inflow that warns. Learned if not set and its sources cannot be counted.",
  ),
};
type Tuned = Values<typeof settings>;

const FLOOR = 0.05;
const FLOOR_PER_SECOND = 0.1;
const TIMES_USUAL = 3;
const SHORTEST_BASELINE_SECONDS = 45;

/** Over a shorter span, one round of late statistics could pass for more drops than there are rejects. */
const RANKING_SECONDS = 60;

/** Each way in which this queue sheds failures into another, the worst first. */
export function shedding(facts: QueueFacts, { baseline, warning, critical }: Partial<Tuned>, firing = false): FailureShare[] {
  const { deadLettersTo, errorQueues } = facts.routes;
  const ways: Failure[] = deadLettersTo.length > 0 ? ["rejected", "dropped"] : [];
  if (errorQueues.length > 0) ways.push("errored");
  const found: FailureShare[] = [];
  for (const way of ways) {
    let share = failuresOf(facts, way, { floor: FLOOR, baseline, threshold: warning, firing });
    if (share && critical && critical < share.threshold && share.baseline < critical)
      share = failuresOf(facts, way, { floor: FLOOR, baseline, threshold: critical, firing });
    if (share) found.push(share);
  }
  const lately = ({ failure }: FailureShare): number => recentFlow(facts.activity.window.samples, RANKING_SECONDS)?.[failure] ?? 0;
  return found.sort((a, b) => Number(b.raised) - Number(a.raised) || (a.raised ? lately(b) - lately(a) : b.share - a.share));
}

function judgeSource(facts: QueueFacts, values: Tuned, firing: boolean): Verdict {
  for (const way of shedding(facts, values, firing)) {
    if (!way.raised) break;
    const drop = way.failure === "dropped" ? dropCause(facts, way.share) : undefined;
    if (drop !== null && !drop?.refused) return breachBy(facts, way, drop, values);
  }
  return clear();
}

function breachBy(facts: QueueFacts, worst: FailureShare, drop: Drop | undefined, values: Tuned): Verdict {
  const { deadLettersTo, errorQueues } = facts.routes;
  const describe = (): Diagnosis => {
    const targets = list((worst.failure === "errored" ? errorQueues : deadLettersTo).map(({ queue }) => queue.name));
    const how = worst.failure === "errored" ? "fail and are moved to" : drop ? "are dead-lettered to" : "are rejected into";
    return diagnose(facts, {
      cause: drop?.cause ?? "rejects-rose",
      what: drop ? "is dead-lettering waiting messages" : "is failing messages",
      why: `${percent(worst.share)} of its messages (${rate(worst.perSecond)}) ${how} ${targets}, ${usualShare(worst)}.${drop ? ` ${drop.why}.` : ""}`,
      nextStep: drop?.nextStep ?? `Read the consumers' logs and the newest messages in ${targets}, and check what was last deployed.`,
      figures: [shareFigure("Dead letters", worst)],
    });
  };
  return breach(worst.share >= values.critical ? "critical" : "warning", describe, { holdSeconds: drop?.holdSeconds });
}

/** Where a source can be counted it is judged there, so that a shared target does not merge its sources' incidents. */
function inflowThreshold({ routes, clients, activity: { habits } }: QueueFacts, { per_second }: Tuned): number | null {
  if (per_second !== null) return per_second;
  const sources = routes.errorSource ? [routes.errorSource] : routes.deadLettersFrom;
  const counted = sources.length > 0 && !sources.some((source) => isDepthOnly(source.queue, consumersOf(clients, source)));
  if (counted || habits.arrivalsPerSecond.seconds < SHORTEST_BASELINE_SECONDS) return null;
  return Math.max(FLOOR_PER_SECOND, habits.arrivalsPerSecond.mean * TIMES_USUAL);
}

function judgeTarget(facts: QueueFacts, values: Tuned, firing: boolean): Verdict {
  const {
    flow,
    flowStart,
    activity: {
      window: { samples },
      habits,
    },
    routes,
  } = facts;
  const threshold = inflowThreshold(facts, values);
  if (!flow || threshold === null) return clear();
  const usual = Math.min(habits.arrivalsPerSecond.mean, threshold / TIMES_USUAL);
  const perSecond = flow.arrived / flow.seconds;
  const raised = firing
    ? perSecond > (usual + threshold) / 2
    : perSecond >= threshold &&
      flow.arrived >= beyondChance(usual * flow.seconds) &&
      isSpread(samples, flowStart, samples.length - 1, "arrived", flow.arrived);
  if (!raised) return clear();
  const sources = routes.deadLettersFrom.map(({ queue }) => queue.name);
  return breach("warning", () =>
    diagnose(facts, {
      cause: "rejects-rose",
      what: "is taking in failed messages",
      why: `Failures arrive at ${rate(perSecond)}, normally ${rate(habits.arrivalsPerSecond.mean)}${sources.length > 0 ? `, from ${list(sources)}` : ""}.`,
      nextStep: "Read the headers of its newest messages: they name the queue that each failed on, and why.",
      figures: [{ label: "Failures", value: rate(perSecond), threshold: rate(threshold) }],
    }),
  );
}

export const deadLetterRate = defineQueueRule({
  id: "dead-letter-rate",
  about: "Far more messages than normal are dead-lettered, or moved to an error queue.",
  roles: ["work", "polled", "dead-letter", "error"],
  settings,
  judge(facts, values, firing) {
    if (!facts.flow) return unknown("too few samples");
    return takesFailures(facts.role) ? judgeTarget(facts, values, firing) : judgeSource(facts, values, firing);
  },
  gauge(facts, values) {
    if (takesFailures(facts.role)) {
      const value = facts.flow && facts.flow.arrived / facts.flow.seconds;
      return { unit: "rate", value, warning: inflowThreshold(facts, values), critical: null, note: null };
    }
    const [worst] = shedding(facts, values);
    const note = facts.depthOnly ? "its consumers' protocol has no counters" : facts.flow ? "no dead-letter route" : "too few samples";
    return {
      unit: "share",
      value: worst?.share ?? null,
      warning: worst?.threshold ?? null,
      critical: values.critical,
      note: worst ? null : note,
    };
  },
});
