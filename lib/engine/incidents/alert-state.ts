import type { Severity } from "@/lib/config/policy";
import { type Announcements, newAnnouncements } from "@/lib/engine/notify/state";
import type { Diagnosis, Incident, Subject } from "./incident";
import { queueKey } from "@/lib/signals/queue-key";

/** What must survive a crash to the tick: hold timers, open incidents, and who has been told what. */
export interface Ledger {
  /** By subject, then by rule. */
  tracks: Record<string, Record<string, Track>>;
  incidents: Incident[];
  announcements: Announcements;
}

/** A rule that breaches, or lately did, on one subject. */
export interface Track {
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

export const newLedger = (): Ledger => ({ tracks: {}, incidents: [], announcements: newAnnouncements() });

export function subjectKey({ kind, vhost, name }: Omit<Subject, "cluster">): string {
  return kind === "queue" ? queueKey({ vhost: vhost ?? "", name }) : JSON.stringify([kind, vhost, name]);
}
