import { followsAlerts } from "./capabilities";
import { type Reason, outranks } from "./message";
import type { LogEntry } from "./log";
import type { View } from "./view";

const REFRESH_MS = 60_000;
const EDIT_MS = REFRESH_MS / 2;

export interface Due {
  view: View;
  reason: Reason;
}

/** Why a receiver should be notified of an incident now, or null if it should not. The first that applies wins. */
export function reasonToNotify(view: View, now: number): Reason | null {
  const { incident, logged, capabilities, entry, firing, severity, acknowledgement, escalatedAt } = view;
  if (firing.length === 0) {
    if (!entry || (view.over.length === 0 && !capabilities.pages)) return null;
    return entry.deferred ? "came-and-went" : "ended";
  }
  // What is already clear would be reported in words that are no longer true. If it comes back, it is reported then.
  const isNews = view.unsilenced && !firing.every(({ recovering }) => recovering === "clear");
  if (!entry || entry.deferred) {
    if (!(entry ? view.unsilenced : isNews)) return null;
    if (incident.quiet) return "already-so";
    if (escalatedAt !== null) return "unacknowledged";
    return logged.unsilencedAt === logged.newsAt ? "silence-ended" : "opened";
  }

  if (isNews && !incident.quiet) {
    if (outranks(severity, entry.severity)) return entry.severity === "info" ? "opened" : "severity-rose";
    if (entry.notifiedAt < logged.unsilencedAt) return "silence-ended";
    if (escalatedAt !== null && entry.notifiedAt < escalatedAt) return "unacknowledged";
    if (!acknowledgement && !capabilities.forgets && now - entry.notifiedAt >= view.remindSeconds * 1000) return "reminder";
  }
  if (acknowledgement && !entry.acknowledged && !incident.quiet && !followsAlerts(capabilities)) return "acknowledged";
  const mayUpdate = capabilities.people ? entry.alone && now - entry.sentAt >= EDIT_MS : view.unsilenced || !capabilities.pages;
  if (capabilities.updates && mayUpdate && differs(view, entry)) return "updated";
  return capabilities.forgets && Math.abs(now - entry.sentAt) >= REFRESH_MS ? "refresh" : null;
}

function differs({ firing, over }: View, entry: LogEntry): boolean {
  return (
    over.length > 0 || firing[0]?.diagnosis.cause !== entry.cause || firing.some(({ key, severity }) => entry.alerts[key] !== severity)
  );
}
