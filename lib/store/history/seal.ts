import { sql } from "kysely";
import { compress } from "@/lib/store/rows/compression";
import type { Db } from "@/lib/store/db";
import { putRows } from "@/lib/store/rows/put-rows";
import { isDueForSealing } from "@/lib/store/rows/tail";
import { FIRST_ITEM_COLUMN, POOL, toBlock } from "./format";

const POOL_BELOW_CHARACTERS = 400;

async function seal(db: Db, span: number): Promise<void> {
  const rows = await db.selectFrom("history_tail").selectAll().where("span", "=", span).orderBy("tick").execute();
  const chunk = (column: number, text: string) => ({ span, first_tick: rows[0]?.tick ?? 0, column_id: column, data: compress(text) });
  const chunks = [];
  const pool: string[] = [];
  for (const [column, tokens] of toBlock(rows.map((row) => row.lines))) {
    if (column >= FIRST_ITEM_COLUMN && tokens.length < POOL_BELOW_CHARACTERS) pool.push(column + tokens);
    else chunks.push(chunk(column, tokens));
  }
  if (pool.length > 0) chunks.push(chunk(POOL, pool.join("\n")));
  await putRows(db, "history_chunks", chunks);
  // On PostgreSQL a tick may have been committed meanwhile.
  await db
    .deleteFrom("history_tail")
    .where("span", "=", span)
    .where("tick", "<=", rows.at(-1)?.tick ?? -1)
    .execute();
}

/** Compresses each tail that is long enough, or whose span has been followed by another. */
export async function sealHistory(db: Db): Promise<void> {
  const { rows } = await sql<{ span: number; ticks: number; bytes: number; later: number }>`
    select span, ticks, bytes, (select count(*) from history_spans where cluster = own.cluster and from_at > own.from_at) as later
    from (select span, count(*) as ticks, sum(octet_length(lines)) as bytes from history_tail group by span) as tails
    join history_spans as own on own.id = span`.execute(db);
  for (const tail of rows) {
    if (tail.later > 0 || isDueForSealing(tail)) await db.transaction().execute((trx) => seal(trx, tail.span));
  }
}
