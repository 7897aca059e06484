import type { AlertMatch } from "@/lib/config/delivery";
import type { Policy } from "@/lib/config/policy";
import type { Incident, IncidentEvent } from "@/lib/engine/incidents/incident";
import { address } from "./audience";
import { type Manner, mannerOf, tracksAlerts } from "./manner";
import { type Message, type Report, outranks } from "./message";
import { type Due, paceForPeople } from "./pace";
import { reasonToTell } from "./reason";
import { type Acknowledgement, type Silence, silencedNow, stillHolds } from "./silence";
import type { Announcements, Pace } from "./state";
import { type Standing, tell, viewOf } from "./view";

/** What was already so turns up rule by rule, as their holds pass. Its digest waits until nothing has for this long. */
const GATHER_MS = 60_000;

export interface Circumstances {
  cluster: string;
  /** All that are open. */
  incidents: readonly Incident[];
  events: readonly IncidentEvent[];
  policy: Policy;
  silences: readonly Silence[];
  acknowledgements: readonly Acknowledgement[];
}

/** Decides who is told what this tick, by comparing how things stand with what each receiver last heard. Updates `state` in place. */
export function announce(state: Announcements, circumstances: Circumstances, now: number): Message[] {
  const { incidents, events, policy, silences } = circumstances;
  if (incidents.length + events.length === 0 && state.paces.every(({ recoveries }) => recoveries.length === 0)) return [];

  const ended = events.filter(({ kind }) => kind === "ended").map(({ incident }) => incident);
  const silenced = silencedNow(silences, policy.maintenance, now);
  const acknowledgements = new Map(circumstances.acknowledgements.map((one) => [one.incident, one]));
  const standings = [...ended, ...incidents]
    .filter(({ id, quiet }) => quiet !== "observation" || id in state.incidents)
    .map((incident) => stand(state, incident, policy, silenced, acknowledgements.get(incident.id), now));
  if (ended.length > 0) followMovedAlerts(standings, policy);

  state.paces = state.paces.filter((pace) => policy.receivers.some(({ name }) => name === pace.receiver));
  const gathering = Math.abs(now - state.alreadySoAt) < GATHER_MS;
  const messages = policy.receivers.flatMap((receiver) => {
    const manner = mannerOf(receiver);
    const due: Due[] = [];
    for (const standing of standings) {
      const view = viewOf(standing, receiver.name, manner, now);
      const reason = reasonToTell(view, now);
      if (reason && !(reason === "already-so" && gathering)) due.push({ view, reason });
    }
    const bundles = manner.people ? paceForPeople(paceOf(state, receiver.name), due, now) : bundleForMachine(manner, due, now);
    return bundles.flatMap(([first, ...rest]): Message[] => {
      if (!first) return [];
      const id = `${first.incident}-${now.toString(36)}-${++state.sequence}`;
      return [{ id, receiver: receiver.name, at: now, reports: [first, ...rest] }];
    });
  });

  for (const { id } of ended) delete state.incidents[id];
  return messages;
}

function stand(
  state: Announcements,
  incident: Incident,
  policy: Policy,
  silences: AlertMatch[],
  acknowledgement: Acknowledgement | undefined,
  now: number,
): Standing {
  const severity = incident.quiet ? "info" : incident.severity;
  if (incident.quiet && !(incident.id in state.incidents)) state.alreadySoAt = now;
  const announced = (state.incidents[incident.id] ??= { severity, newsAt: now, unsilencedAt: 0, silenced: [], told: [] });
  if (outranks(severity, announced.severity)) announced.newsAt = now;
  announced.severity = severity;

  const addressed = incident.ended ? [] : address(incident, policy, silences);
  if (announced.silenced.length > 0) {
    const before = new Set(announced.silenced);
    const freed = addressed.some(({ alert, silenced }) => !silenced && before.has(alert.key));
    if (freed) announced.newsAt = announced.unsilencedAt = now;
  }
  announced.silenced = addressed.filter(({ silenced }) => silenced).map(({ alert }) => alert.key);
  const holds = acknowledgement && stillHolds(acknowledgement, incident);
  return { incident, announced, addressed, acknowledgement: holds ? acknowledgement : undefined };
}

/** An alert that outlasts its cause moves to an incident of its own. A program that was told of it must still hear its end. */
function followMovedAlerts(standings: Standing[], { receivers }: Policy): void {
  const programs = receivers.filter((receiver) => tracksAlerts(mannerOf(receiver))).map(({ name }) => name);
  const homes = new Map(standings.flatMap(({ addressed, announced }) => addressed.map(({ alert }) => [alert.key, announced])));
  for (const { incident, announced } of standings) {
    for (const told of incident.ended ? announced.told.filter(({ receiver }) => programs.includes(receiver)) : []) {
      const ended = new Set(incident.alerts.map(({ key }) => key));
      for (const [key, severity] of Object.entries(told.alerts)) {
        const home = ended.has(key) ? undefined : homes.get(key);
        if (!home) continue;
        let heir = home.told.find(({ receiver }) => receiver === told.receiver);
        // With no cause on record, it gets an update that names the new incident.
        if (!heir) home.told.push((heir = { ...told, severity, alerts: {}, cause: "" }));
        heir.alerts[key] = severity;
      }
    }
  }
}

function paceOf(state: Announcements, receiver: string): Pace {
  let pace = state.paces.find((one) => one.receiver === receiver);
  if (!pace) state.paces.push((pace = { receiver, sentAt: [], digestAt: 0, recoveries: [] }));
  return pace;
}

function bundleForMachine(manner: Manner, due: Due[], now: number): Report[][] {
  const reports = due.map(({ view, reason }) => tell(view, reason, true, now));
  if (manner.forgets) return [reports];
  const singles = reports.filter(({ reason }) => reason !== "already-so").map((report) => [report]);
  return [...singles, reports.filter(({ reason }) => reason === "already-so")];
}
