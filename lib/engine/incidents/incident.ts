import type { Severity } from "@/lib/config/policy";
import type { Diagnosis } from "@/lib/engine/rules/description";
import type { LocalSubject } from "@/lib/engine/rules/subject";
import { nameInVhost } from "@/lib/text/names";

export interface Subject extends LocalSubject {
  cluster: string;
}

/** A rule id and a subject make an alert, so rewording or retuning a rule keeps its state. */
export const alertKey = (rule: string, { kind, cluster, vhost, name }: Subject): string =>
  JSON.stringify([rule, kind, cluster, vhost, name]);

/** The cause given once a backlog is shrinking. */
export const CATCHING_UP = "catching-up";

/** Why an alert or incident ended. Only "recovered" is good news. */
export type Ending = "recovered" | "deleted" | "switched-off" | "expected";

export interface Alert {
  key: string;
  rule: string;
  subject: Subject;
  /** The highest that it has reached. */
  severity: Severity;
  team: string | null;
  runbook: string | null;
  /** Those that consume its queue, or that it is about. Missing where none is known. */
  services?: readonly string[];
  /** The sentence that names the change just before it began. */
  precededBy?: string;
  /** When the breach began. */
  since: number;
  firedAt: number;
  ended: { at: number; how: Ending } | null;
  /** Set while Thump cannot tell whether it still holds. */
  unknownBecause: string | null;
  diagnosis: Diagnosis;
  /** Its cause is gone: it is "clear" and waits out its `clear_for`, or only the "backlog" that it left remains. */
  recovering?: "clear" | "backlog";
  /** While it is recovering, the diagnosis of its worst moment. */
  worst?: Diagnosis;
  /** It keeps coming back, so it must stay clear for longer before it ends. */
  flapping?: true;
  /** It is in a lost node's incident only because it came soon after, so silencing that does not silence this. */
  coincident?: true;
}

export interface Incident {
  /** Safe in a URL. The same history gives the same id. */
  id: string;
  cluster: string;
  severity: Severity;
  openedAt: number;
  ended: { at: number; how: Ending } | null;
  /**
   * Why it pages nobody: it was "already-so" when Thump first connected (such incidents go out as one digest),
   * or the cluster is under "observation" (they stay on the dashboard). It turns null when that stops being true.
   */
  quiet: "already-so" | "observation" | null;
  /** Never empty: those still firing, likeliest cause first, then those that ended. The first speaks for the incident. */
  alerts: [Alert, ...Alert[]];
}

/** Figures in a diagnosis move every tick with no event; an event is news. */
export interface IncidentEvent {
  at: number;
  /** "escalated": severity rose, or it stopped being quiet. "changed": an alert joined or ended, or the cause changed. */
  kind: "opened" | "escalated" | "changed" | "ended";
  /** The live object: copy it to keep it past this tick. */
  incident: Incident;
}

/** With the vhost, unless that is `/`. */
export const titleOf = ({ diagnosis, subject }: Pick<Alert, "diagnosis" | "subject">): string =>
  nameInVhost(diagnosis.title, subject.vhost);
