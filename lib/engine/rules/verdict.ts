import type { Severity } from "@/lib/config/policy";
import { type RuleDescription, type Setting, type Settings, type Values, setting } from "@/lib/config/setting";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import type { Diagnosis, Subject } from "@/lib/engine/incidents/incident";

export type Verdict = Breach | { kind: "clear" } | { kind: "unknown"; reason: string };

export interface Breach {
  kind: "breach";
  severity: Severity;
  /** Called only once the alert fires. */
  describe(): Diagnosis;
  /** When it began, where the rule can tell that this was before now. It counts towards the hold. */
  since?: number;
  /** Replaces the default `for`, where the rule has learned better. A configured `for` still wins. */
  holdSeconds?: number;
  /** It was so when Thump first connected and is no worse: shown, but it pages nobody. */
  alreadySo?: boolean;
}

export const breach = (severity: Severity, describe: () => Diagnosis, more?: Partial<Breach>): Breach => ({
  kind: "breach",
  severity,
  describe,
  ...more,
});
const CLEAR: Verdict = { kind: "clear" };
export const clear = (): Verdict => CLEAR;
export const unknown = (reason: string): Verdict => ({ kind: "unknown", reason });

export type Holds = { for: Setting<number>; clear_for: Setting<number> };

/** The two settings that every rule has. */
export const holds = (fireSeconds: number, clearSeconds: number): Holds => ({
  for: setting("duration", fireSeconds, "How long it must hold before the alert fires."),
  clear_for: setting("duration", clearSeconds, "How long it must be over before the alert resolves."),
});

export interface Finding {
  subject: Omit<Subject, "cluster">;
  verdict: Verdict;
}

/** Another alert that is firing or about to. */
export interface Symptom {
  rule: string;
  subject: Subject;
  queue: Queue | null;
}

/** Judges the whole cluster at once. With `scope: "queue"` its subjects are queues, and their config entries apply. */
export interface ClusterRule<Facts, Declared extends Settings & Holds = Settings & Holds> extends RuleDescription {
  settings: Declared;
  /**
   * A subject that is left out is clear; a bare verdict (clear or unknown) speaks for all of them.
   * `firing` lets a rule use a lower bar for recovery than for firing. `valuesOn` gives a queue's own settings.
   */
  judge(
    facts: Facts,
    values: Values<Declared>,
    firing: (subject: Finding["subject"]) => boolean,
    valuesOn: (subject: Finding["subject"]) => Values<Declared>,
  ): Finding[] | Verdict;
  /** Whether this rule's alert on `own` accounts for another alert, which then joins its incident. */
  explains?(own: Subject, symptom: Symptom, facts: Facts): boolean;
}
