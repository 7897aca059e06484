import { tracksAlerts } from "./manner";
import { type Reason, outranks } from "./message";
import type { Told } from "./state";
import type { View } from "./view";

const REFRESH_MS = 60_000;
const EDIT_MS = 30_000;

/** Why a receiver should hear of an incident now, or null if it should not. The first that applies wins. */
export function reasonToTell(view: View, now: number): Reason | null {
  const { incident, announced, manner, told, firing, severity, acknowledgement, escalatedAt } = view;
  if (firing.length === 0) {
    if (!told || (view.over.length === 0 && !manner.pages)) return null;
    return told.owed ? "came-and-went" : "ended";
  }
  if (!told || told.owed) {
    if (!view.audible) return null;
    if (incident.quiet) return "already-so";
    if (escalatedAt !== null) return "unacknowledged";
    return announced.unsilencedAt === announced.newsAt ? "silence-ended" : "opened";
  }

  if (view.audible && !incident.quiet) {
    if (outranks(severity, told.severity)) return told.severity === "info" ? "opened" : "severity-rose";
    if (told.notifiedAt < announced.unsilencedAt) return "silence-ended";
    if (escalatedAt !== null && told.notifiedAt < escalatedAt) return "unacknowledged";
    if (acknowledgement && !told.acknowledged && !tracksAlerts(manner)) return "acknowledged";
    if (!acknowledgement && !manner.forgets && now - told.notifiedAt >= view.remindSeconds * 1000) return "reminder";
  }
  const mayUpdate = manner.people ? told.alone && now - told.sentAt >= EDIT_MS : view.audible || !manner.pages;
  if (manner.updates && mayUpdate && differs(view, told)) return "updated";
  return manner.forgets && Math.abs(now - told.sentAt) >= REFRESH_MS ? "refresh" : null;
}

function differs({ firing, over }: View, told: Told): boolean {
  return over.length > 0 || firing[0]?.diagnosis.cause !== told.cause || firing.some(({ key, severity }) => told.alerts[key] !== severity);
}
