/** The measure and the reasons that the rules on failing messages share. */
import type { FailureShare } from "@/lib/signals/failure-share";
import { POLL_JITTER_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import type { Measure } from "./verdict";

export interface FailureMeasure extends Measure {
  failures: FailureShare | null;
}

export const measureFailures = (failures: FailureShare | null, setting: string, critical: number | null = null): FailureMeasure => ({
  unit: "share",
  value: failures?.share ?? null,
  limit: failures?.threshold ?? null,
  setting,
  learnedFrom: failures?.baseline ? "the share that usually fails in this way" : undefined,
  warning: failures?.threshold ?? null,
  critical,
  failures,
});

export function whyNotRaised(failures: FailureShare | null, whenNone: string): string {
  if (!failures?.share) return whenNone;
  return failures.share < failures.threshold ? "the share is under the limit" : "they are too few, or too much at one moment, to be a rate";
}

/** Failures that took longer than the default `for` to add up have already held for it. */
export const restOfFor = ({ seconds }: FailureShare): number | undefined =>
  seconds > STATISTICS_LAG_SECONDS + POLL_JITTER_SECONDS ? 0 : undefined;
