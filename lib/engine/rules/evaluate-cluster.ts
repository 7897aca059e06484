/** Runs the rules that judge the whole cluster at once. It changes nothing. */
import { type QueuePolicy, valuesOf } from "@/lib/config/resolve";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import type { ClusterRule, ClusterRuleInput, Finding } from "./cluster-rule";
import { type AlertStatus, CLUSTER_NEEDS, type ClusterNeed, isFiring, missingUses, unmetNeed } from "./needs";
import { rulesNeeding } from "./registry";
import type { ResolvedConfig } from "./resolved-config";
import { type LocalSubject, subjectKey } from "./subject";
import { type Measure, type NoBreach, clear } from "./verdict";

export interface ClusterResult {
  rule: ClusterRule;
  findings: Finding[];
  /** The verdict on every subject that `findings` leaves out. */
  otherwise: NoBreach;
  /** Those of the rule's `uses` that are missing. */
  lacked: ClusterNeed[];
  measure(): Measure;
}

/** By subject key, then by rule id. */
type Alerts = Readonly<Record<string, Readonly<Record<string, AlertStatus>>>>;

/** A queue that does not exist is configured as a classic one of that name would be. */
export function configOf(subject: LocalSubject, config: ResolvedConfig, { queueStates }: ClusterFacts): QueuePolicy {
  if (subject.kind !== "queue") return { rules: config.clusterRules };
  const state = queueStates.queues[subjectKey(subject)];
  return state ? config.of(state) : config.resolve({ vhost: subject.vhost ?? "", name: subject.name, type: "classic" });
}

export function evaluateClusterRule(rule: ClusterRule, facts: ClusterFacts, config: ResolvedConfig, alerts: Alerts): ClusterResult {
  const input: ClusterRuleInput<ClusterRule["settings"]> = {
    values: valuesOf(rule.settings, config.clusterRules[rule.id]),
    valuesOn: (subject) => valuesOf(rule.settings, configOf(subject, config, facts).rules[rule.id]),
    firing: (subject) => isFiring(alerts[subjectKey(subject)]?.[rule.id]),
    policy: config.policy,
    rulesNeeding,
  };
  const found = config.offEverywhere.has(rule.id) ? [] : (unmetNeed(CLUSTER_NEEDS, rule, facts) ?? rule.judge(facts, input));
  return {
    rule,
    findings: Array.isArray(found) ? found : [],
    otherwise: Array.isArray(found) ? clear(rule.clearBecause) : found,
    lacked: missingUses(CLUSTER_NEEDS, rule, facts),
    measure: () => rule.measure(facts, input),
  };
}
