import { createHash, randomUUID } from "node:crypto";
import type { Level, Message, Report } from "@/lib/engine/notify/message";
import { alertKey } from "@/lib/engine/incidents/incident";
import type { Recipient } from "./outbox";

/** A message about Thump itself. */
export interface Notice {
  /** Kebab-case, like a rule's id: "config-refused". */
  id: string;
  /** What it is about, where there can be several with one id. */
  about?: string;
  title: string;
  summary: string;
  nextStep: string;
  /** "warning" unless set. */
  severity?: Level;
  /** Ends the notice with the same id; keep the title and severity. */
  over?: boolean;
}

export function noticeMessage(notice: Notice, receiver: string, now: number): Message {
  const { id: rule, about = "", title, summary, nextStep, severity = "warning", over } = notice;
  const subject = { kind: "cluster" as const, cluster: "", vhost: null, name: about };
  const key = alertKey(rule, subject);
  const ended = over ? { at: now, how: "recovered" as const } : null;
  const diagnosis = { cause: rule, title, summary, timeLeft: null, nextStep, figures: [] };
  const report: Report = {
    incident: `notice-${createHash("sha256").update(key).digest("hex").slice(0, 12)}`,
    cluster: "",
    reason: over ? "ended" : "opened",
    severity,
    openedAt: now,
    ended,
    acknowledgedBy: null,
    alerts: [{ key, rule, subject, severity, team: null, runbook: null, since: now, firedAt: now, ended, unknownBecause: null, diagnosis }],
    alertCount: 1,
    notice: true,
  };
  return { id: randomUUID(), receiver, at: now, reports: [report] };
}

/** A pager gets a notice only if it is critical, or if nobody else would. */
export function recipientsOf({ severity }: Notice, recipients: Recipient[]): Recipient[] {
  const willing = recipients.filter(({ capabilities }) => severity === "critical" || !capabilities.pages);
  return willing.length > 0 || severity === "info" ? willing : recipients;
}
