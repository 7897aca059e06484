import type { Severity } from "@/lib/config/policy";
import { type Setting, type Unit, setting } from "@/lib/config/setting";

export type Verdict<Description = unknown> = Breach<Description> | NoBreach;

export interface NoBreach {
  /** "pending": the condition is there, but has not yet lasted for as long as it may. */
  kind: "clear" | "pending" | "unknown";
  /** A clause in lower case: "it has consumers". */
  reason: string;
}

export interface Breach<Description = unknown> extends BreachOptions {
  kind: "breach";
  severity: Severity;
  /** Called only when someone will read it. */
  describe(): Description;
}

export interface BreachOptions {
  /** When it began, where the rule can tell that this was before now. It counts towards `for`. */
  since?: number;
  /** Replaces the default `for`, where the rule has learned better. A configured `for` still wins. */
  forSeconds?: number;
  /** It was so when Thump first connected and is no worse: shown, but it pages nobody. */
  alreadySo?: boolean;
}

export const breach = <Description>(severity: Severity, describe: () => Description, options?: BreachOptions): Breach<Description> => ({
  kind: "breach",
  severity,
  describe,
  ...options,
});
export const clear = (reason: string): NoBreach => ({ kind: "clear", reason });
export const pending = (reason: string): NoBreach => ({ kind: "pending", reason });
export const unknown = (reason: string): NoBreach => ({ kind: "unknown", reason });

/** The value that a rule judges, and the limit that it is held against. */
export interface Measure {
  unit: Unit;
  /** Null where there is nothing to measure. */
  value: number | null;
  limit: number | null;
  /** The rule's setting that fixes the limit when the config gives it. */
  setting?: string;
  /** What the limit was learned from, where the config does not give it and it is no default. */
  learnedFrom?: string;
  /** For a rule with a limit at each level, which the dashboard draws as a gauge. */
  warning?: number | null;
  critical?: number | null;
}

/** A measure whose limit is the lower of a warning and a critical one. `learnedFrom` speaks of the warning. */
export function twoLevels(
  unit: Unit,
  value: number | null,
  warning: number | null,
  critical: number | null,
  learnedFrom?: string,
): Measure {
  return critical !== null && critical < (warning ?? Infinity)
    ? { unit, value, limit: critical, setting: "critical", learnedFrom: undefined, warning, critical }
    : { unit, value, limit: warning, setting: "warning", learnedFrom, warning, critical };
}

/** For a rule that breaches on the first of something. */
export const anyOf = (found: number): Measure => ({ unit: "count", value: found, limit: 1 });

export type Durations = { for: Setting<number>; clear_for: Setting<number> };

/** The two settings that every rule has. */
export const durations = (forSeconds: number, clearForSeconds: number): Durations => ({
  for: setting("duration", forSeconds, "How long it must hold before the alert fires."),
  clear_for: setting("duration", clearForSeconds, "How long it must be over before the alert resolves."),
});
