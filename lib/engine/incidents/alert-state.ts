import type { Severity } from "@/lib/config/policy";
import type { Diagnosis } from "@/lib/engine/rules/description";
import type { AlertStatus } from "@/lib/engine/rules/needs";
import { shiftTimes } from "@/lib/signals/timing";
import type { Incident, Subject } from "./incident";

/** The `for` timers and the open incidents. */
export interface AlertState {
  /** By subject key, then by rule id. */
  active: Record<string, Record<string, ActiveAlert>>;
  incidents: Incident[];
  /** The alerts that recovered in the last half hour, by rule id and subject key. */
  recovered?: Record<string, { clearSince: number; relapses?: Relapses }>;
}

/** How often an alert has come back after being clear, a late return counting for less, and the longest that it stayed away. */
export interface Relapses {
  count: number;
  longestSeconds: number;
}

/** A rule that breaches, or lately did, on one subject. */
export interface ActiveAlert extends AlertStatus {
  subject: Subject;
  since: number;
  judgedAt: number;
  /** Since when it has been clear, while it is still firing. */
  clearSince: number | null;
  alreadySo: boolean;
  relapses?: Relapses;
  /** The diagnosis of its worst moment, which is what the record should keep. */
  worst?: Diagnosis;
  /** The greatest `extent` of its judgements while it fired. */
  worstExtent?: number;
  /** A person ended it as expected. While that breach goes on, it fires again only if it gets worse or lasts past `until`. */
  expected?: { severity: Severity; until: number };
  /** Null while it is pending. */
  fired: { incident: string; severity: Severity; cause: string } | null;
}

export function activeAlerts({ active }: AlertState): { key: string; rule: string; active: ActiveAlert }[] {
  const all = [];
  for (const key in active) for (const [rule, alert] of Object.entries(active[key] ?? {})) all.push({ key, rule, active: alert });
  return all;
}

/** When the clock is set. */
export function shiftAlertState(state: AlertState, byMs: number): void {
  for (const { active } of activeAlerts(state)) {
    shiftTimes(active, byMs, "since", "judgedAt", "clearSince");
    shiftTimes(active.expected, byMs, "until");
  }
  for (const alert of Object.values(state.recovered ?? {})) alert.clearSince += byMs;
  for (const incident of state.incidents) {
    incident.openedAt += byMs;
    for (const alert of incident.alerts) {
      shiftTimes(alert, byMs, "since", "firedAt");
      shiftTimes(alert.ended, byMs, "at");
    }
  }
}
