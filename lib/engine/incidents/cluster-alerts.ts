import type { Policy, RuleOverride } from "@/lib/config/policy";
import { type QueuePolicy, queuePolicy, valuesOf } from "@/lib/config/resolve";
import type { Settings, Values } from "@/lib/config/setting";
import { type Evaluation, advance, endAlert, activeAlerts } from "./alerts";
import { subjectKey } from "./alert-state";
import { type Context, tuningOf } from "@/lib/engine/observe/queue/lookups";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import { type ClusterRule, type Finding, type Holds, type Verdict, clear } from "@/lib/engine/rules/verdict";

export interface Surroundings {
  cluster: string;
  policy: Policy;
  queueStates: QueueStates;
  context: Context;
  /** The keys of queues that have just been deleted. */
  gone: ReadonlySet<string>;
}

const resolved = new WeakMap<RuleOverride | Settings, Values<Settings & Holds>>();

function valuesFor<Facts>({ settings }: ClusterRule<Facts>, override: RuleOverride | undefined): Values<Settings & Holds> {
  let values = resolved.get(override ?? settings);
  if (!values) resolved.set(override ?? settings, (values = valuesOf(settings, override)));
  return values;
}

function configOf(subject: Finding["subject"], { cluster, policy, queueStates, context }: Surroundings): QueuePolicy {
  if (subject.kind !== "queue") return { rules: context.clusterRules };
  const memory = queueStates.queues[subjectKey(subject)];
  return memory
    ? tuningOf(context, memory)
    : queuePolicy(policy, { cluster, vhost: subject.vhost ?? "", name: subject.name, type: "classic" });
}

function ask<Facts>({ alertState }: Evaluation, rule: ClusterRule<Facts>, facts: Facts, surroundings: Surroundings): Finding[] | Verdict {
  return rule.judge(
    facts,
    valuesFor(rule, surroundings.context.clusterRules[rule.id]),
    (subject) => Boolean(alertState.active[subjectKey(subject)]?.[rule.id]?.fired),
    (subject) => valuesFor(rule, configOf(subject, surroundings).rules[rule.id]),
  );
}

function settle<Facts>(evaluation: Evaluation, rule: ClusterRule<Facts>, { subject, verdict }: Finding, surroundings: Surroundings): void {
  const key = subjectKey(subject);
  const { rules, team, runbook } = configOf(subject, surroundings);
  const override = rules[rule.id];
  if (override?.enabled.value === false) return endAlert(evaluation, key, rule.id, "switched-off");
  if (surroundings.gone.has(key) && verdict.kind !== "breach") return endAlert(evaluation, key, rule.id, "deleted");
  advance(evaluation, {
    key,
    subject: { ...subject, cluster: surroundings.cluster },
    rule: rule.id,
    verdict,
    holds: valuesFor(rule, override),
    override,
    team: team?.value ?? null,
    runbook: runbook?.value ?? null,
  });
}

export function judgeCluster<Facts>(
  evaluation: Evaluation,
  rules: readonly ClusterRule<Facts>[],
  facts: Facts,
  surroundings: Surroundings,
): void {
  const tracked = activeAlerts(evaluation.alertState);
  const { offEverywhere } = surroundings.context;
  for (const rule of rules) {
    const found = offEverywhere.has(rule.id) ? clear() : ask(evaluation, rule, facts, surroundings);
    if (Array.isArray(found)) for (const finding of found) settle(evaluation, rule, finding, surroundings);
    for (const { rule: id, track } of tracked) {
      if (id !== rule.id || track.judgedAt === evaluation.now) continue;
      settle(evaluation, rule, { subject: track.subject, verdict: Array.isArray(found) ? clear() : found }, surroundings);
    }
  }
}
