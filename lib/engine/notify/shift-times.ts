import { shiftTimes } from "@/lib/signals/timing";
import type { NotificationLog } from "./log";

/** Moves every time that this stage remembers, when the clock is set. */
export function shiftNotificationLog(log: NotificationLog, byMs: number): void {
  shiftTimes(log, byMs, "alreadySoAt");
  for (const incident of Object.values(log.incidents)) {
    shiftTimes(incident, byMs, "newsAt", "unsilencedAt");
    for (const entry of incident.entries) shiftTimes(entry, byMs, "notifiedAt", "sentAt");
  }
  for (const digest of log.digests) {
    shiftTimes(digest, byMs, "digestAt");
    for (const storm of digest.storms) storm.at += byMs;
    for (const name of ["sentAt", "exceptionsAt"] as const) digest[name] = digest[name].map((at) => at + byMs);
  }
}
