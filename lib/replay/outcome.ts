/** What a replay keeps of each incident and message. */
import type { Severity } from "@/lib/config/policy";
import type { Level, Message, Reason } from "@/lib/engine/notify/message";
import { type Incident, type Subject, titleOf } from "@/lib/engine/incidents/incident";

export interface AlertOutcome {
  rule: string;
  subject: Subject;
  severity: Severity;
  title: string;
  firedAt: number;
  /** Null if it outlasts the span. */
  endedAt: number | null;
}

export interface IncidentOutcome {
  id: string;
  cluster: string;
  severity: Severity;
  title: string;
  quiet: Incident["quiet"];
  openedAt: number;
  endedAt: number | null;
  alerts: AlertOutcome[];
}

export interface MessageOutcome {
  at: number;
  receiver: string;
  reason: Reason;
  severity: Level;
  title: string;
  /** More than one makes it a digest. */
  incidents: string[];
}

export interface Outcome {
  incidents: IncidentOutcome[];
  messages: MessageOutcome[];
}

export const incidentOutcome = ({ id, cluster, severity, quiet, openedAt, ended, alerts }: Incident): IncidentOutcome => ({
  id,
  cluster,
  severity,
  title: titleOf(alerts[0]),
  quiet,
  openedAt,
  endedAt: ended?.at ?? null,
  alerts: alerts.map(({ rule, subject, severity, diagnosis, firedAt, ended }) => ({
    rule,
    subject,
    severity,
    title: titleOf({ subject, diagnosis }),
    firedAt,
    endedAt: ended?.at ?? null,
  })),
});

/** Null for a message that only keeps a receiver up to date, and notifies nobody. */
export function messageOutcome({ at, receiver, reports }: Message): MessageOutcome | null {
  const news = reports.filter(({ reason }) => reason !== "refresh" && reason !== "updated");
  if (!news[0]) return null;
  const { reason, severity, alerts } = news[0];
  return { at, receiver, reason, severity, title: titleOf(alerts[0]), incidents: news.map(({ incident }) => incident) };
}
