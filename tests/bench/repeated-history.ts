import type { Db } from "@/lib/store/db";
import { FIRST_ITEM_COLUMN, POOL } from "@/lib/store/history/format";
import { sealHistory } from "@/lib/store/history/seal";
import { compress, expand } from "@/lib/store/rows/compression";
import { idOf } from "@/lib/store/rows/ids";
import { putRows } from "@/lib/store/rows/put-rows";

/** Milliseconds since the epoch. No count of a simulated broker is as long. */
const TIME = /\b\d{13}\b/g;

/**
 * Puts copies of the stored history, which lasts `lengthMs`, before it. Polling a large broker for a simulated week would take most of an hour.
 * Counters start again with each copy, as they do when a broker restarts.
 */
export async function repeatHistory(db: Db, lengthMs: number, copies: number) {
  const spans = await db.selectFrom("history_spans").selectAll().execute();
  const chunks = await db.selectFrom("history_chunks").selectAll().execute();
  const tail = await db.selectFrom("history_tail").selectAll().execute();
  for (let copy = 1; copy <= copies; copy++) {
    const moved = (text: string) => text.replace(TIME, (time) => String(Number(time) - copy * lengthMs));
    const movedData = (column: number, data: Buffer) =>
      column !== POOL && column < FIRST_ITEM_COLUMN ? compress(moved(expand(data))) : data;
    for (const span of spans) {
      const from = span.from_at - copy * lengthMs;
      const id = idOf(span.cluster, from);
      const own = <Row extends { span: number }>(rows: Row[]) =>
        rows.filter((row) => row.span === span.id).map((row) => ({ ...row, span: id }));
      await putRows(db, "history_spans", [{ ...span, id, from_at: from, checkpoint: compress(moved(expand(span.checkpoint))) }]);
      await putRows(
        db,
        "history_chunks",
        own(chunks).map((row) => ({ ...row, data: movedData(row.column_id, row.data) })),
      );
      await putRows(
        db,
        "history_tail",
        own(tail).map((row) => ({ ...row, lines: moved(row.lines) })),
      );
    }
  }
  await sealHistory(db);
}
