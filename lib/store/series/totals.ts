import type { MessageTotals } from "@/lib/engine/views/queue-view";
import { type Db, readTogether } from "@/lib/store/db";
import type { QueueRef } from "@/lib/store/rows/ids";
import { loadSamples } from "./read";
import { SIGNALS, TOTALS } from "./samples";

/** By how much each total rose in a range, from `countedFrom` on. Null if Thump has no totals for any of it. */
export async function readTotals(
  db: Db,
  queue: QueueRef,
  from: number,
  to: number,
): Promise<(MessageTotals & { countedFrom: number }) | null> {
  const { seconds, columns } = (await readTogether(db, (trx) => loadSamples(trx, queue, from, to))).samples;
  const totals = columns.slice(SIGNALS.length);
  const rises = TOTALS.map(() => 0);
  let before: number[] | null = null;
  let countedFrom: number | null = null;
  for (let index = 0; index < seconds.length && (seconds[index] as number) * 1000 <= to; index++) {
    const at = (seconds[index] as number) * 1000;
    if (totals[0]?.[index] === null) continue;
    const values = totals.map((column) => column[index] ?? 0);
    const earlier: number[] = before ?? values;
    // Totals start again from 0 when a queue is declared anew.
    const hasRestarted = values.some((value, total) => value < (earlier[total] as number));
    if (at > from) values.forEach((value, total) => ((rises[total] as number) += value - (hasRestarted ? 0 : (earlier[total] as number))));
    countedFrom ??= Math.max(from, at);
    before = values;
  }
  if (countedFrom === null) return null;
  return { countedFrom, ...(Object.fromEntries(TOTALS.map((name, total) => [name, rises[total]])) as unknown as MessageTotals) };
}
