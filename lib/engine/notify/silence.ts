import { DateTime } from "luxon";
import { type AlertMatch, DAYS, type MaintenanceWindow } from "@/lib/config/delivery";
import { expandsBeyond } from "@/lib/config/glob";
import type { Severity } from "@/lib/config/policy";
import type { Alert, Incident } from "@/lib/engine/incidents/incident";
import { alertMatches } from "./match";
import { outranks } from "./message";

export interface Silence {
  id: string;
  match: AlertMatch;
  author: string;
  reason: string;
  startsAt: number;
  endsAt: number;
  /** It ends when this incident does, if that is sooner. */
  incident?: string;
}

/** A silence is matched against every alert at every tick. */
export const MOST_PATTERNS = 256;

export const hasTooManyPatterns = (match: object): boolean =>
  expandsBeyond(
    Object.values(match)
      .flat()
      .filter((glob) => typeof glob === "string"),
    MOST_PATTERNS,
  );

/** Somebody is on it: reminders and escalation stop. */
export interface Acknowledgement {
  incident: string;
  /** The incident's severity at the time. */
  severity: Severity;
  author: string;
  note: string | null;
  at: number;
}

/** An acknowledgement lapses when the incident gets worse. */
export const stillHolds = (acknowledgement: Acknowledgement, incident: Incident): boolean =>
  !outranks(incident.severity, acknowledgement.severity);

/** Goes by local time. A window that runs past midnight belongs to the day on which it starts. */
function isOpen({ days, from, to, timezone }: MaintenanceWindow, now: number): boolean {
  const local = DateTime.fromMillis(now, { zone: timezone });
  const minute = local.hour * 60 + local.minute;
  const startsOn = (weekday: number) => days.some((day) => DAYS.indexOf(day) === (weekday + 6) % 7);
  if (from < to) return startsOn(local.weekday) && minute >= from && minute < to;
  return minute >= from ? startsOn(local.weekday) : minute < to && startsOn(local.weekday - 1);
}

/** What the silences and maintenance windows in force keep quiet. */
export function silencedNow(silences: readonly Silence[], windows: readonly MaintenanceWindow[], now: number): AlertMatch[] {
  return [
    ...silences.filter(({ startsAt, endsAt }) => startsAt <= now && now < endsAt),
    ...windows.filter((window) => isOpen(window, now)),
  ].map(({ match }) => match);
}

/** Gives a test of whether an alert of this incident is silenced: by a match of its own, or with a cause that plainly led to it. */
export function silencesIn({ alerts, severity }: Incident, silences: readonly AlertMatch[]): (alert: Alert) => boolean {
  const matches = (alert: Alert) => silences.some((match) => alertMatches(match, alert));
  const cause = alerts.find(({ subject }) => subject.kind !== "queue");
  if (!cause) return matches;
  const causeSilenced = matches({ ...cause, severity });
  return (alert) =>
    alert === cause ? causeSilenced : matches(alert) || (causeSilenced && alert.subject.kind === "queue" && !alert.coincident);
}
