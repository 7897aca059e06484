import type { Origin } from "@/lib/config/policy";
import type { Unit } from "@/lib/config/setting";

/** Why one rule is, or is not, firing on one subject. */
export interface VerdictView {
  /**
   * "pending": the condition is there, but has not lasted long enough. "inhibited": it gives way to another rule.
   * "recovering": the condition is over, and the alert has not yet resolved.
   */
  state: "clear" | "pending" | "inhibited" | "warning" | "critical" | "recovering" | "unknown" | "off";
  /** A clause: "it is being consumed". */
  reason: string;
  unit: Unit;
  /** Null where there is nothing to measure, or it is unknown. */
  value: number | null;
  limit: number | null;
  /** Where the limit comes from. */
  origin: "default" | { learnedFrom: string } | Origin;
}
