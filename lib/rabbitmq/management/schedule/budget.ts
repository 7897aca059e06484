/** How often a long list may be read. What it costs the broker grows with its rows, and shows in the time that it takes. */
import type { Reading } from "@/lib/rabbitmq/http/reading";
import { POLL_JITTER_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";

/** What a request costs the broker in CPU time, by how many queues or channels it has. Measured on RabbitMQ 4.2. */
export const COST_MS = {
  /** Even a request for one queue scans every consumer that there is. */
  byName: (queues: number): number => 0.5 + queues * 0.0002,
  /** The list with statistics, less the sweep of depths that it spares. It costs half of this on a broker that has just started. */
  list: (queues: number): number => queues * 0.25,
  scrape: (queues: number): number => queues * 0.02,
  channels: (channels: number): number => channels * 0.12,
};

const POLL_MS = 5000;

/** Whether that much may be spent at every poll. It is a hundredth of a core. */
export const isCheap = (costMs: number): boolean => costMs <= POLL_MS / 100;

/** A round reads every queue that changes, or every channel. One that is not cheap skips a poll. */
export const isRoundDue = (lastAt: number, costMs: number): boolean => isCheap(costMs) || Date.now() - lastAt > 1.5 * POLL_MS;

/** The interval between reads of 10,000 rows. It goes by the square root of the rows, so delay and the broker's load share the growth. */
const PACES = {
  hurried: { intervalMs: 20_000, durationFactor: 8, mostMs: 120_000 },
  usual: { intervalMs: 60_000, durationFactor: 24, mostMs: 120_000 },
  relaxed: { intervalMs: 300_000, durationFactor: 120, mostMs: 300_000 },
  rare: { intervalMs: 1_800_000, durationFactor: 300, mostMs: 3_600_000 },
};
/** A list this short is read at every poll while it may be changing. */
const FEW_ROWS = 500;

export type Pace = keyof typeof PACES;

/** However slow the broker gets, it spends no more than a quarter of its time on one list. */
const LEAST_DURATION_FACTOR = 4;
/** Without this allowance, a poll that comes slightly early would put a read off until the next. */
const JITTER_MS = POLL_JITTER_SECONDS * 1000;

export function isReadAllowed({ askedAt, tookMs }: { askedAt: number; tookMs: number }, rows: number, pace: Pace): boolean {
  if (rows <= FEW_ROWS && (pace === "hurried" || pace === "usual")) return true;
  const { intervalMs, durationFactor, mostMs } = PACES[pace];
  const wantedMs = Math.min(mostMs, Math.max(intervalMs * Math.sqrt(rows / 10_000), tookMs * durationFactor));
  return Date.now() - askedAt >= Math.max(wantedMs, tookMs * LEAST_DURATION_FACTOR) - JITTER_MS;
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
