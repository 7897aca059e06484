import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import type { HeldBeforeBreak } from "@/lib/engine/observe/queue/state";
import { type Finding, defineClusterRule } from "@/lib/engine/rules/cluster-rule";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { queueSubject } from "@/lib/engine/rules/subject";
import { anyOf, breach, durations } from "@/lib/engine/rules/verdict";
import { count, plural } from "@/lib/text/quantities";

const heldIn = ({ queueStates }: ClusterFacts): HeldBeforeBreak[] => Object.values(queueStates.heldBeforeBreak ?? {});

function describe({ name, node, durable, messages }: HeldBeforeBreak, lost: number): Diagnosis {
  const why = durable ? "A classic queue keeps only persistent messages through a restart" : "It is not durable, so a restart deletes it";
  const remedy = durable ? "publish them" : "declare the queue durable, and publish";
  return {
    cause: durable ? "transient-messages" : "transient-queue",
    title: `${name} lost ${lost < messages ? "at least " : ""}${plural(lost, "message")} when ${node} restarted`,
    summary: `It held ${count(messages)} before, and no consumer took those that are gone. ${why}.`,
    timeLeft: null,
    nextStep: `Have them sent again. To keep the next ones, ${remedy} as persistent (delivery mode 2), or use a quorum queue.`,
    figures: [{ label: "Lost", value: count(lost) }],
  };
}

export const restartLoss = defineClusterRule({
  id: "restart-loss",
  scope: "queue",
  about: "A node's restart has lost the messages that waited in one of its classic queues.",
  quantity: "Queues that have just lost messages in a restart",
  clearBecause: "no restart has lately lost its messages",
  needs: ["queues", "nodes", "settled"],
  outlivesQueue: true,
  settings: durations(0, 0),
  measure: (facts) => anyOf(heldIn(facts).filter(({ loss }) => loss).length),
  // The loss is over, and nothing is saved by waking somebody.
  judge: (facts) =>
    heldIn(facts).flatMap((held): Finding[] => {
      const { loss } = held;
      return loss ? [{ subject: queueSubject(held), verdict: breach("warning", () => describe(held, loss.messages)) }] : [];
    }),
});
