/** Moves the alerts of the cluster rules on by one poll. */
import { valuesOf } from "@/lib/config/resolve";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import type { QueueState } from "@/lib/engine/observe/queue/state";
import { servicesOf } from "@/lib/engine/observe/services/state";
import type { Finding } from "@/lib/engine/rules/cluster-rule";
import { type ClusterResult, configOf } from "@/lib/engine/rules/evaluate-cluster";
import { CLUSTER_NEEDS, unlessEvidenceLost } from "@/lib/engine/rules/needs";
import type { ResolvedConfig } from "@/lib/engine/rules/resolved-config";
import { subjectKey } from "@/lib/engine/rules/subject";
import { activeAlerts } from "./alert-state";
import { type Evaluation, advance, endAlert } from "./alerts";

/** `gone` are the queues that have just been deleted. */
export function advanceClusterAlerts(
  evaluation: Evaluation,
  results: ClusterResult[],
  facts: ClusterFacts,
  resolved: ResolvedConfig,
  gone: QueueState[],
): void {
  const { alertState, now } = evaluation;
  const goneKeys = gone.length > 0 ? new Set(gone.map(({ key }) => key)) : null;

  function advanceOn({ rule, lacked }: ClusterResult, { subject, verdict, services }: Finding): void {
    const key = subjectKey(subject);
    const config = configOf(subject, resolved, facts);
    const override = config.rules[rule.id];
    if (override?.enabled.value === false) return endAlert(evaluation, key, rule.id, "switched-off");
    const isGone = goneKeys?.has(key) || (rule.outlivesQueue && verdict.kind === "clear" && !facts.queueStates.queues[key]);
    if (isGone && verdict.kind !== "breach") return endAlert(evaluation, key, rule.id, "deleted");
    advance(evaluation, {
      key,
      subject: { ...subject, cluster: facts.cluster },
      rule: rule.id,
      verdict: unlessEvidenceLost(verdict, CLUSTER_NEEDS, lacked, alertState.active[key]?.[rule.id]),
      lacked,
      durations: valuesOf(rule.settings, override),
      config,
      services: services ?? servicesOf(facts.services, key),
    });
  }

  const earlier = activeAlerts(alertState);
  for (const result of results) {
    for (const finding of result.findings) advanceOn(result, finding);
    for (const { rule, active } of earlier)
      if (rule === result.rule.id && active.judgedAt !== now) advanceOn(result, { subject: active.subject, verdict: result.otherwise });
  }
}
