import { matchesAny } from "@/lib/config/glob";
import type { Policy } from "@/lib/config/policy";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import { type ClusterRule, type Finding, breach, holds, unknown } from "@/lib/engine/rules/verdict";

export interface Expectations {
  cluster: string;
  policy: Policy;
  queueStates: QueueStates;
}

const ID = "queue-missing";

export const queueMissing: ClusterRule<Expectations> = {
  id: ID,
  scope: "queue",
  about: "No queue has a name that the entry's `match` gives.",
  settings: holds(30, 0),
  judge({ cluster, policy, queueStates }) {
    const entries = policy.queues.filter(({ rules, match }) => rules[ID]?.enabled.value && matchesAny(match.value.cluster, cluster));
    if (entries.length === 0) return [];
    if (queueStates.connectedAt === null || queueStates.blindBecause !== null)
      return unknown(queueStates.blindBecause ?? "the queues have not been listed");
    const queues = Object.values(queueStates.queues).map(({ queue }) => queue);
    const names = new Set(queues.map(({ name }) => name));

    return entries.flatMap(({ match: { value: match, origin } }) =>
      (match.name ?? []).flatMap((name): Finding[] => {
        const glob = [name];
        if (!match.vhost && names.has(name)) return [];
        if (queues.some((queue) => matchesAny(match.vhost, queue.vhost) && matchesAny(glob, queue.name))) return [];
        const verdict = breach("critical", () => ({
          cause: "queue-missing",
          title: `${name} is missing`,
          summary: `The broker has no such queue, so whatever is published for it is dropped. It is expected by ${origin.file}:${origin.line}.`,
          timeLeft: null,
          nextStep: "Restart the service that declares it, or declare it and its bindings again. Then find what deleted it.",
          figures: [],
        }));
        return [{ subject: { kind: "queue", vhost: match.vhost?.[0] ?? "/", name }, verdict }];
      }),
    );
  },
};
