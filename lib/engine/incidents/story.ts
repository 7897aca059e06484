/** What speaks for an incident, wherever it is named. */
import type { Diagnosis } from "@/lib/engine/rules/description";
import { rankOf } from "./grouping";
import { type Incident, type Subject, titleOf } from "./incident";

export interface Story {
  /** With the vhost, unless that is `/`. */
  title: string;
  /** It is open, but the cause of every alert in it is gone. */
  recovering: boolean;
  /** The present diagnosis of its likeliest cause, and once it is recovering or over, that of its worst moment. */
  diagnosis: Diagnosis;
  subject: Subject;
}

export function storyOf({ alerts, ended }: Incident): Story {
  const causeGone = alerts.every((alert) => alert.ended || alert.recovering);
  const live = alerts.find((alert) => !alert.ended && !alert.recovering);
  const lead = live ?? alerts.reduce((best, alert) => (rankOf(alert) < rankOf(best) ? alert : best));
  const diagnosis = lead.worst ?? lead.diagnosis;
  return { title: titleOf({ ...lead, diagnosis }), recovering: causeGone && !ended, diagnosis, subject: lead.subject };
}
