/** How often a long list may be read. What it costs the broker grows with its rows, and shows in the time that it takes. */
import type { Reading } from "@/lib/rabbitmq/http/reading";
import { POLL_JITTER_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";

/** A list of up to this many rows may be read at every poll. At the hurried pace, so may one 2.5 times as long. */
export const FEW_ROWS = 1000;

/** On a large cluster, a healthy queue may go this long unread, which skips one poll. */
export const HEALTHY_WAIT_MS = 7500;

/** The interval between reads at each pace. At 10,000 rows they are 20 s, a minute, 5 minutes and half an hour. */
const PACES = {
  hurried: { msPerRow: 2, durationFactor: 8, mostMs: 120_000 },
  usual: { msPerRow: 6, durationFactor: 24, mostMs: 120_000 },
  relaxed: { msPerRow: 30, durationFactor: 120, mostMs: 300_000 },
  rare: { msPerRow: 180, durationFactor: 300, mostMs: 3_600_000 },
};

export type Pace = keyof typeof PACES;

/** However slow the broker gets, it spends no more than a quarter of its time on one list. */
const LEAST_DURATION_FACTOR = 4;
/** Without this allowance, a poll that comes slightly early would put a read off until the next. */
const JITTER_MS = POLL_JITTER_SECONDS * 1000;

export function isReadAllowed({ askedAt, tookMs }: Reading<unknown>, rows: number, pace: Pace): boolean {
  if (rows <= FEW_ROWS * (pace === "hurried" ? 2.5 : 1)) return true;
  const { msPerRow, durationFactor, mostMs } = PACES[pace];
  const intervalMs = Math.max(Math.min(mostMs, Math.max(rows * msPerRow, tookMs * durationFactor)), tookMs * LEAST_DURATION_FACTOR);
  return Date.now() - askedAt >= intervalMs - JITTER_MS;
}

/** A list is read until this long after a sign of change, since its statistics trail the totals. */
const AFTER_CHANGE_MS = (STATISTICS_LAG_SECONDS + POLL_JITTER_SECONDS) * 1000;

export type Due = (totals: string, inDoubt: boolean) => boolean;

/** For a list that changes only when some totals do. */
export function dueOnChange(list: Reading<unknown[]>, quietMs: number, onChange: Pace): Due {
  let known = "";
  let changedAt = 0;
  return (totals, inDoubt) => {
    if (totals !== known || inDoubt || list.trouble) changedAt = Date.now();
    known = totals;
    const rows = list.value?.length ?? 0;
    if (list.askedAt < changedAt + AFTER_CHANGE_MS) return isReadAllowed(list, rows, list.trouble ? "hurried" : onChange);
    return Date.now() - list.askedAt > quietMs && isReadAllowed(list, rows, "relaxed");
  };
}
