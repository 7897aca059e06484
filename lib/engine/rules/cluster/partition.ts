import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { count, list } from "@/lib/text/quantities";
import { defineClusterRule, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { followsNodeLoss } from "./symptoms";

const DIVERGING = "Each side may be taking changes that the other never sees.";

export const partition = defineClusterRule({
  id: "partition",
  scope: "cluster",
  about: "The cluster has split, and its sides carry on apart.",
  settings: holds(15, 30),
  judge(facts) {
    if (!facts.nodes.current) return unknown("the broker does not list its nodes");
    const split = facts.nodes.all.filter(({ node }) => node.partitionedFrom.length > 0);
    if (split.length === 0) return clear();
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
  explains: (_own, symptom, facts) => followsNodeLoss(symptom, facts),
});
