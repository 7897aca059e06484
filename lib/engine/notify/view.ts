import type { Capabilities, ReceiverPolicy } from "@/lib/config/policy";
import type { Incident } from "@/lib/engine/incidents/incident";
import { type IncidentLog, type LogEntry, isEntryOf } from "./log";
import { ALERTS_FOR_PEOPLE, type Level, type Reason, type Report, type ReportedAlert, outranks } from "./message";
import type { RoutedAlert } from "./routing";
import type { Acknowledgement } from "./silence";

/** An incident at this tick, with the routes of its firing alerts. */
export interface RoutedIncident {
  incident: Incident;
  logged: IncidentLog;
  alerts: RoutedAlert[];
  acknowledgement: Acknowledgement | undefined;
}

/** The part of an incident that concerns one receiver. */
export interface View extends RoutedIncident {
  receiver: ReceiverPolicy;
  capabilities: Capabilities;
  entry: LogEntry | undefined;
  /** What is routed there and not silenced, and whatever was reported there before. */
  firing: ReportedAlert[];
  /** Alerts that were reported as firing, and have ended. */
  over: ReportedAlert[];
  severity: Level;
  /** Whether any of `firing` is free of silences. */
  unsilenced: boolean;
  remindSeconds: number;
  /** When the incident was escalated to it, if it has been. */
  escalatedAt: number | null;
}

export function viewOf(routed: RoutedIncident, receiver: ReceiverPolicy, now: number): View {
  const { incident, logged, alerts, acknowledgement } = routed;
  const { capabilities } = receiver;
  const entry = logged.entries.find((one) => isEntryOf(one, receiver));
  if (entry && receiver.destination) entry.destination ??= receiver.destination;
  const firing: ReportedAlert[] = [];
  let highest = entry?.severity ?? "info";
  let unsilenced = false;
  let remindSeconds = Infinity;
  let escalatedAt: number | null = null;

  for (const { alert, silenced, targets } of alerts) {
    let isRouted = false;
    for (const target of targets) {
      if (silenced || target.receiver !== receiver.name || (incident.quiet && capabilities.pages)) continue;
      if (target.afterSeconds !== undefined) {
        const dueAt = logged.newsAt + target.afterSeconds * 1000;
        if (acknowledgement || incident.quiet || now < dueAt) continue;
        escalatedAt = dueAt;
      }
      isRouted = true;
      remindSeconds = Math.min(remindSeconds, target.remindSeconds ?? Infinity);
    }
    const was = entry?.alerts[alert.key];
    const severity = isRouted || (was && !silenced) ? (incident.quiet ? "info" : alert.severity) : was;
    if (!severity) continue;
    if (was && was !== severity) firing.push({ ...alert, severity, was });
    else firing.push(severity === alert.severity ? alert : { ...alert, severity });
    if (outranks(severity, highest)) highest = severity;
    unsilenced ||= !silenced;
  }

  const over: ReportedAlert[] = [];
  for (const alert of incident.alerts) {
    const severity = alert.ended && entry?.alerts[alert.key];
    if (severity) over.push({ ...alert, severity });
  }
  // This runs for every incident and receiver at every tick, and a spread here would be most of its cost.
  return {
    incident,
    logged,
    alerts,
    acknowledgement,
    receiver,
    capabilities,
    entry,
    firing,
    over,
    severity: highest,
    unsilenced,
    remindSeconds,
    escalatedAt,
  };
}

function entryOf({ receiver, entry, firing, severity, acknowledgement }: View, notifies: boolean, alone: boolean, now: number): LogEntry {
  return {
    receiver: receiver.name,
    destination: receiver.destination,
    notifiedAt: entry && !notifies ? entry.notifiedAt : now,
    sentAt: now,
    severity,
    alerts: Object.fromEntries(firing.map((alert) => [alert.key, alert.severity])),
    cause: firing[0]?.diagnosis.cause ?? "",
    acknowledged: acknowledgement !== undefined,
    alone: alone || entry?.alone === true,
  };
}

/** Notes that the incident's first notification waits for the next digest. */
export function defer(view: View, now: number): void {
  if (!view.entry) view.logged.entries.push({ ...entryOf(view, true, false, now), deferred: true });
}

/** Notes in the log that the view has been reported. */
export function record(view: View, reason: Reason, alone: boolean, now: number, page?: string): void {
  const { logged, entry, firing } = view;
  logged.entries = logged.entries.filter((one) => one !== entry);
  if (firing.length > 0) logged.entries.push({ ...entryOf(view, reason !== "updated" && reason !== "refresh", alone, now), page });
}

export function reportOf(view: View, reason: Reason, now: number): Report {
  const { incident, capabilities, entry, firing, over, severity, acknowledgement } = view;
  const [lead] = firing;
  const alerts = capabilities.people && lead ? firing : [...firing, ...over];
  const [first = incident.alerts[0], ...rest] = capabilities.people ? alerts.slice(0, ALERTS_FOR_PEOPLE) : alerts;
  return {
    incident: incident.id,
    cluster: incident.cluster,
    reason,
    severity,
    ...(entry && entry.severity !== severity && { was: entry.severity }),
    openedAt: incident.openedAt,
    ended: lead ? null : (incident.ended ?? { at: now, how: first.ended?.how ?? "recovered" }),
    acknowledgedBy: acknowledgement?.author ?? null,
    ...(reason === "acknowledged" && acknowledgement?.note && { note: acknowledgement.note }),
    alerts: structuredClone([first, ...rest]),
    alertCount: alerts.length,
  };
}

/** Gives the view's report, and notes it in the log. */
export function takeReport(view: View, reason: Reason, alone: boolean, now: number): Report {
  record(view, reason, alone, now);
  return reportOf(view, reason, now);
}
