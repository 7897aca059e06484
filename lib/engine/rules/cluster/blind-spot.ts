import type { ClusterFacts } from "@/lib/engine/observe/cluster/observe";
import { type Breach, type Finding, breach, holds, unknown } from "@/lib/engine/rules/verdict";
import type { BlindSpot } from "@/lib/rabbitmq/snapshot";
import { list } from "@/lib/text/quantities";
import { defineClusterRule, sentence, wholeCluster } from "@/lib/engine/rules/cluster-rule";

/** A busy broker fails a listing now and then. */
const FAILING_SECONDS = 60;

export const blindSpot = defineClusterRule({
  id: "blind-spot",
  scope: "cluster",
  about: "The broker answers, but some or all of its queues go unwatched.",
  settings: holds(15, 30),
  judge(facts) {
    const { unreachableSince, problem, blindSpots } = facts.reachability;
    if (unreachableSince !== null) return unknown("the broker cannot be reached");
    const hiding = blindSpots.filter(({ hidesQueues }) => hidesQueues);
    if (hiding.length > 0) return [finding(hiding, facts, problem?.kind === "too-large" ? { holdSeconds: 0 } : {})];
    if (!problem) return [];
    return [finding([{ ...problem, rulesOff: [] }], facts, { holdSeconds: problem.kind === "too-large" ? 0 : FAILING_SECONDS })];
  },
});

function finding(spots: Pick<BlindSpot, "message" | "fix" | "rulesOff">[], facts: ClusterFacts, more: Partial<Breach>): Finding {
  const describe = () => {
    const rulesOff = [...new Set(spots.flatMap((spot) => spot.rulesOff))];
    return {
      cause: "blind-spot",
      title: `Thump cannot watch every queue on ${facts.cluster}`,
      summary: `${spots.map(({ message }) => sentence(message)).join(" ")} A fault there would raise no alert.`,
      timeLeft: null,
      nextStep: [...new Set(spots.map(({ fix }) => fix))].join("\n"),
      figures: rulesOff.length > 0 ? [{ label: "Rules switched off", value: list(rulesOff, 5) }] : [],
    };
  };
  return { subject: wholeCluster(facts), verdict: breach("warning", describe, more) };
}
