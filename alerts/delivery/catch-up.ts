import type { Manner } from "@/lib/engine/notify/manner";
import type { Message, Reason, Report } from "@/lib/engine/notify/message";
import type { Db } from "@/lib/store/database";
import { readIncident } from "@/lib/store/alerting/incidents";
import { finish, rewriteMessage } from "@/lib/store/alerting/outbox";
import type { Journal } from "./journal";

/** Without this, a receiver that never comes back would collect every incident there has ever been. */
const WORTH_TELLING_MS = 7 * 86_400_000;

const QUIET: Reason[] = ["refresh", "updated", "acknowledged"];

/** News is not lost to a later word that notifies nobody. */
function mergedReason({ reason: earlier }: Report, { reason: later, ended }: Report): Reason {
  if (ended) return earlier === "opened" ? "came-and-went" : later;
  return QUIET.includes(later) && (!QUIET.includes(earlier) || later === "refresh") ? earlier : later;
}

/** One report that leaves the receiver knowing what both would have. */
function merge(earlier: Report, later: Report, manner: Manner): Report {
  const merged = { ...later, reason: mergedReason(earlier, later), was: earlier.was ?? later.was };
  if (manner.people) return merged;
  const before = new Map(earlier.alerts.map((alert) => [alert.key, alert]));
  const alerts = later.alerts.map((alert) => {
    const was = before.get(alert.key)?.was ?? alert.was;
    before.delete(alert.key);
    return { ...alert, was: was === alert.severity ? undefined : was };
  });
  alerts.push(...[...before.values()].filter(({ ended }) => ended).map((alert) => ({ was: undefined, ...alert })));
  return { ...merged, alerts: alerts as Report["alerts"], alertCount: alerts.length };
}

/**
 * A backlog boiled down to how things stand: each incident once, and for people in one message. The messages that remain keep their
 * ids, and are the same objects where nothing changed.
 */
export function catchUp(backlog: readonly Message[], manner: Manner, now: number): Message[] {
  const latest = new Map<string, { report: Report; carrier: Message }>();
  for (const message of backlog) {
    const carrier = (manner.people && backlog.at(-1)) || message;
    for (const report of message.reports) {
      const earlier = latest.get(report.incident)?.report;
      latest.set(report.incident, { report: earlier ? merge(earlier, report, manner) : report, carrier });
    }
  }

  const carried = new Map(backlog.map((message) => [message, [] as Report[]]));
  for (const { report, carrier } of latest.values()) {
    if (!report.ended || now - report.ended.at < WORTH_TELLING_MS) carried.get(carrier)?.push(report);
  }
  return [...carried].flatMap(([message, reports]): Message[] => {
    const [first, ...rest] = reports;
    if (!first) return [];
    const same = reports.length === message.reports.length && reports.every((report, index) => report === message.reports[index]);
    return [same ? message : { ...message, reports: [first, ...rest] }];
  });
}

/** Brings the outbox into line with what `catchUp` made of a backlog. */
export async function recordCatchUp(journal: Journal, before: readonly Message[], after: readonly Message[], now: number): Promise<void> {
  const [old, kept] = [new Set(before), new Set(after.map(({ id }) => id))];
  const rewritten = after.filter((message) => !old.has(message));
  const superseded = before.map(({ id }) => id).filter((id) => !kept.has(id));
  if (rewritten.length + superseded.length === 0) return;
  await journal.write(async (trx) => {
    for (const message of rewritten) await rewriteMessage(trx, message);
    await finish(trx, superseded, { status: "superseded", at: now });
  });
}

/** A late message, with the diagnosis that each alert which still fires has now. */
export async function withPresentFigures(db: Db, message: Message): Promise<Message> {
  const present = structuredClone(message);
  for (const { incident, ended, alerts } of present.reports) {
    const stored = ended ? null : await readIncident(db, incident);
    const diagnoses = new Map(stored?.alerts.map(({ key, diagnosis }) => [key, diagnosis]));
    for (const alert of alerts) alert.diagnosis = diagnoses.get(alert.key) ?? alert.diagnosis;
  }
  return present;
}
