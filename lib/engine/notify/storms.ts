import type { Report } from "./message";

/** More incidents of one kind than this, all at once, are a storm. */
export const MOST_AT_ONCE = 3;
/** The window of every limit on messages. */
export const WINDOW_MS = 60_000;

/** Distances are absolute, so that a clock which is put back holds nothing up. */
export const isRecent = (at: number, now: number): boolean => Math.abs(now - at) <= WINDOW_MS;

/** Incidents are alike if their leading alerts have the same rule and cause, at the same severity. */
export const kindOf = (severity: Report["severity"], lead: Report["alerts"][0] | undefined): string =>
  lead && !lead.ended ? `${severity} ${lead.rule} ${lead.diagnosis.cause}` : "ended";

/** Orders a storm's incidents: one with a known deadline, then the one with most alerts, then the oldest. */
export function worstFirst(one: readonly Report["alerts"][0][], other: readonly Report["alerts"][0][]): number {
  const hasDeadline = (alerts: typeof one) => Number(alerts.some(({ diagnosis }) => diagnosis.timeLeft));
  return hasDeadline(other) - hasDeadline(one) || other.length - one.length || (one[0]?.since ?? 0) - (other[0]?.since ?? 0);
}
