/** Puts alerts into incidents, one for each cause. */
import { LATE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { createHash } from "node:crypto";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import { type Lookups, routesOf } from "@/lib/engine/observe/queue/lookups";
import { isFiring } from "@/lib/engine/rules/needs";
import { QUEUE_RULE_IDS } from "@/lib/engine/rules/queue/registry";
import { RULES } from "@/lib/engine/rules/registry";
import { subjectKey } from "@/lib/engine/rules/subject";
import { FIRING_SPREAD_MS, MEMBERSHIP_LAG_SECONDS } from "@/lib/signals/timing";
import { activeAlerts } from "./alert-state";
import { type Due, type Evaluation, endKeptOpen } from "./alerts";
import { ServiceGroups } from "./by-service";
import type { Alert, Incident } from "./incident";
import { canInhibitAcrossCluster, inhibitsAcrossCluster, isCoincident } from "./inhibition";

const RANKS = new Map(RULES.map(({ id }, rank) => [id, rank]));
export const rankOf = ({ rule }: Pick<Alert, "rule">): number => RANKS.get(rule) ?? RANKS.size;

/** How long a symptom waits for a cause on its own queue that is still pending. */
const QUEUE_CAUSE_WAIT_MS = 15_000;

function openIncident(alert: Alert, now: number): Incident {
  const id = `${now.toString(36)}-${createHash("sha256").update(alert.key).digest("hex").slice(0, 8)}`;
  return { id, cluster: alert.subject.cluster, severity: alert.severity, openedAt: now, ended: null, quiet: null, alerts: [alert] };
}

/** Puts each alert that has come due into the incident of its cause, or opens one for it. */
export function group({ alertState, due, now }: Evaluation, facts: ClusterFacts, lookups: Lookups): void {
  const incidents = new Map(alertState.incidents.map((incident) => [incident.id, incident]));
  const causes = activeAlerts(alertState)
    .filter(({ rule, active }) => canInhibitAcrossCluster(rule) && !active.alreadySo && active.keptOpen !== "clear")
    .sort((a, b) => Number(isFiring(b.active)) - Number(isFiring(a.active)) || rankOf(a) - rankOf(b));
  const ended = new Map(
    alertState.incidents.map((incident) => [incident, new Set(incident.alerts.filter((alert) => alert.ended).map(({ key }) => key))]),
  );
  const byService = new ServiceGroups(facts);
  for (const incident of alertState.incidents) for (const alert of incident.alerts) byService.add(alert, incident);
  const incidentOn = (key: string, rule?: string): Incident | undefined => {
    const firing = Object.entries(alertState.active[key] ?? {}).filter(
      ([id, { fired }]) => fired && QUEUE_RULE_IDS.has(id) && (rule ?? id) === id,
    );
    return incidents.get(firing[0]?.[1].fired?.incident ?? "");
  };

  function incidentFor({ key, active: own, alert }: Due): Incident | "wait" | undefined {
    const onSubject = QUEUE_RULE_IDS.has(alert.rule) ? incidentOn(key) : undefined;
    if (onSubject) return onSubject;
    let awaitsCause =
      QUEUE_RULE_IDS.has(alert.rule) &&
      Object.entries(alertState.active[key] ?? {}).some(
        ([rule, { since }]) => QUEUE_RULE_IDS.has(rule) && rankOf({ rule }) < rankOf(alert) && now - since < QUEUE_CAUSE_WAIT_MS,
      );
    for (const { rule, active } of own.alreadySo ? [] : causes) {
      const imminent = rankOf({ rule }) < rankOf(alert) && now - active.since < MEMBERSHIP_LAG_SECONDS * 1000;
      if (!(isFiring(active) || imminent) || !inhibitsAcrossCluster({ rule, subject: active.subject }, alert, facts)) continue;
      if (isFiring(active)) return incidents.get(active.fired?.incident ?? "");
      awaitsCause = true;
    }
    if (canInhibitAcrossCluster(alert.rule)) {
      const early = alertState.incidents.find(
        ({ openedAt, alerts: [first] }) => now - openedAt <= FIRING_SPREAD_MS && !first.ended && inhibitsAcrossCluster(alert, first, facts),
      );
      if (early) return early;
    }
    if (awaitsCause) return "wait";
    if (alert.subject.kind !== "queue") return undefined;
    return acrossDeadLetters(key, alert) ?? (own.alreadySo ? undefined : byService.incidentFor(alert));
  }

  /** A source and its dead-letter queue are one incident, but a shared dead-letter queue does not join its sources. */
  function acrossDeadLetters(key: string, { rule }: Alert): Incident | undefined {
    const { deadLettersFrom, errorSource, deadLettersTo, errorQueues } = routesOf(lookups, { key });
    for (const source of errorSource ? [...deadLettersFrom, errorSource] : deadLettersFrom) {
      const incident = incidentOn(source.key, "dead-letter-rate");
      if (incident) return incident;
    }
    for (const { key: target } of rule === "dead-letter-rate" ? [...deadLettersTo, ...errorQueues] : []) {
      const incident = incidentOn(target);
      if (incident?.alerts.every(({ subject }) => subjectKey(subject) === target)) return incident;
    }
    return undefined;
  }

  /** A queue's later alerts follow its first. */
  function markIfCoincident({ key, alert }: Due, { id, alerts }: Incident): void {
    const own = Object.entries(alertState.active[key] ?? {});
    const [firstRule] = own.find(([, { fired }]) => fired?.incident === id) ?? [];
    const since = Math.min(alert.since, ...own.map(([, active]) => active.since));
    const sources = causes.flatMap(({ rule, active }) => (active.fired?.incident === id ? { rule, subject: active.subject } : []));
    const first =
      firstRule &&
      alerts.find(
        (other) => other.rule === firstRule && other.subject.name === alert.subject.name && other.subject.vhost === alert.subject.vhost,
      );
    if (first ? first.coincident : isCoincident(sources, alert, since, facts)) alert.coincident = true;
  }

  for (const one of due.sort((a, b) => rankOf(a.alert) - rankOf(b.alert))) {
    const { alert, active } = one;
    let incident = incidentFor(one);
    if (incident === "wait") continue;
    delete alert.coincident;
    if (incident) {
      if (alert.subject.kind === "queue") markIfCoincident(one, incident);
      const before = ended.get(incident)?.has(alert.key) ? incident.alerts.findIndex(({ key }) => key === alert.key) : -1;
      if (before >= 0) incident.alerts[before] = alert;
      else incident.alerts.push(alert);
    } else {
      alertState.incidents.push((incident = openIncident(alert, now)));
      incidents.set(incident.id, incident);
    }
    byService.add(alert, incident);
    active.fired = { incident: incident.id, severity: alert.severity, cause: alert.diagnosis.cause };
  }
}

/** Queue alerts that outlive the cause which held them back are trouble of their own: they leave its incident, to be grouped anew. */
export function releaseSymptoms(evaluation: Evaluation): void {
  const { alertState, now } = evaluation;
  for (const incident of alertState.incidents) {
    const [first, ...causes] = incident.alerts.filter(({ subject }) => subject.kind !== "queue");
    if (!first || ![first, ...causes].every(({ ended }) => ended && now - ended.at >= LATE_SECONDS * 1000)) continue;
    for (const { subject } of incident.alerts) endKeptOpen(evaluation, subjectKey(subject));
    const rest = incident.alerts.filter(({ subject, ended }) => subject.kind === "queue" && ended);
    for (const alert of incident.alerts) {
      const key = subjectKey(alert.subject);
      const active = alertState.active[key]?.[alert.rule];
      if (alert.ended || !active) continue;
      active.fired = null;
      evaluation.due.push({ key, active, alert });
    }
    incident.alerts = [first, ...causes, ...rest];
  }
}
