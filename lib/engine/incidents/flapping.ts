/** An alert that keeps coming back is one incident, not a page each time. */
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import type { ActiveAlert, AlertState, Relapses } from "./alert-state";

/** A fault that stays away for longer than this is a new one. */
const RELAPSE_WITHIN_SECONDS = 1800;
/** A return within this time counts in full. A later one counts for less, since it may well be a fault of its own. */
const QUICK_RELAPSE_SECONDS = 180;

/** A clear spell as short as the statistics' lag is noise in the figures, and does not count. */
function withRelapse(before: Relapses | undefined, clearSince: number, now: number): Relapses | undefined {
  const seconds = (now - clearSince) / 1000;
  if (seconds <= STATISTICS_LAG_SECONDS) return before;
  if (seconds > RELAPSE_WITHIN_SECONDS) return undefined;
  const count = (before?.count ?? 0) + Math.min(1, Math.sqrt(QUICK_RELAPSE_SECONDS / seconds));
  return { count, longestSeconds: Math.max(before?.longestSeconds ?? 0, seconds) };
}

/** Call it for each breach, before the alert's `clearSince` is reset. */
export function noteBreach({ recovered }: AlertState, key: string, rule: string, active: ActiveAlert, now: number): void {
  const last = active.fired ? active : active.since === now ? recovered?.[`${rule} ${key}`] : undefined;
  if (last && last.clearSince !== null) active.relapses = withRelapse(last.relapses, last.clearSince, now);
}

export function noteRecovery(state: AlertState, key: string, rule: string, { fired, clearSince, relapses }: ActiveAlert): void {
  if (fired && clearSince !== null) (state.recovered ??= {})[`${rule} ${key}`] = { clearSince, relapses };
}

export function forgetOldRecoveries({ recovered }: AlertState, now: number): void {
  for (const name in recovered) if (now - (recovered[name]?.clearSince ?? 0) > RELAPSE_WITHIN_SECONDS * 1000) delete recovered[name];
}

export const isFlapping = ({ relapses }: ActiveAlert): boolean => (relapses?.count ?? 0) >= 2;

/** How long a flapping alert must stay clear. */
export const flappingClearSeconds = (active: ActiveAlert): number =>
  isFlapping(active) ? Math.min(RELAPSE_WITHIN_SECONDS, 2 * (active.relapses?.longestSeconds ?? 0)) : 0;
