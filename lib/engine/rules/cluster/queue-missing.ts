import { matchesAny } from "@/lib/config/glob";
import type { Origin, Policy, QueueEntry } from "@/lib/config/policy";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { defineClusterRule } from "@/lib/engine/rules/cluster-rule";
import { queueSubject } from "@/lib/engine/rules/subject";
import { anyOf, breach, durations, unknown } from "@/lib/engine/rules/verdict";
import type { QueueId } from "@/lib/rabbitmq/snapshot";

const ID = "queue-missing";

const entriesFor = ({ cluster }: ClusterFacts, policy: Policy): QueueEntry[] =>
  policy.queues.filter(({ rules, match }) => rules[ID]?.enabled.value && matchesAny(match.value.cluster, cluster));

/** The names that the config expects and no queue has. */
function missingQueues(facts: ClusterFacts, policy: Policy): (QueueId & { origin: Origin })[] {
  const entries = entriesFor(facts, policy);
  if (entries.length === 0) return [];
  const queues = Object.values(facts.queueStates.queues).map(({ queue }) => queue);
  const names = new Set(queues.map(({ name }) => name));
  return entries.flatMap(({ match: { value: match, origin } }) =>
    (match.name ?? []).flatMap((name) => {
      const glob = [name];
      if (!match.vhost && names.has(name)) return [];
      if (queues.some((queue) => matchesAny(match.vhost, queue.vhost) && matchesAny(glob, queue.name))) return [];
      return [{ vhost: match.vhost?.[0] ?? "/", name, origin }];
    }),
  );
}

export const queueMissing = defineClusterRule({
  id: ID,
  scope: "queue",
  about: "No queue has a name that the entry's `match` gives.",
  quantity: "Expected queues missing",
  clearBecause: "no expected queue is missing",
  needs: ["queues", "settled"],
  onlyIfConfigured: true,
  settings: durations(30, 0),
  measure: (facts, { policy }) => anyOf(missingQueues(facts, policy).length),
  judge(facts, { policy }) {
    if (facts.queueStates.connectedAt === null) return unknown("the queues have not all been listed yet");
    return missingQueues(facts, policy).map((queue) => ({
      subject: queueSubject(queue),
      verdict: breach("critical", () => ({
        cause: "queue-missing",
        title: `${queue.name} is missing`,
        summary: `The broker has no such queue, so whatever is published for it is dropped. It is expected by ${queue.origin.file}:${queue.origin.line}.`,
        timeLeft: null,
        nextStep: "Restart the service that declares it, or declare it and its bindings again. Then find what deleted it.",
        figures: [],
      })),
    }));
  },
});
