/** How often a long list may be read. What it costs the broker grows with its rows, and shows in the time that it takes. */
import type { Reading } from "@/lib/rabbitmq/http/reading";

/** A list of no more rows than this may be read at every poll, and so may one of two and a half times as many if there is reason to hurry. */
export const FEW_ROWS = 1000;

/** Where the broker needs sparing, a calm queue may miss one poll. */
export const CALM_WAIT_MS = 7500;

/** At 10,000 rows these come to 20 s, a minute, 5 minutes and half an hour. */
const PACES = {
  hurried: { msPerRow: 2, timesItsTime: 8, mostMs: 120_000 },
  usual: { msPerRow: 6, timesItsTime: 24, mostMs: 120_000 },
  relaxed: { msPerRow: 30, timesItsTime: 120, mostMs: 300_000 },
  rare: { msPerRow: 180, timesItsTime: 300, mostMs: 3_600_000 },
};

export type Pace = keyof typeof PACES;

/** However slow the broker gets, it spends no more than a quarter of its time on one list. */
const LEAST_TIMES_ITS_TIME = 4;
/** Polls jitter, and a rest should not take a whole poll longer for it. */
const JITTER_MS = 1500;

export function hasRested({ askedAt, tookMs }: Reading<unknown>, rows: number, pace: Pace): boolean {
  if (rows <= FEW_ROWS * (pace === "hurried" ? 2.5 : 1)) return true;
  const { msPerRow, timesItsTime, mostMs } = PACES[pace];
  const restMs = Math.max(Math.min(mostMs, Math.max(rows * msPerRow, tookMs * timesItsTime)), tookMs * LEAST_TIMES_ITS_TIME);
  return Date.now() - askedAt >= restMs - JITTER_MS;
}

/** A list is read until this long after a sign of change, since its statistics trail the totals. */
const AFTER_CHANGE_MS = 12_000;

export type Due = (totals: string, inDoubt: boolean) => boolean;

/** For a list that changes only when some totals do. */
export function dueOnChange(list: Reading<unknown[]>, quietMs: number, onChange: Pace): Due {
  let known = "";
  let changedAt = 0;
  return (totals, inDoubt) => {
    if (totals !== known || inDoubt || list.trouble) changedAt = Date.now();
    known = totals;
    const rows = list.value?.length ?? 0;
    if (list.askedAt < changedAt + AFTER_CHANGE_MS) return hasRested(list, rows, list.trouble ? "hurried" : onChange);
    return Date.now() - list.askedAt > quietMs && hasRested(list, rows, "relaxed");
  };
}
