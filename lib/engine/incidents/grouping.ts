import { createHash } from "node:crypto";
import { type Evaluation, type Due, activeAlerts } from "./alerts";
import type { Alert, Incident } from "./incident";
import { subjectKey } from "./alert-state";
import { QUEUE_RULE_IDS } from "@/lib/engine/rules/queue/registry";
import { RULES } from "@/lib/engine/rules/registry";

type Claim = Pick<Alert, "rule" | "subject">;

/** How alerts on different subjects can belong together. */
export interface Kinship {
  /** Whether a rule can account for others' alerts at all, and whether this alert of it does. */
  canExplain(rule: string): boolean;
  explains(cause: Claim, symptom: Claim): boolean;
  /** The keys of the queues that a queue's failures go to, and come from. */
  failureTargets(key: string): string[];
  failureSources(key: string): string[];
}

const RANKS = new Map(RULES.map(({ id }, rank) => [id, rank]));
export const rankOf = ({ rule }: Pick<Alert, "rule">): number => RANKS.get(rule) ?? RANKS.size;

/** A cause can show after its symptoms, but not by much. */
const LATE_CAUSE_MS = 60_000;
/** How long a symptom waits for a cause that is still pending: one in the cluster, and one on its own queue. */
const PATIENCE_MS = 45_000;
const OWN_CAUSE_PATIENCE_MS = 15_000;

function openIncident(alert: Alert, now: number): Incident {
  const id = `${now.toString(36)}-${createHash("sha256").update(alert.key).digest("hex").slice(0, 8)}`;
  return { id, cluster: alert.subject.cluster, severity: alert.severity, openedAt: now, ended: null, quiet: null, alerts: [alert] };
}

/** Puts each alert that has come due into the incident of its cause, or opens one for it. */
export function group({ alertState, due, now }: Evaluation, kinship: Kinship): void {
  const incidents = new Map(alertState.incidents.map((incident) => [incident.id, incident]));
  const causes = activeAlerts(alertState)
    .filter(({ rule, track }) => kinship.canExplain(rule) && !track.alreadySo)
    .sort((a, b) => Number(!a.track.fired) - Number(!b.track.fired) || rankOf(a) - rankOf(b));
  const ended = new Map(
    alertState.incidents.map((incident) => [incident, new Set(incident.alerts.filter((alert) => alert.ended).map(({ key }) => key))]),
  );
  const incidentOn = (key: string, rule?: string): Incident | undefined => {
    const tracks = Object.entries(alertState.active[key] ?? {}).filter(
      ([id, { fired }]) => fired && QUEUE_RULE_IDS.has(id) && (rule ?? id) === id,
    );
    return incidents.get(tracks[0]?.[1].fired?.incident ?? "");
  };

  function homeOf({ key, track: own, alert }: Due): Incident | "wait" | undefined {
    const onSubject = QUEUE_RULE_IDS.has(alert.rule) ? incidentOn(key) : undefined;
    if (onSubject) return onSubject;
    let awaitsCause =
      QUEUE_RULE_IDS.has(alert.rule) &&
      Object.entries(alertState.active[key] ?? {}).some(
        ([rule, { since }]) => QUEUE_RULE_IDS.has(rule) && rankOf({ rule }) < rankOf(alert) && now - since < OWN_CAUSE_PATIENCE_MS,
      );
    for (const { rule, track } of own.alreadySo ? [] : causes) {
      const imminent = rankOf({ rule }) < rankOf(alert) && now - track.since < PATIENCE_MS;
      if (!(track.fired || imminent) || !kinship.explains({ rule, subject: track.subject }, alert)) continue;
      if (track.fired) return incidents.get(track.fired.incident);
      awaitsCause = true;
    }
    if (kinship.canExplain(alert.rule)) {
      const early = alertState.incidents.find(
        ({ openedAt, alerts: [first] }) => now - openedAt <= LATE_CAUSE_MS && !first.ended && kinship.explains(alert, first),
      );
      if (early) return early;
    }
    if (awaitsCause) return "wait";
    return alert.subject.kind === "queue" ? acrossDeadLetters(key, alert) : undefined;
  }

  /** A source and its dead-letter queue are one incident, but a shared dead-letter queue does not join its sources. */
  function acrossDeadLetters(key: string, { rule }: Alert): Incident | undefined {
    for (const source of kinship.failureSources(key)) {
      const incident = incidentOn(source, "dead-letter-rate");
      if (incident) return incident;
    }
    for (const target of rule === "dead-letter-rate" ? kinship.failureTargets(key) : []) {
      const incident = incidentOn(target);
      if (incident?.alerts.every(({ subject }) => subjectKey(subject) === target)) return incident;
    }
    return undefined;
  }

  for (const one of due.sort((a, b) => rankOf(a.alert) - rankOf(b.alert))) {
    const { alert, track } = one;
    let home = homeOf(one);
    if (home === "wait") continue;
    if (home) {
      const before = ended.get(home)?.has(alert.key) ? home.alerts.findIndex(({ key }) => key === alert.key) : -1;
      if (before >= 0) home.alerts[before] = alert;
      else home.alerts.push(alert);
    } else {
      alertState.incidents.push((home = openIncident(alert, now)));
      incidents.set(home.id, home);
    }
    track.fired = { incident: home.id, severity: alert.severity, cause: alert.diagnosis.cause };
  }
}

/** What a cluster-wide cause left behind has had this long to recover by itself. */
const AFTERMATH_MS = 120_000;

/** Queue alerts that outlive the cause which held them back are trouble of their own: they leave its incident, to be grouped anew. */
export function releaseSymptoms(evaluation: Evaluation): void {
  const { alertState, now } = evaluation;
  for (const incident of alertState.incidents) {
    const [first, ...causes] = incident.alerts.filter(({ subject }) => subject.kind !== "queue");
    if (!first || ![first, ...causes].every(({ ended }) => ended && now - ended.at >= AFTERMATH_MS)) continue;
    const rest = incident.alerts.filter(({ subject, ended }) => subject.kind === "queue" && ended);
    for (const alert of incident.alerts) {
      const key = subjectKey(alert.subject);
      const track = alertState.active[key]?.[alert.rule];
      if (alert.ended || !track) continue;
      track.fired = null;
      evaluation.due.push({ key, track, alert });
    }
    incident.alerts = [first, ...causes, ...rest];
  }
}
