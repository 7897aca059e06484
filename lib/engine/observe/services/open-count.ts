/** Follows a count of open things, such as channels, for a rise that does not end. */
import { DEPLOY_SECONDS } from "@/lib/signals/timing";

export interface OpenCount {
  open: number;
  /** Null is no limit. */
  limit: number | null;
  /** Where and when the present rise began, and when it last rose. */
  from: number;
  since: number;
  roseAt: number;
}

export function followOpenCount(before: OpenCount | null | undefined, open: number, limit: number | null, at: number): OpenCount {
  const count = before ?? { open, limit, from: open, since: at, roseAt: at };
  const isFull = limit !== null && open >= limit;
  // A slow leak rises seldom, so the longer that it has gone on, the longer it may pause.
  const hasLevelled =
    !isFull && open <= count.open && at - count.roseAt > Math.max(DEPLOY_SECONDS * 1000, (count.roseAt - count.since) / 2);
  const hasFallen = open - count.from < (count.open - count.from) * 0.9;
  if (hasLevelled || hasFallen || open <= count.from) Object.assign(count, { from: open, since: at, roseAt: at });
  if (open > count.open) count.roseAt = at;
  return Object.assign(count, { open, limit });
}

export const gainOf = (count: OpenCount | null | undefined): number => (count ? count.open - count.from : 0);

export const gainPerSecond = (count: OpenCount): number => gainOf(count) / Math.max(1, (count.roseAt - count.since) / 1000);

/** A pool fills faster than this, and stops. */
export function isLeaking(count: OpenCount, leastGain: number): boolean {
  const isEnough = gainOf(count) >= Math.min(leastGain, (count.limit ?? Infinity) / 2);
  return isEnough && (count.roseAt - count.since >= DEPLOY_SECONDS * 1000 || count.open === count.limit);
}
