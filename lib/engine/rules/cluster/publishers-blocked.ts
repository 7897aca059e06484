import type { ClusterFacts } from "@/lib/engine/observe/cluster/observe";
import { publisherName } from "@/lib/engine/observe/cluster/publishers";
import type { Diagnosis } from "@/lib/engine/incidents/incident";
import { breach, clear, holds, unknown } from "@/lib/engine/rules/verdict";
import { count, list, plural } from "@/lib/text/quantities";
import { defineClusterRule, wholeCluster } from "@/lib/engine/rules/cluster-rule";
import { OF_BLOCKING } from "./symptoms";

export const publishersBlocked = defineClusterRule({
  id: "publishers-blocked",
  scope: "cluster",
  about: "The broker has stopped reading from connections that publish, because of a memory or disk alarm.",
  settings: holds(10, 30),
  judge(facts) {
    if (!facts.publishers.blockedCurrent) return unknown("the broker does not list its connections");
    if (facts.publishers.blocked.length === 0) return clear();
    return [{ subject: wholeCluster(facts), verdict: breach("critical", () => describe(facts)) }];
  },
  explains: (_own, { rule }) => OF_BLOCKING.has(rule),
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
