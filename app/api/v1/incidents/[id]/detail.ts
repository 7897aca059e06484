import { changeWords } from "@/app/api/v1/changes/list";
import type { IncidentItem } from "@/app/api/v1/incidents/item";
import type { Acknowledgement, Silence } from "@/lib/engine/notify/silence";
import type { IncidentNote } from "@/lib/store/alerting/acknowledgements";
import type { DeliveryRecord } from "@/lib/store/alerting/deliveries";
import type { Signature } from "@/lib/store/alerting/feedback";
import type { AlertMention, TimelineEntry } from "@/lib/store/alerting/incidents";
import type { StoredChange } from "@/lib/store/changes";
import { nameInVhost } from "@/lib/text/names";
import { count, duration, list } from "@/lib/text/quantities";

/** One thing that happened, in words. */
export interface TimelineItem {
  at: number;
  kind: "critical" | "warning" | "recovered" | "changed" | "change" | "acknowledged" | "note" | "silence" | "sent" | "unsent";
  text: string;
  detail: string | null;
  /** When a silence ends, or ended. */
  until?: number;
}

export interface IncidentDetail extends IncidentItem {
  /** Oldest first. */
  timeline: TimelineItem[];
}

export const ENDINGS = {
  recovered: "Recovered",
  deleted: "Closed: deleted",
  "switched-off": "Closed: rule switched off",
  expected: "Closed: expected",
} as const;

const REASONS: Record<DeliveryRecord["reason"], string> = {
  opened: "Alert",
  "already-so": "Notice that it was already so",
  "severity-rose": "Rise in severity",
  unacknowledged: "Escalation",
  "silence-ended": "Alert after a silence",
  "came-and-went": "Word that it came and went",
  acknowledged: "Acknowledgement",
  reminder: "Reminder",
  ended: "All-clear",
  updated: "Update",
  refresh: "Refresh",
};

const OUTCOMES: Record<DeliveryRecord["status"], string> = {
  sent: "sent to",
  pending: "waiting to go to",
  rejected: "refused by",
  superseded: "superseded before it was sent to",
  dropped: "dropped, as the config no longer has",
};

const mentions = (label: string, alerts: AlertMention[]): string[] =>
  alerts.length > 0
    ? [`${label}: ${list(alerts.map(({ rule, subject }) => `${rule} on ${nameInVhost(subject.name, subject.vhost)}`))}.`]
    : [];

function fromEvent({ at, kind, severity, diagnosis, fired, ended }: TimelineEntry, incident: IncidentItem): TimelineItem {
  const changes = [...mentions("Fired", fired), ...mentions("Ended", ended)];
  if (kind === "ended") {
    const how = incident.ended?.how ?? "recovered";
    return { at, kind: how === "recovered" ? "recovered" : "changed", text: ENDINGS[how], detail: changes.join(" ") || null };
  }
  if (kind === "changed") return { at, kind, text: diagnosis.title, detail: changes.join(" ") || diagnosis.summary };
  return {
    at,
    kind: severity,
    text: `${kind === "opened" ? "Opened as" : "Rose to"} ${severity}: ${diagnosis.title}`,
    detail: diagnosis.summary,
  };
}

function fromDelivery(
  { receiver, reason, status, incidentCount, queuedAt, finishedAt, error }: DeliveryRecord,
  { ended }: IncidentItem,
): TimelineItem {
  const what = reason === "ended" && ended && ended.how !== "recovered" ? "Word that it was closed" : REASONS[reason];
  const digest = incidentCount > 1 ? `, in one message for ${count(incidentCount)} incidents` : "";
  const kind = status === "sent" || status === "superseded" ? "sent" : "unsent";
  return { at: finishedAt ?? queuedAt, kind, text: `${what} ${OUTCOMES[status]} ${receiver}${digest}`, detail: error };
}

export const fromNote = ({ at, author, note }: IncidentNote): TimelineItem =>
  note === null
    ? { at, kind: "acknowledged", text: `Also acknowledged by ${author}`, detail: null }
    : { at, kind: "note", text: `Note from ${author}`, detail: note };

/** Its start, and its end if that came while the incident was open. */
export function fromSilence({ author, reason, startsAt, endsAt, incident }: Silence, openUntil: number): TimelineItem[] {
  const length = incident ? "until the incident ends" : `for ${duration(Math.max(1, Math.round((endsAt - startsAt) / 1000)))}`;
  const start: TimelineItem = {
    at: startsAt,
    kind: "silence",
    text: `Silenced by ${author} ${length}`,
    detail: reason,
    until: incident ? undefined : endsAt,
  };
  return endsAt < openUntil ? [start, { at: endsAt, kind: "silence", text: `${author}'s silence ended`, detail: null }] : [start];
}

export function timelineOf(
  incident: IncidentItem,
  events: TimelineEntry[],
  deliveries: DeliveryRecord[],
  acknowledgements: Acknowledgement[],
  changes: StoredChange[],
  notesAndSilences: TimelineItem[],
  expectations: Signature[],
): TimelineItem[] {
  return [
    ...changes.map((change): TimelineItem => ({
      at: change.at,
      kind: "change",
      text: changeWords(change),
      detail: change.author ? `Noted by ${change.author}` : null,
    })),
    ...events.map((event) => fromEvent(event, incident)),
    ...acknowledgements.map(({ at, author, note }): TimelineItem => ({
      at,
      kind: "acknowledged",
      text: `Acknowledged by ${author}`,
      detail: note,
    })),
    ...deliveries.map((delivery) => fromDelivery(delivery, incident)),
    ...notesAndSilences,
    ...expectations.map(({ at, author, note }): TimelineItem => ({
      at,
      kind: "acknowledged",
      text: `Marked as expected by ${author}`,
      detail: note,
    })),
  ].sort((one, other) => one.at - other.at);
}
