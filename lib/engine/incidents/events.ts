import { subjectKey } from "@/lib/engine/rules/subject";
import type { AlertState } from "./alert-state";
import { rankOf } from "./grouping";
import type { Alert, Incident, IncidentEvent } from "./incident";

/** What about an incident is news when it changes. */
interface Summary {
  firing: number;
  alerts: number;
  cause: string;
}

const summaryOf = ({ alerts }: Incident): Summary => ({
  firing: alerts.filter(({ ended }) => !ended).length,
  alerts: alerts.length,
  cause: alerts[0].diagnosis.cause,
});

type Summaries = ReadonlyMap<Incident, Summary>;
const NONE_OPEN: Summaries = new Map();

export const summaries = ({ incidents }: AlertState): Summaries =>
  incidents.length === 0 ? NONE_OPEN : new Map(incidents.map((incident) => [incident, summaryOf(incident)]));

const likeliestFirst = (a: Alert, b: Alert): number =>
  Number(a.ended !== null) - Number(b.ended !== null) || rankOf(a) - rankOf(b) || a.firedAt - b.firedAt;

/** An incident has recovered only if nothing in it was still wrong when it was deleted or switched off. */
function endingOf({ alerts }: Incident, now: number): Incident["ended"] {
  const last = alerts.filter(({ ended }) => ended?.at === now);
  return { at: now, how: last.find(({ ended }) => ended?.how !== "recovered")?.ended?.how ?? "recovered" };
}

/** Brings each incident into line with its alerts, drops those that have ended, and says what is news since `before`. */
export function updateIncidents(alertState: AlertState, before: Summaries, observing: boolean, now: number): IncidentEvent[] {
  const events: IncidentEvent[] = [];
  for (const incident of alertState.incidents) {
    incident.alerts.sort(likeliestFirst);
    const firing = incident.alerts.filter(({ ended }) => !ended);
    if (firing.length === 0) {
      incident.ended = endingOf(incident, now);
      events.push({ at: now, kind: "ended", incident });
      continue;
    }
    const was = before.get(incident);
    const { severity, quiet } = incident;
    const alreadySo = firing.every(({ rule, subject }) => alertState.active[subjectKey(subject)]?.[rule]?.alreadySo);
    // One that has paged never turns quiet, so that those who were notified hear how it ends.
    if (!was || quiet) incident.quiet = observing ? "observation" : alreadySo ? "already-so" : null;
    if (firing.some((alert) => alert.severity === "critical")) incident.severity = "critical";

    const is = summaryOf(incident);
    const escalated = incident.severity !== severity || (quiet !== null && incident.quiet === null);
    const changed = was && (was.firing !== is.firing || was.alerts !== is.alerts || was.cause !== is.cause);
    if (!was || escalated || changed) events.push({ at: now, kind: !was ? "opened" : escalated ? "escalated" : "changed", incident });
  }
  if (events.length > 0) alertState.incidents = alertState.incidents.filter(({ ended }) => !ended);
  return events;
}
