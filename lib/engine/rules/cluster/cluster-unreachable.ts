import { setting } from "@/lib/config/setting";
import { defineClusterRule, secondsSince, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { sentence } from "@/lib/engine/rules/description";
import { breach, durations } from "@/lib/engine/rules/verdict";
import { duration } from "@/lib/text/quantities";

/** One hung node makes every node's replies hang, until the poller has found out which it is. */
const FIND_HUNG_NODE_SECONDS = 20;

export const clusterUnreachable = defineClusterRule({
  id: "cluster-unreachable",
  scope: "cluster",
  about: "The broker answers none of Thump's requests, so nothing on it is watched.",
  quantity: "Unreachable for",
  clearBecause: "the broker answers",
  needs: [],
  settings: {
    // A broker that is back for less than this is still in the same outage, as in a crash loop.
    ...durations(15, 45),
    critical_after: setting("duration", 120, "With one URL for several nodes, how long it is only a warning: that node may be restarting."),
  },
  measure: (facts, { values }) => ({
    unit: "duration",
    value: secondsSince(facts.reachability.unreachableSince ?? facts.now, facts),
    limit: values.for,
    setting: "for",
  }),
  judge(facts, { values: { critical_after } }) {
    const { unreachableSince, problem, seenAt } = facts.reachability;
    if (unreachableSince === null || !problem) return [];
    const seconds = secondsSince(unreachableSince, facts);
    const mayBeOneNode = facts.nodes.all.length > 1 && problem.addressesTried === undefined && seconds < critical_after;
    const history =
      seenAt === null ? "Thump has never seen its queues." : `Its queues were last seen ${duration(secondsSince(seenAt, facts))} ago.`;
    const describe = () => ({
      cause: problem.kind,
      title: `Thump cannot reach ${facts.cluster}`,
      summary: `${sentence(problem.message)} ${history} Nothing there is watched, and open alerts stay open.`,
      timeLeft: null,
      nextStep: problem.fix,
      figures: [{ label: "Unreachable for", value: duration(seconds) }],
    });
    const mayBeOneHung = problem.kind === "timeout" && facts.nodes.all.length > 1;
    const verdict = breach(mayBeOneNode ? "warning" : "critical", describe, mayBeOneHung ? { forSeconds: FIND_HUNG_NODE_SECONDS } : {});
    return [{ subject: wholeCluster(facts), verdict }];
  },
});
