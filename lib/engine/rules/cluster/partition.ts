import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { defineClusterRule, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import { count, list } from "@/lib/text/quantities";

const DIVERGING = "Each side may be taking changes that the other never sees.";

const splitNodes = ({ nodes }: ClusterFacts) => nodes.all.filter(({ node }) => node.partitionedFrom.length > 0);

export const partition = defineClusterRule({
  id: "partition",
  scope: "cluster",
  about: "The cluster has split, and its sides carry on apart.",
  quantity: "Nodes that report a split",
  clearBecause: "no node reports a split",
  needs: ["nodes"],
  settings: durations(15, 30),
  measure: (facts) => anyOf(splitNodes(facts).length),
  judge(facts) {
    const split = splitNodes(facts);
    if (split.length === 0) return [];
    const verdict = breach("critical", () => ({
      cause: "partition",
      title: `${facts.cluster} has split`,
      summary: `${split.map(({ node }) => `${node.name} has lost ${list(node.partitionedFrom)}.`).join(" ")} ${DIVERGING}`,
      timeLeft: null,
      nextStep: "Mend the network, choose the side to trust, and restart the nodes of the other side. What only they hold is lost.",
      figures: [{ label: "Nodes that report it", value: `${count(split.length)} of ${count(facts.nodes.all.length)}` }],
    }));
    return [{ subject: wholeCluster(facts), verdict }];
  },
});
