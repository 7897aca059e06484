import type { Severity } from "@/lib/config/policy";
import { type Announcements, newAnnouncements } from "@/lib/engine/notify/state";
import type { Diagnosis, Incident, Subject } from "./incident";
import { queueKey } from "@/lib/signals/queue-key";

/** What must survive a crash to the tick: hold timers, open incidents, and who has been told what. */
export interface AlertState {
  /** By subject, then by rule. */
  active: Record<string, Record<string, ActiveAlert>>;
  incidents: Incident[];
  notificationLog: Announcements;
}

/** A rule that breaches, or lately did, on one subject. */
export interface ActiveAlert {
  subject: Subject;
  since: number;
  judgedAt: number;
  /** Since when it has been clear, while it is still firing. */
  clearSince: number | null;
  alreadySo: boolean;
  /** What was wrong before it began to catch up, which is what the record should keep. */
  worst?: Diagnosis;
  /** Null while it is pending. */
  fired: { incident: string; severity: Severity; cause: string } | null;
}

export const newAlertState = (): AlertState => ({ active: {}, incidents: [], notificationLog: newAnnouncements() });

export function subjectKey({ kind, vhost, name }: Omit<Subject, "cluster">): string {
  return kind === "queue" ? queueKey({ vhost: vhost ?? "", name }) : JSON.stringify([kind, vhost, name]);
}
