/** The four core signals against their thresholds, from the same measures that the rules judge. */
import type { ActiveAlert } from "@/lib/engine/incidents/alert-state";
import type { JudgedQueue } from "@/lib/engine/incidents/queue-alerts";
import { evaluateRule } from "@/lib/engine/rules/evaluate-queue";
import { CORE_RULES, type CoreRule, type Gauge, type QueueView } from "./queue-view";

export const STATES: readonly QueueView["state"][] = ["ok", "unknown", "pending", "warning", "critical"];

export function stateOf(alerts: (ActiveAlert | undefined)[], known: boolean): QueueView["state"] {
  if (!alerts.some(Boolean)) return known ? "ok" : "unknown";
  const states: unknown[] = alerts.map((alert) => alert && (alert.fired?.severity ?? "pending"));
  return STATES.findLast((state) => states.includes(state)) ?? "ok";
}

function gaugeOf(id: CoreRule, { facts, config, outcomes }: JudgedQueue, alert: ActiveAlert | undefined): Gauge {
  const judged = outcomes.find(({ rule }) => rule.id === id);
  const enabled = judged?.rule ?? config.enabled.find((rule) => rule.id === id);
  // A rule that does not suit the queue's role is still measured, so that its figure can be shown.
  const result = judged ?? (enabled && facts && evaluateRule(enabled, facts, config));
  if (!result) return { state: "off", unit: "count", value: null, warning: null, critical: null, note: "switched off" };
  const { verdict, measure } = result;
  const unit = measure?.unit ?? "count";
  const value = measure?.value ?? null;
  if (!judged) return { state: "off", unit, value, warning: null, critical: null, note: `not judged on a ${facts?.role} queue` };
  const note = value === null && verdict.kind !== "breach" ? verdict.reason : null;
  const state = stateOf([alert], Boolean(facts?.flow));
  return { state, unit, value, warning: measure?.warning ?? null, critical: measure?.critical ?? null, note };
}

export const gaugesOf = (queue: JudgedQueue, alerts: Record<string, ActiveAlert>): QueueView["gauges"] => ({
  "depth-growth": gaugeOf("depth-growth", queue, alerts["depth-growth"]),
  "unacked-saturation": gaugeOf("unacked-saturation", queue, alerts["unacked-saturation"]),
  "oldest-age": gaugeOf("oldest-age", queue, alerts["oldest-age"]),
  "dead-letter-rate": gaugeOf("dead-letter-rate", queue, alerts["dead-letter-rate"]),
});

/** How near the nearest signal is to its threshold, from 0 to just under 1. */
export function nearness(gauges: QueueView["gauges"], workWaits: boolean): number {
  const shares = CORE_RULES.map((id) => {
    const { value, warning, critical } = gauges[id];
    // Full consumers with nothing behind them are merely busy.
    const weight = id === "unacked-saturation" && !workWaits ? 0.1 : 1;
    return (weight * (value ?? 0)) / ((warning ?? critical) || Infinity);
  });
  const most = Math.max(...shares);
  return most / (1 + most);
}
