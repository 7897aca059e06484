import { type EffectiveRule, effectiveRules } from "@/lib/config/effective";
import type { Policy } from "@/lib/config/policy";
import type { QueueKey } from "@/lib/config/resolve";
import { CLUSTER_RULES } from "@/lib/engine/rules/cluster/registry";
import { appliesTo } from "@/lib/engine/rules/evaluate-queue";
import { RULES } from "@/lib/engine/rules/registry";
import { ResolvedConfig } from "@/lib/engine/rules/resolved-config";
import type { ClusterView } from "./cluster-view";
import { CORE_RULES, type QueueView } from "./queue-view";
import type { VerdictView } from "./verdict-view";

export interface AppliedRule extends EffectiveRule {
  /** Null where it judges this queue. */
  idleBecause: string | null;
  /** What the verdict's value measures. */
  quantity: string;
  /** Null for a queue that Thump has not judged. */
  verdict: VerdictView | null;
}

const isCore = ({ id }: EffectiveRule): number => Number(CORE_RULES.some((core) => core === id));

/** A cluster rule that has no finding on a queue is clear there, unless it is unknown everywhere. */
function clusterRuleVerdict(id: string, cluster: ClusterView | null): VerdictView | null {
  const overall = cluster?.verdicts?.[id];
  const rule = CLUSTER_RULES.find((one) => one.id === id);
  if (!overall || !rule) return null;
  if (overall.state === "unknown" || overall.state === "clear") return overall;
  return { ...overall, state: "clear", reason: "it finds nothing wrong with this queue", value: 0 };
}

/** Each rule's thresholds and verdict on one queue, the core rules first. The views are null for a queue not yet seen. */
export function appliedRules(policy: Policy, queue: QueueKey, view: QueueView | null, cluster: ClusterView | null): AppliedRule[] {
  const config = new ResolvedConfig(policy, queue.cluster).resolve(queue);
  const role = config.role?.value ?? view?.role;

  function whyIdle({ id, offAt }: EffectiveRule, onlyIfConfigured: boolean): string | null {
    if (offAt) return "switched off";
    if (onlyIfConfigured && !config.rules[id]) return "runs only where the config names it";
    const enabled = config.enabled.find((rule) => rule.id === id);
    return !enabled || !role || appliesTo(enabled, role) ? null : `not for a ${role} queue`;
  }

  return effectiveRules(policy, RULES, queue, view?.learned ?? {})
    .sort((one, other) => isCore(other) - isCore(one))
    .map((effective) => {
      const { id, offAt } = effective;
      const { quantity = id, onlyIfConfigured = false } = RULES.find((rule) => rule.id === id) ?? {};
      const idleBecause = whyIdle(effective, onlyIfConfigured);
      const verdict: VerdictView | null = idleBecause
        ? { state: "off", reason: idleBecause, unit: "count", value: null, limit: null, origin: offAt ?? "default" }
        : view && (view.verdicts?.[id] ?? clusterRuleVerdict(id, cluster));
      return { ...effective, idleBecause, quantity, verdict };
    });
}

export interface RuleVerdict extends Pick<AppliedRule, "id" | "about" | "quantity"> {
  scope: "queue" | "cluster";
  verdict: VerdictView;
}

/** The verdict of each rule that judges the whole cluster at once, on its worst subject. */
export function clusterRuleVerdicts(cluster: ClusterView | null): RuleVerdict[] {
  return CLUSTER_RULES.flatMap(({ id, about, quantity, scope }) => {
    const verdict = cluster?.verdicts?.[id];
    return verdict ? [{ id, about, quantity, scope, verdict }] : [];
  });
}
