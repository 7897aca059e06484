/** Puts rules' verdicts and the state of their alerts together, for people to read. */
import type { RuleOverride } from "@/lib/config/policy";
import { valuesOf } from "@/lib/config/resolve";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { diagnose } from "@/lib/engine/diagnose/diagnose";
import type { ActiveAlert, AlertState } from "@/lib/engine/incidents/alert-state";
import { forSecondsOf } from "@/lib/engine/incidents/alerts";
import type { JudgedQueue, QueueOutcome } from "@/lib/engine/incidents/queue-alerts";
import type { Finding } from "@/lib/engine/rules/cluster-rule";
import { type ClusterResult, configOf } from "@/lib/engine/rules/evaluate-cluster";
import { CLUSTER_NEEDS, unlessEvidenceLost } from "@/lib/engine/rules/needs";
import type { ResolvedConfig } from "@/lib/engine/rules/resolved-config";
import { subjectKey } from "@/lib/engine/rules/subject";
import type { Breach, Measure, NoBreach } from "@/lib/engine/rules/verdict";
import { duration } from "@/lib/text/quantities";
import type { VerdictView } from "./verdict-view";

type Standing = Pick<VerdictView, "state" | "reason">;

function viewOf({ state, reason }: Standing, measure: Measure | null, override: RuleOverride | undefined): VerdictView {
  if (!measure) return { state, reason, unit: "count", value: null, limit: null, origin: "default" };
  const { unit, value, limit, setting, learnedFrom } = measure;
  const origin = override?.settings[setting ?? ""]?.origin ?? (learnedFrom ? { learnedFrom } : "default");
  return { state, reason, unit, value: state === "unknown" ? null : value, limit, origin };
}

function withoutBreach({ kind, reason }: NoBreach, active: ActiveAlert | undefined): Standing {
  if (kind === "unknown" || !active?.fired) return { state: kind, reason };
  return { state: "recovering", reason: `${reason}; the alert resolves once that has lasted` };
}

function withBreach(title: string, breach: Breach, forSeconds: number, active: ActiveAlert | undefined, now: number): Standing {
  if (active?.fired && !active.keptOpen) {
    const reason = active.alreadySo ? `${title}; that was so when Thump first connected, so it pages nobody` : title;
    return { state: active.fired.severity, reason };
  }
  const lastedSeconds = Math.round((now - (breach.since ?? active?.since ?? now)) / 1000);
  const wait =
    lastedSeconds < forSeconds
      ? `that has lasted ${duration(lastedSeconds)}, and must last ${duration(Math.round(forSeconds))}`
      : "it waits a moment for a likelier cause";
  return { state: "pending", reason: `${title}; ${wait}` };
}

function standingOf(outcome: QueueOutcome, { facts, config }: JudgedQueue, active: ActiveAlert | undefined, now: number): Standing {
  const { rule, verdict, inhibitedBy, recovering } = outcome;
  if (inhibitedBy) return { state: "inhibited", reason: `it gives way to ${inhibitedBy}, which is pending` };
  if (verdict.kind !== "breach")
    return recovering ? { state: "recovering", reason: `${verdict.reason}, but the backlog remains` } : withoutBreach(verdict, active);
  const title = facts ? diagnose(facts, verdict.describe(), config.deadlineSeconds).title : rule.id;
  return withBreach(title, verdict, forSecondsOf({ rule: rule.id, durations: rule.values, config }, verdict), active, now);
}

export function queueVerdicts(queue: JudgedQueue, alerts: Record<string, ActiveAlert>, now: number): Record<string, VerdictView> {
  const verdicts: Record<string, VerdictView> = {};
  for (const outcome of queue.outcomes) {
    const { id, override } = outcome.rule;
    verdicts[id] = viewOf(standingOf(outcome, queue, alerts[id], now), outcome.measure, override);
  }
  return verdicts;
}

const WORST_LAST: readonly VerdictView["state"][] = [
  "off",
  "clear",
  "unknown",
  "recovering",
  "inhibited",
  "pending",
  "warning",
  "critical",
];

export interface ClusterVerdicts {
  /** Each rule's verdict on its worst subject, by rule id. */
  overall: Record<string, VerdictView>;
  /** By subject key, then by rule id, for the subjects that have a finding or an alert. */
  bySubject: Map<string, Record<string, VerdictView>>;
}

export function clusterVerdicts(
  results: ClusterResult[],
  facts: ClusterFacts,
  resolved: ResolvedConfig,
  { active }: AlertState,
): ClusterVerdicts {
  const verdicts: ClusterVerdicts = { overall: {}, bySubject: new Map() };
  for (const result of results) {
    const { rule, otherwise, lacked } = result;
    const { id } = rule;
    const measure = result.measure();
    const findings = new Map<string, Finding>();
    for (const [key, byRule] of Object.entries(active))
      if (byRule[id]) findings.set(key, { subject: byRule[id].subject, verdict: otherwise });
    for (const finding of result.findings) findings.set(subjectKey(finding.subject), finding);

    const standing: Standing = resolved.offEverywhere.has(id)
      ? { state: "off", reason: "switched off" }
      : withoutBreach(otherwise, undefined);
    let worst = viewOf(standing, measure, resolved.clusterRules[id]);
    for (const [key, finding] of findings) {
      const config = configOf(finding.subject, resolved, facts);
      const override = config.rules[id];
      if (override?.enabled.value === false) continue;
      const alert = active[key]?.[id];
      const verdict = unlessEvidenceLost(finding.verdict, CLUSTER_NEEDS, lacked, alert);
      const timing = { rule: id, durations: valuesOf(rule.settings, override), config };
      const own =
        verdict.kind === "breach"
          ? withBreach(verdict.describe().title, verdict, forSecondsOf(timing, verdict), alert, facts.now)
          : withoutBreach(verdict, alert);
      const view = viewOf(own, measure, override);
      verdicts.bySubject.set(key, { ...verdicts.bySubject.get(key), [id]: view });
      if (WORST_LAST.indexOf(view.state) > WORST_LAST.indexOf(worst.state)) worst = view;
    }
    verdicts.overall[id] = worst;
  }
  return verdicts;
}
