import type { AlertMatch } from "@/lib/config/delivery";
import type { Capabilities, Policy, ReceiverPolicy } from "@/lib/config/policy";
import type { Incident, IncidentEvent } from "@/lib/engine/incidents/incident";
import { FIRING_SPREAD_MS } from "@/lib/signals/timing";
import { followsAlerts } from "./capabilities";
import { bundleForPeople } from "./digests";
import { type DigestState, type NotificationLog, isEntryOf } from "./log";
import { type Message, type Report, outranks } from "./message";
import { reportsForPager } from "./pages";
import { type Due, reasonToNotify } from "./reason";
import { routeAlerts } from "./routing";
import { type Acknowledgement, type Silence, silencedNow, stillHolds } from "./silence";
import { type RoutedIncident, type View, takeReport, viewOf } from "./view";

export interface NotifyInput {
  cluster: string;
  /** All that are open. */
  incidents: readonly Incident[];
  events: readonly IncidentEvent[];
  policy: Policy;
  silences: readonly Silence[];
  acknowledgements: readonly Acknowledgement[];
}

/** Gives this tick's messages, by comparing each incident with its last notification to each receiver. Updates `log` in place. */
export function notify(log: NotificationLog, input: NotifyInput, now: number): Message[] {
  const { incidents, events, policy, silences } = input;
  if (incidents.length + events.length === 0 && log.digests.every(({ recoveries }) => recoveries.length === 0)) return [];

  const ended = events.filter(({ kind }) => kind === "ended").map(({ incident }) => incident);
  const silenced = silencedNow(silences, policy.maintenance, now);
  const acknowledgements = new Map(input.acknowledgements.map((one) => [one.incident, one]));
  const routed = [...ended, ...incidents]
    .filter(({ id, quiet }) => quiet !== "observation" || id in log.incidents)
    .map((incident) => routeIncident(log, incident, policy, silenced, acknowledgements.get(incident.id), now));
  if (ended.length > 0) followMovedAlerts(routed, policy);

  log.digests = log.digests.filter(({ receiver }) => policy.receivers.some(({ name }) => name === receiver));
  const messages = policy.receivers.flatMap((receiver) => {
    const views = routed.map((incident) => viewOf(incident, receiver, now));
    return bundlesFor(receiver, views, log, now).flatMap(([first, ...rest]): Message[] => {
      if (!first) return [];
      const id = `${first.incident}-${now.toString(36)}-${++log.sequence}`;
      return [{ id, receiver: receiver.name, at: now, reports: [first, ...rest] }];
    });
  });

  for (const { id } of ended) delete log.incidents[id];
  return messages;
}

function routeIncident(
  log: NotificationLog,
  incident: Incident,
  policy: Policy,
  silences: AlertMatch[],
  acknowledgement: Acknowledgement | undefined,
  now: number,
): RoutedIncident {
  const severity = incident.quiet ? "info" : incident.severity;
  if (incident.quiet && !(incident.id in log.incidents)) log.alreadySoAt = now;
  const logged = (log.incidents[incident.id] ??= { severity, newsAt: now, unsilencedAt: 0, silenced: [], entries: [] });
  if (outranks(severity, logged.severity)) logged.newsAt = now;
  logged.severity = severity;
  // The outbox ends what is open at a destination that has left the config. If it comes back, it is notified anew.
  logged.entries = logged.entries.filter((entry) => policy.receivers.some((receiver) => isEntryOf(entry, receiver)));

  const alerts = incident.ended ? [] : routeAlerts(incident, policy, silences);
  if (logged.silenced.length > 0) {
    const before = new Set(logged.silenced);
    const freed = alerts.some(({ alert, silenced }) => !silenced && before.has(alert.key));
    if (freed) logged.newsAt = logged.unsilencedAt = now;
  }
  logged.silenced = alerts.filter(({ silenced }) => silenced).map(({ alert }) => alert.key);
  const holds = acknowledgement && stillHolds(acknowledgement, incident);
  return { incident, logged, alerts, acknowledgement: holds ? acknowledgement : undefined };
}

/** An alert that outlasts its cause moves to an incident of its own. A program that has it must still get its end. */
function followMovedAlerts(routed: RoutedIncident[], { receivers }: Policy): void {
  const programs = receivers.filter(({ capabilities }) => followsAlerts(capabilities));
  const logsByAlert = new Map(routed.flatMap(({ alerts, logged }) => alerts.map(({ alert }) => [alert.key, logged])));
  for (const { incident, logged } of routed.filter(({ incident }) => incident.ended)) {
    const ended = new Set(incident.alerts.map(({ key }) => key));
    for (const program of programs) {
      const entry = logged.entries.find((one) => isEntryOf(one, program));
      for (const [key, severity] of Object.entries(entry?.alerts ?? {})) {
        const movedTo = ended.has(key) ? undefined : logsByAlert.get(key);
        if (!entry || !movedTo) continue;
        let next = movedTo.entries.find((one) => isEntryOf(one, program));
        // The empty cause makes an update due, which names the new incident.
        if (!next) movedTo.entries.push((next = { ...entry, severity, alerts: {}, cause: "" }));
        next.alerts[key] = severity;
      }
    }
  }
}

/** A list of reports for each message. */
function bundlesFor({ name, capabilities }: ReceiverPolicy, views: View[], log: NotificationLog, now: number): Report[][] {
  // Pre-existing problems fire at different times. Wait, so that they share one digest.
  const gathering = Math.abs(now - log.alreadySoAt) < FIRING_SPREAD_MS;
  const due: Due[] = [];
  for (const view of views) {
    const reason = reasonToNotify(view, now);
    if (reason && !(reason === "already-so" && gathering)) due.push({ view, reason });
  }
  if (capabilities.people) return bundleForPeople(digestStateOf(log, name), due, now);
  if (capabilities.pages) return reportsForPager(views, due, now).map((report) => [report]);
  return bundleForProgram(capabilities, due, now);
}

function digestStateOf({ digests }: NotificationLog, receiver: string): DigestState {
  let state = digests.find((one) => one.receiver === receiver);
  if (!state) digests.push((state = { receiver, sentAt: [], digestAt: 0, recoveries: [], storms: [], exceptionsAt: [] }));
  return state;
}

function bundleForProgram({ forgets }: Capabilities, due: Due[], now: number): Report[][] {
  const reports = due.map(({ view, reason }) => takeReport(view, reason, true, now));
  if (forgets) return [reports];
  const singles = reports.filter(({ reason }) => reason !== "already-so").map((report) => [report]);
  return [...singles, reports.filter(({ reason }) => reason === "already-so")];
}
