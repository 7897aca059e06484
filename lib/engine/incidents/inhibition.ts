import type { ClusterFacts } from "@/lib/engine/observe/cluster/observe";
import type { Kinship } from "./grouping";
import { subjectKey } from "./alert-state";
import { type Context, routesOf } from "@/lib/engine/observe/queue/lookups";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import { NO_ROUTES, type Routes } from "@/lib/engine/observe/queue/routes";
import { CLUSTER_RULES } from "@/lib/engine/rules/cluster/registry";

const EXPLAINERS = new Map(CLUSTER_RULES.filter((rule) => rule.explains).map((rule) => [rule.id, rule]));

/** Through dead-letter routes alone. */
export function queueKinship(queueStates: QueueStates, context: Context): Kinship {
  const routes = (key: string): Routes => (queueStates.queues[key] ? routesOf(context, queueStates.queues[key]) : NO_ROUTES);
  return {
    canExplain: () => false,
    explains: () => false,
    failureTargets: (key) => [...routes(key).deadLettersTo, ...routes(key).errorQueues].map((target) => target.key),
    failureSources: (key) => [...routes(key).deadLettersFrom, routes(key).errorSource].flatMap((source) => (source ? [source.key] : [])),
  };
}

/** Through the cluster's own troubles too. */
export const kinshipIn = (facts: ClusterFacts, queueStates: QueueStates, context: Context): Kinship => ({
  ...queueKinship(queueStates, context),
  canExplain: (rule) => EXPLAINERS.has(rule),
  explains(cause, { rule, subject }) {
    const queue = queueStates.queues[subjectKey(subject)]?.queue ?? null;
    return EXPLAINERS.get(cause.rule)?.explains?.(cause.subject, { rule, subject, queue }, facts) ?? false;
  },
});
