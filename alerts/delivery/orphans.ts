/**
 * An orphan is open at a destination with no incident behind it. Orphans come from a worker that alerted without its store,
 * and from a store that was restored or lost. They are ended here.
 */
import type { EngineState } from "@/lib/engine/state";
import { subjectKey } from "@/lib/engine/rules/subject";
import { type Alert, type Subject, alertKey } from "@/lib/engine/incidents/incident";
import type { Level, Report } from "@/lib/engine/notify/message";
import { rulePage, subjectPage } from "@/lib/engine/notify/pages";
import { type OutboxEntry, entryKey } from "@/lib/store/alerting/outbox";
import { type Outbox, type Recipient, latestReport } from "./outbox";

type AlertState = EngineState["alertState"];

/** How long the rules get to find a fault again, in time that the cluster is seen. */
export const GRACE_MS = 60_000;
/** Without this, a chat receiver that never comes back would collect every incident there has ever been. */
const WORTH_SENDING_MS = 7 * 86_400_000;

const LEVELS: Level[] = ["critical", "warning"];

function loggedTopics({ notificationLog }: AlertState): Set<string> {
  const topics = new Set<string>();
  for (const [id, { entries }] of Object.entries(notificationLog.incidents)) {
    for (const { destination = "", page } of entries) topics.add(entryKey({ destination, topic: page ?? id }));
  }
  return topics;
}

/** The pages that an alert may yet need: one that is pending, or that was there before the rules had seen it begin. */
function undecidedPages({ active }: AlertState): Set<string> {
  const pages = new Set<string>();
  for (const [rule, { subject, fired, alreadySo }] of Object.values(active).flatMap((byRule) => Object.entries(byRule))) {
    for (const level of !fired || alreadySo ? LEVELS : []) {
      pages.add(subjectPage(level, subject));
      if (!fired || subject.kind === "cluster") pages.add(rulePage(level, rule));
    }
  }
  return pages;
}

/** A report that can only end a page: it names no incident, and is the last in line. */
function placeholder(cluster: string, severity: Level, at: number): Report {
  const subject: Subject = { kind: "cluster", cluster, vhost: null, name: cluster };
  const diagnosis = { cause: "", title: "", summary: "", timeLeft: null, nextStep: "", figures: [] };
  const times = { since: at, firedAt: at, ended: null };
  const alert = {
    key: alertKey("", subject),
    rule: "",
    subject,
    severity,
    team: null,
    runbook: null,
    unknownBecause: null,
    diagnosis,
    ...times,
  };
  return {
    incident: "",
    cluster,
    reason: "refresh",
    severity,
    openedAt: at,
    ended: null,
    acknowledgedBy: null,
    alerts: [alert],
    alertCount: 1,
  };
}

const isBreaching = ({ active }: AlertState, { rule, subject, ended, unknownBecause }: Alert): boolean =>
  !ended && !unknownBecause && active[subjectKey(subject)]?.[rule]?.clearSince === null;

export class Orphans {
  /** For each entry that has no incident, how long that has been so. */
  private ages = new Map<OutboxEntry, number>();
  /** Pages that may have been resolved without this outbox knowing. */
  private readonly unconfirmed = new Set<OutboxEntry>();

  constructor(private readonly outbox: Outbox) {}

  /** Has each open page triggered again, once its fault is seen to go on. That changes nothing at a pager that has the page. */
  reconfirmPages(): void {
    for (const entry of this.outbox.entries.values()) if (entry.pageKey && entry.delivered) this.unconfirmed.add(entry);
  }

  /** Takes it that any of these pages may be open. A pager ignores the end of a page that it does not have. */
  assumeOpen(pager: Recipient, subjects: Omit<Subject, "cluster">[], rules: string[], now: number): void {
    const pages = LEVELS.flatMap((severity) => {
      const groups = [rules.map((rule) => rulePage(severity, rule)), subjects.map((subject) => subjectPage(severity, subject))];
      // They are ended in this order at the pager's pace, so the smaller group goes first.
      return groups.sort((one, other) => one.length - other.length).flatMap((group) => group.map((page) => ({ page, severity })));
    });
    for (const { page, severity } of pages) {
      const entry = this.outbox.entryFor(pager, page);
      if (entry.delivered) continue;
      entry.delivered = placeholder(this.outbox.cluster, severity, now);
      this.outbox.touch(entry);
      this.ages.set(entry, GRACE_MS);
    }
  }

  /** Call it after each tick in which the cluster was seen, with the time since the last. */
  reconcile(alertState: AlertState, recipients: Recipient[], seenMs: number, now: number): void {
    const { outbox } = this;
    if (outbox.entries.size === 0) return;
    const [logged, undecided] = [loggedTopics(alertState), undecidedPages(alertState)];
    const byDestination = new Map(recipients.map((recipient) => [recipient.destination, recipient]));
    const ages = new Map<OutboxEntry, number>();
    for (const [key, entry] of outbox.entries) {
      const [last, to] = [latestReport(entry), byDestination.get(entry.destination)];
      if (!last || !to) continue;
      if (last.ended) {
        if (to.capabilities.people && now - last.ended.at > WORTH_SENDING_MS) outbox.drop(entry, now);
      } else if (logged.has(key)) this.reconfirm(entry, alertState, to, now);
      else {
        const age = (this.ages.get(entry) ?? 0) + seenMs;
        const goesOn = entry.pageKey
          ? undecided.has(entry.topic)
          : last.alerts.some(({ subject }) => subjectKey(subject) in alertState.active);
        // A trigger that is still unsent has nothing behind it, so it gets no grace.
        if (entry.pageKey && entry.pending.length > 0 && !goesOn) outbox.end(entry, "recovered", to.capabilities, now);
        else if (age < GRACE_MS || goesOn) ages.set(entry, age);
        else outbox.end(entry, "recovered", to.capabilities, now);
      }
    }
    this.ages = ages;
  }

  private reconfirm(entry: OutboxEntry, alertState: AlertState, { capabilities }: Recipient, now: number): void {
    const { delivered, pending } = entry;
    if (!this.unconfirmed.has(entry) || !delivered) return;
    const alerts = alertState.incidents.find(({ id }) => id === delivered.incident)?.alerts ?? [];
    if (!alerts.some((alert) => isBreaching(alertState, alert))) return;
    this.unconfirmed.delete(entry);
    if (pending.length === 0) this.outbox.follow(entry, { ...delivered, reason: "updated" }, capabilities, now);
  }
}
