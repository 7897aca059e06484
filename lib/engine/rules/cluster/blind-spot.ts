import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { type ClusterRuleInput, type Finding, defineClusterRule, secondsSince, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { sentence } from "@/lib/engine/rules/description";
import { anyOf, breach, durations, type BreachOptions } from "@/lib/engine/rules/verdict";
import type { BlindSpot } from "@/lib/rabbitmq/snapshot";
import { list } from "@/lib/text/quantities";

/** A busy broker fails a listing now and then. */
const FAILING_SECONDS = 60;

export const blindSpot = defineClusterRule({
  id: "blind-spot",
  scope: "cluster",
  about: "The broker answers, but some or all of its queues go unwatched. It is critical once all have for 2 min.",
  quantity: "Reasons that queues go unwatched",
  clearBecause: "every queue is watched",
  needs: ["answers"],
  uses: ["overview"],
  settings: durations(15, 30),
  measure: ({ reachability: { blindSpots, problem } }) =>
    anyOf(blindSpots.filter(({ hidesQueues }) => hidesQueues).length || Number(problem !== null)),
  judge(facts, input) {
    const { problem, blindSpots } = facts.reachability;
    const hiding = blindSpots.filter(({ hidesQueues }) => hidesQueues);
    if (hiding.length > 0) return [finding(hiding, facts, input, problem?.kind === "too-large" ? { forSeconds: 0 } : {})];
    if (!problem) return [];
    return [finding([problem], facts, input, { forSeconds: problem.kind === "too-large" ? 0 : FAILING_SECONDS })];
  },
});

function finding(
  spots: Pick<BlindSpot, "message" | "fix" | "missing">[],
  facts: ClusterFacts,
  { rulesNeeding }: Pick<ClusterRuleInput<never>, "rulesNeeding">,
  more: BreachOptions,
): Finding {
  const { allHiddenSince } = facts.reachability;
  const describe = () => {
    const rulesOff = rulesNeeding(spots.flatMap(({ missing = [] }) => missing));
    return {
      cause: "blind-spot",
      title: `Thump cannot watch ${allHiddenSince === null ? "every" : "any"} queue on ${facts.cluster}`,
      summary: `${spots.map(({ message }) => sentence(message)).join(" ")} A fault there would raise no alert.`,
      timeLeft: null,
      nextStep: [...new Set(spots.map(({ fix }) => fix))].join("\n"),
      figures: rulesOff.length > 0 ? [{ label: "Rules switched off", value: list(rulesOff, 5) }] : [],
    };
  };
  const severity = allHiddenSince !== null && secondsSince(allHiddenSince, facts) >= LATE_SECONDS ? "critical" : "warning";
  return { subject: wholeCluster(facts), verdict: breach(severity, describe, more) };
}
