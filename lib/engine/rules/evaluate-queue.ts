/** Runs one queue's rules. It changes nothing, so views use it too. */
import type { Role } from "@/lib/config/policy";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { type AlertStatus, QUEUE_NEEDS, isFiring, missingUses, unlessEvidenceLost, unmetNeed } from "./needs";
import type { QueueVerdict } from "./queue-rule";
import type { ConfiguredRule, QueueConfig } from "./resolved-config";
import { type Measure, clear, unknown } from "./verdict";

export interface QueueResult {
  rule: ConfiguredRule;
  verdict: QueueVerdict;
  /** Null where the broker gave no counts. */
  measure: Measure | null;
  /** Those of the rule's `uses` that are missing. It is worked out only where there is an alert, or will be. */
  lacked?: readonly string[];
}

/** By rule id. */
type Alerts = Readonly<Record<string, AlertStatus>> | undefined;

const NO_SETTINGS = {};

export const appliesTo = ({ roles, appliesToAnyRole }: ConfiguredRule, role: Role): boolean => appliesToAnyRole || roles.includes(role);

/** `warning: off` leaves only what is critical; `critical: off` makes that a warning. */
function withoutLevelsOff(verdict: QueueVerdict, { override }: ConfiguredRule): QueueVerdict {
  if (verdict.kind !== "breach" || override?.settings[verdict.severity]?.value !== null) return verdict;
  return verdict.severity === "warning" ? clear("its warning level is switched off") : { ...verdict, severity: "warning" };
}

export function evaluateRule(rule: ConfiguredRule, facts: QueueFacts, { deadlineSeconds }: QueueConfig, alert?: AlertStatus): QueueResult {
  const input = {
    values: rule.values,
    configured: rule.override?.settings ?? NO_SETTINGS,
    firing: isFiring(alert),
    baseline: facts.baselines.byRule[rule.id],
    deadlineSeconds,
  };
  const measure = rule.measure(facts, input);
  const verdict = unmetNeed(QUEUE_NEEDS, rule, facts) ?? withoutLevelsOff(rule.judge(facts, measure, input), rule);
  if (!alert && verdict.kind !== "breach") return { rule, verdict, measure, lacked: undefined };
  const lacked = missingUses(QUEUE_NEEDS, rule.rule, facts);
  return { rule, verdict: unlessEvidenceLost(verdict, QUEUE_NEEDS, lacked, alert), measure, lacked };
}

/** A result for each rule that is on and suits the queue's role. With no facts, all are unknown for `noFactsBecause`. */
export function evaluateQueue(facts: QueueFacts | null, config: QueueConfig, alerts: Alerts, noFactsBecause: string | null): QueueResult[] {
  if (!facts) {
    const verdict = unknown(noFactsBecause ?? "the broker gave no counts for it");
    return config.enabled.map((rule) => ({ rule, verdict, measure: null }));
  }
  const results: QueueResult[] = [];
  for (const rule of config.enabled) if (appliesTo(rule, facts.role)) results.push(evaluateRule(rule, facts, config, alerts?.[rule.id]));
  return results;
}
