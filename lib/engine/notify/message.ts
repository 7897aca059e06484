import type { Severity } from "@/lib/config/policy";
import type { Alert, Incident } from "@/lib/engine/incidents/incident";

/** A severity, or "info" for what pages nobody. */
export type Level = Severity | "info";

/** The most alerts that a chat message shows, and so the most queues that its Silence link names. */
export const ALERTS_FOR_PEOPLE = 8;

const RANKS: Record<Level, number> = { info: 0, warning: 1, critical: 2 };

export const outranks = (one: Level, other: Level): boolean => RANKS[one] > RANKS[other];

export const highest = (levels: Level[]): Level => levels.reduce((top, level) => (outranks(level, top) ? level : top), "info");

/** Why a receiver is notified of an incident now. */
export type Reason =
  | "opened"
  | "already-so"
  | "severity-rose"
  | "unacknowledged"
  | "silence-ended"
  | "acknowledged"
  | "reminder"
  | "ended"
  /** It ended before its first message could be sent. */
  | "came-and-went"
  /** An alert joined or ended, or the cause changed. Only for receivers that can take this without notifying anyone anew. */
  | "updated"
  /** Nothing changed, but Alertmanager forgets what is not sent again. */
  | "refresh";

export interface ReportedAlert extends Omit<Alert, "severity"> {
  severity: Level;
  /** The severity that was last reported, if it differs. */
  was?: Level;
}

/** An incident as one receiver sees it: only the alerts that are routed there. */
export interface Report {
  incident: string;
  cluster: string;
  reason: Reason;
  /** The highest that has been reported to the receiver. */
  severity: Level;
  /** The severity that was last reported, if it was lower. */
  was?: Level;
  openedAt: number;
  /** Set once none of this receiver's alerts fires. */
  ended: Incident["ended"];
  acknowledgedBy: string | null;
  /** What they said. Only in the report of the acknowledgement. */
  note?: string;
  /** Likeliest cause first. For people, only the first few. */
  alerts: [ReportedAlert, ...ReportedAlert[]];
  /** How many there are in all. */
  alertCount: number;
  /** Set on a notice about Thump itself, which has no page on the dashboard. */
  notice?: true;
  /** At a pager, the page that this opens, changes or ends. */
  page?: string;
  /** The other incidents that the page covers, newest first. */
  others?: { incident: string; title: string }[];
  /** The cluster's name when the receiver first got these alerts, if it has been renamed since. Their labels keep it. */
  formerCluster?: string;
}

export interface Message {
  /** The same on every attempt to deliver it. */
  id: string;
  receiver: string;
  at: number;
  /** More than one makes it a digest. */
  reports: [Report, ...Report[]];
}
