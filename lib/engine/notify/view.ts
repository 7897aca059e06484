import type { Incident } from "@/lib/engine/incidents/incident";
import type { Addressed } from "./audience";
import type { Manner } from "./manner";
import { type Level, type Reason, type Report, type ReportedAlert, outranks } from "./message";
import type { Acknowledgement } from "./silence";
import type { Announced, Told } from "./state";

const ALERTS_FOR_PEOPLE = 8;

/** An incident as it stands this tick. */
export interface Standing {
  incident: Incident;
  announced: Announced;
  addressed: Addressed[];
  acknowledgement: Acknowledgement | undefined;
}

/** The part of an incident that concerns one receiver. */
export interface View extends Standing {
  receiver: string;
  manner: Manner;
  told: Told | undefined;
  /** What is routed there and not silenced, and whatever it was told of before. */
  firing: ReportedAlert[];
  /** Alerts that it believes to be firing, but are not. */
  over: ReportedAlert[];
  severity: Level;
  /** Whether any of `firing` is free of silences. */
  audible: boolean;
  remindSeconds: number;
  /** When the incident was escalated to it, if it has been. */
  escalatedAt: number | null;
}

export function viewOf(standing: Standing, receiver: string, manner: Manner, now: number): View {
  const { incident, announced, addressed, acknowledgement } = standing;
  const told = announced.told.find((one) => one.receiver === receiver);
  const firing: ReportedAlert[] = [];
  let highest = told?.severity ?? "info";
  let audible = false;
  let remindSeconds = Infinity;
  let escalatedAt: number | null = null;

  for (const { alert, silenced, targets } of addressed) {
    let routed = false;
    for (const target of targets) {
      if (silenced || target.receiver !== receiver || (incident.quiet && manner.pages)) continue;
      if (target.afterSeconds !== undefined) {
        const dueAt = announced.newsAt + target.afterSeconds * 1000;
        if (acknowledgement || incident.quiet || now < dueAt) continue;
        escalatedAt = dueAt;
      }
      routed = true;
      remindSeconds = Math.min(remindSeconds, target.remindSeconds ?? Infinity);
    }
    const was = told?.alerts[alert.key];
    const severity = routed || (was && !silenced) ? (incident.quiet ? "info" : alert.severity) : was;
    if (!severity) continue;
    if (was && was !== severity) firing.push({ ...alert, severity, was });
    else firing.push(severity === alert.severity ? alert : { ...alert, severity });
    if (outranks(severity, highest)) highest = severity;
    audible ||= !silenced;
  }

  const over: ReportedAlert[] = [];
  for (const alert of incident.alerts) {
    const severity = alert.ended && told?.alerts[alert.key];
    if (severity) over.push({ ...alert, severity });
  }
  // This runs for every incident and receiver at every tick, and a spread here would be most of its cost.
  return {
    incident,
    announced,
    addressed,
    acknowledgement,
    receiver,
    manner,
    told,
    firing,
    over,
    severity: highest,
    audible,
    remindSeconds,
    escalatedAt,
  };
}

function toldOf({ receiver, told, firing, severity, acknowledgement }: View, notifies: boolean, alone: boolean, now: number): Told {
  return {
    receiver,
    notifiedAt: told && !notifies ? told.notifiedAt : now,
    sentAt: now,
    severity,
    alerts: Object.fromEntries(firing.map((alert) => [alert.key, alert.severity])),
    cause: firing[0]?.diagnosis.cause ?? "",
    acknowledged: acknowledgement !== undefined,
    alone: alone || told?.alone === true,
  };
}

/** Notes that the receiver must wait for its first news of the incident. */
export function owe(view: View, now: number): void {
  if (!view.told) view.announced.told.push({ ...toldOf(view, true, false, now), owed: true });
}

/** Words the view as a report, and notes that the receiver has been told. */
export function tell(view: View, reason: Reason, alone: boolean, now: number): Report {
  const { incident, announced, manner, told, firing, over, severity, acknowledgement } = view;
  const [lead] = firing;
  announced.told = announced.told.filter((one) => one !== told);
  if (lead) announced.told.push(toldOf(view, reason !== "updated" && reason !== "refresh", alone, now));

  const alerts = manner.people && lead ? firing : [...firing, ...over];
  const [first = incident.alerts[0], ...rest] = manner.people ? alerts.slice(0, ALERTS_FOR_PEOPLE) : alerts;
  return {
    incident: incident.id,
    cluster: incident.cluster,
    reason,
    severity,
    ...(told && told.severity !== severity && { was: told.severity }),
    openedAt: incident.openedAt,
    ended: lead ? null : (incident.ended ?? { at: now, how: first.ended?.how ?? "recovered" }),
    acknowledgedBy: acknowledgement?.author ?? null,
    alerts: structuredClone([first, ...rest]),
    alertCount: alerts.length,
  };
}
