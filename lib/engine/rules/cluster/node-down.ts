import { setting } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { type NodeRecord, lostNodes } from "@/lib/engine/observe/cluster/nodes";
import { ONE_NODE_GRACE_SECONDS, defineClusterRule, nodeSubject, secondsSince } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import { SHORTEST_STALL_SECONDS } from "@/lib/signals/timing";
import { count, duration, list, plural } from "@/lib/text/quantities";

export const nodeDown = defineClusterRule({
  id: "node-down",
  scope: "cluster",
  about: "A node of the cluster is down, cut off or not answering.",
  quantity: "Nodes away",
  clearBecause: "every node is running",
  needs: ["nodes"],
  settings: {
    ...durations(5, 30),
    critical_after: setting("duration", ONE_NODE_GRACE_SECONDS, "How long one node alone may be away before it is critical."),
  },
  measure: ({ nodes }) => anyOf(lostNodes(nodes).length),
  judge(facts, { values: { critical_after } }) {
    const lost = lostNodes(facts.nodes);
    return lost.map((record) => {
      const lostAt = record.lostAt ?? facts.now;
      const graceSeconds = lost.length > 1 ? 0 : critical_after - secondsSince(lostAt, facts);
      // A hang counts from the last listing of queues, since it takes the poller some polls to find out which node hangs.
      const since = Math.min(lostAt, facts.reachability.seenAt ?? lostAt);
      const hang = record.node.state === "unresponsive" ? { since, forSeconds: SHORTEST_STALL_SECONDS } : {};
      const verdict = breach(graceSeconds > 0 ? "warning" : "critical", () => describe(record, lost, graceSeconds, facts), hang);
      return { subject: nodeSubject(record), verdict };
    });
  },
});

function describe({ node, lostAt }: NodeRecord, lost: NodeRecord[], graceSeconds: number, facts: ClusterFacts): Diagnosis {
  const hung = node.state === "unresponsive";
  const names = list(lost.map((record) => record.node.name));
  const total = facts.nodes.all.length;
  const running = `${count(total - lost.length)} of ${count(total)}`;
  const state = hung ? "not answering" : "down";
  const evidence = hung ? "The cluster still counts it, so whatever waits on it hangs." : "It has stopped, or the others cannot reach it.";
  return {
    cause: hung ? "node-unresponsive" : "node-down",
    title: lost.length > 1 ? `${names} are ${state}` : `${node.name} is ${state}`,
    summary: `${lost.length > 1 ? "" : `${evidence} `}Nodes running: ${running}. ${effectOnQueues(facts)}`.trim(),
    timeLeft: graceSeconds > 0 ? `This turns critical in ${duration(graceSeconds)}, or at once if another node goes.` : null,
    nextStep: hung
      ? `Check the host of ${names} for a frozen process, swapping or a network fault. Stopping it lets the others carry on.`
      : `Unless this is planned, check the host and log of ${names} and start RabbitMQ there. Stop no other node until then.`,
    figures: [
      { label: "Nodes running", value: running },
      { label: "Away for", value: duration(secondsSince(lostAt ?? facts.now, facts)) },
    ],
  };
}

function effectOnQueues({ availability: { current, impaired } }: ClusterFacts): string {
  if (!current) return "Thump cannot list the queues meanwhile.";
  const atRisk = impaired.filter(({ kind }) => kind === "at-risk").length;
  const stopped = impaired.filter(({ kind }) => kind !== "at-risk").map(({ name }) => name);
  const effects = [];
  if (stopped.length > 0) effects.push(`${plural(stopped.length, "queue")} stopped: ${list(stopped)}.`);
  if (atRisk > 0) effects.push(`${plural(atRisk, "replicated queue")} would stop with one more member lost.`);
  return effects.join(" ");
}
