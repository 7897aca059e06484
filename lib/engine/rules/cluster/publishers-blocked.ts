import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { publisherName } from "@/lib/engine/observe/cluster/publishers";
import { defineClusterRule, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import { count, list, plural } from "@/lib/text/quantities";

export const publishersBlocked = defineClusterRule({
  id: "publishers-blocked",
  scope: "cluster",
  about: "The broker has stopped reading from connections that publish, because of a memory or disk alarm.",
  quantity: "Connections blocked",
  clearBecause: "no connection is blocked",
  needs: ["connections"],
  settings: durations(10, 30),
  measure: ({ publishers }) => anyOf(publishers.blocked.length),
  judge(facts) {
    if (facts.publishers.blocked.length === 0) return [];
    return [{ subject: wholeCluster(facts), verdict: breach("critical", () => describe(facts)) }];
  },
});

function describe({ cluster, nodes, publishers: { blocked } }: ClusterFacts): Diagnosis {
  const alarms = nodes.all.flatMap(({ node }) => [
    ...(node.memoryAlarm ? [`the memory alarm on ${node.name}`] : []),
    ...(node.diskAlarm ? [`the disk alarm on ${node.name}`] : []),
  ]);
  const reason = alarms.length > 0 ? list(alarms) : "a memory or disk alarm";
  const names = list([...new Set(blocked.map(publisherName))]);
  return {
    cause: "blocked",
    title: `Publishers on ${cluster} are blocked`,
    summary: `${plural(blocked.length, "connection")} cannot publish because of ${reason}: ${names}. Their acks wait too.`,
    timeLeft: null,
    nextStep: "End the alarm: drain the longest queues, or give the node more memory or disk. Publishers then carry on by themselves.",
    figures: [{ label: "Connections blocked", value: count(blocked.length) }],
  };
}
