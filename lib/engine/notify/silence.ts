import { DateTime } from "luxon";
import { type AlertMatch, DAYS, type MaintenanceWindow } from "@/lib/config/delivery";
import type { Severity } from "@/lib/config/policy";
import type { Incident } from "@/lib/engine/incidents/incident";
import { outranks } from "./message";

export interface Silence {
  id: string;
  match: AlertMatch;
  author: string;
  reason: string;
  startsAt: number;
  endsAt: number;
}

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

/** Goes by the clock on the wall. A window that runs past midnight belongs to the day on which it starts. */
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
