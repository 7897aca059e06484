import type { Impaired } from "@/lib/engine/observe/cluster/availability";
import { lostNodes } from "@/lib/engine/observe/cluster/nodes";
import { type Finding, defineClusterRule } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { queueSubject } from "@/lib/engine/rules/subject";
import { anyOf, breach, durations, unknown } from "@/lib/engine/rules/verdict";
import { count, list } from "@/lib/text/quantities";

export const quorumAtRisk = defineClusterRule({
  id: "quorum-at-risk",
  scope: "queue",
  about: "A quorum queue or stream has lost a member, and one more would stop it.",
  quantity: "Queues one member from stopping",
  clearBecause: "no replicated queue is one member from stopping",
  needs: ["queues"],
  uses: ["nodes"],
  // Longer than it takes a new queue's members to show as online, or a node to restart.
  settings: durations(60, 15),
  measure: ({ availability }) => anyOf(availability.impaired.filter(({ kind }) => kind === "at-risk").length),
  judge({ availability, nodes }, { firing }) {
    const nodesRunning = lostNodes(nodes).length === 0;
    return availability.impaired.flatMap((queue): Finding[] => {
      const subject = queueSubject(queue);
      // Losing the next member is no recovery.
      if (queue.kind !== "at-risk") return firing(subject) ? [{ subject, verdict: unknown("the queue has stopped") }] : [];
      return [{ subject, verdict: breach("warning", () => describe(queue), { alreadySo: queue.inherited && nodesRunning }) }];
    });
  },
});

function describe({ name, members, missing }: Impaired): Diagnosis {
  const online = count(members.length - missing.length);
  return {
    cause: "member-lost",
    title: `${name} is one member from stopping`,
    summary: `It still works, with ${online} of its ${count(members.length)} members online and without ${list(missing)}.`,
    timeLeft: null,
    nextStep: `Bring back or replace its member on ${list(missing)} before any other node is stopped.`,
    figures: [{ label: "Members online", value: `${online} of ${count(members.length)}` }],
  };
}
