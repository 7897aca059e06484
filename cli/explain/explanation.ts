/** What `thump explain` knows of one queue. */
import { type Policy, SEVERITIES, type Severity } from "@/lib/config/policy";
import { type QueueKey, type QueuePolicy, queuePolicy } from "@/lib/config/resolve";
import { alertMatches } from "@/lib/engine/notify/match";
import { type Target, fallbackTargets, routedTargets } from "@/lib/engine/notify/routes";
import { type Silence, silencedNow } from "@/lib/engine/notify/silence";
import type { Alert } from "@/lib/engine/incidents/incident";
import type { Gauge, QueueView } from "@/lib/engine/views/queue-view";
import { type AppliedRule, type RuleVerdict, appliedRules, clusterRuleVerdicts } from "@/lib/engine/views/applied-rules";
import type { ClusterView } from "@/lib/engine/views/cluster-view";

export interface ExplainedRule extends AppliedRule {
  /** The present value, for the core rules. */
  now: Gauge | null;
  told: { severity: Severity; targets: Target[]; silenced: boolean }[];
}

export interface Explanation extends Omit<QueuePolicy, "rules"> {
  queue: QueueKey;
  /** Null where Thump has not seen the queue. */
  view: QueueView | null;
  rules: ExplainedRule[];
  /** The rules on nodes, publishers and links, which can hold a queue's alerts back. */
  clusterRules: RuleVerdict[];
  /** The past moment that it is about. Null is now. */
  at: number | null;
}

interface Known extends Pick<Explanation, "queue" | "view" | "at"> {
  policy: Policy;
  cluster: ClusterView | null;
  silences: Silence[];
}

export function explain({ policy, queue, view, cluster, silences, at }: Known): Explanation {
  const { rules, ...labels } = queuePolicy(policy, queue);
  const quiet = silencedNow(silences, policy.maintenance, at ?? Date.now());

  function told({ id, severity: fixed }: AppliedRule): ExplainedRule["told"] {
    return (fixed ? [fixed.value] : SEVERITIES).map((severity) => {
      // Routing looks at nothing else.
      const alert = {
        rule: id,
        severity,
        team: labels.team?.value ?? view?.team ?? null,
        services: view?.services,
        subject: { kind: "queue", ...queue },
      } as Partial<Alert> as Alert;
      const targets = routedTargets(policy, alert) ?? fallbackTargets(policy, alert);
      return { severity, targets, silenced: quiet.some((match) => alertMatches(match, alert)) };
    });
  }

  const gauges: Partial<Record<string, Gauge>> = view?.gauges ?? {};
  return {
    queue,
    view,
    at,
    clusterRules: clusterRuleVerdicts(cluster).filter(({ scope }) => scope === "cluster"),
    ...labels,
    rules: appliedRules(policy, queue, view, cluster).map((rule) => ({ ...rule, now: gauges[rule.id] ?? null, told: told(rule) })),
  };
}
