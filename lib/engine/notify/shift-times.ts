import { shiftTimes } from "@/lib/signals/timing";
import type { Announcements } from "./state";

/** Moves every time that this stage remembers, when the clock is set. */
export function shiftNotificationLog(log: Announcements, byMs: number): void {
  shiftTimes(log, byMs, "alreadySoAt");
  for (const incident of Object.values(log.incidents)) {
    shiftTimes(incident, byMs, "newsAt", "unsilencedAt");
    for (const entry of incident.told) shiftTimes(entry, byMs, "notifiedAt", "sentAt");
  }
  for (const pace of log.paces) {
    shiftTimes(pace, byMs, "digestAt");
    pace.sentAt = pace.sentAt.map((at) => at + byMs);
  }
}
