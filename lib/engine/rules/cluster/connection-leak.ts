import { setting } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { headroomOf } from "@/lib/engine/observe/cluster/headroom";
import { gainOf, gainPerSecond, isLeaking } from "@/lib/engine/observe/services/open-count";
import type { UnusedConnections } from "@/lib/engine/observe/services/state";
import { type Finding, defineClusterRule } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { breach, durations } from "@/lib/engine/rules/verdict";
import { TIMES_USUAL } from "@/lib/signals/baseline";
import { DAY_SECONDS, DEPLOY_SECONDS } from "@/lib/signals/timing";
import { count, duration, rate } from "@/lib/text/quantities";

export const connectionLeak = defineClusterRule({
  id: "connection-leak",
  scope: "cluster",
  about: "A service keeps opening connections, and leaves them open unused.",
  quantity: "Most unused connections gained by one service",
  clearBecause: "no service keeps gaining unused connections",
  needs: ["channels", "connections", "settled"],
  settings: {
    ...durations(0, DEPLOY_SECONDS),
    warning: setting("count", 100, "How many unused connections a service must have gained, over at least a minute."),
  },
  measure: ({ services }, { values }) => ({
    unit: "count",
    value: Object.values(services.byName).reduce((most, { unused }) => Math.max(most, gainOf(unused?.count)), 0),
    limit: values.warning,
    setting: "warning",
  }),
  judge: (facts, { values }) =>
    Object.values(facts.services.byName).flatMap(({ name, unused }): Finding[] => {
      // The replicas of a service that scales out may each keep a spare connection or two.
      if (!unused || !isLeaking(unused.count, values.warning) || unused.count.open < TIMES_USUAL * unused.inUse) return [];
      const subject = { kind: "publisher", vhost: unused.vhost, name } as const;
      return [{ subject, verdict: breach("warning", () => describe(name, unused, facts)), services: [name] }];
    }),
});

function describe(service: string, unused: UnusedConnections, { nodes }: ClusterFacts): Diagnosis {
  const perSecond = gainPerSecond(unused.count);
  const descriptorsLeft = Math.min(...nodes.all.map(({ node }) => headroomOf(node, "descriptors") ?? Infinity));
  const secondsLeft = Math.round(Math.max(0, descriptorsLeft) / perSecond);
  return {
    cause: "connection-leak",
    title: `${service} is leaking connections`,
    summary: `It has ${count(unused.count.open)} open that have done nothing since their first minute, and has been gaining ${rate(perSecond)}. The newest is ${unused.newest}. Each takes memory and a file descriptor on the broker.`,
    timeLeft: secondsLeft < DAY_SECONDS ? `A node can run out of file descriptors in about ${duration(secondsLeft)}.` : null,
    nextStep: "Restarting it buys time. Then have it close each connection after use, or keep one open for all its work.",
    figures: [{ label: "Unused connections", value: count(unused.count.open) }],
  };
}
