import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { type Db, readTogether } from "@/lib/store/db";
import type { DeliveryTables } from "@/lib/store/schema/delivery-tables";
import { PATIENT_MS, handleOn, isPostgres } from "@/lib/store/handle";
import { putRows } from "@/lib/store/rows/put-rows";
import type { Tables } from "@/lib/store/schema/tables";

type Table = keyof (Tables & DeliveryTables);
type Row = (Tables & DeliveryTables)[Table];

/** These describe the database and its workers, not what Thump has seen. */
const NOT_COPIED: Table[] = ["store_version", "members", "leases"];
const BATCH_BYTES = 1_000_000;

async function tablesIn(sqlite: Db): Promise<Table[]> {
  return (await sqlite.introspection.getTables()).map(({ name }) => name as Table).filter((name) => !NOT_COPIED.includes(name));
}

async function* rowsOf(trx: Db, table: Table): AsyncGenerator<Row> {
  const all = trx.selectFrom(table).selectAll().$castTo<Row>();
  if (!isPostgres(trx)) return yield* all.stream();
  await sql`declare copied cursor for select * from ${sql.table(table)}`.execute(trx);
  for (let rows: Row[]; (rows = (await sql<Row>`fetch 100 from copied`.execute(trx)).rows).length > 0;) yield* rows;
  await sql`close copied`.execute(trx);
}

const bytesOf = (row: Row): number =>
  Object.values(row).reduce<number>(
    (bytes, value) => bytes + (typeof value === "string" || value instanceof Uint8Array ? value.length : 8),
    0,
  );

/** Copies one moment of `from`, holding little of it in memory. Gives the number of rows. */
function copyTables(from: Db, to: Db, tables: Table[]): Promise<number> {
  return readTogether(handleOn(from, { patienceMs: PATIENT_MS }), async (trx) => {
    let copied = 0;
    for (const table of tables) {
      let batch: Row[] = [];
      let bytes = 0;
      for await (const row of rowsOf(trx, table)) {
        copied++;
        batch.push(row);
        if ((bytes += bytesOf(row)) < BATCH_BYTES) continue;
        await putRows(to, table, batch);
        [batch, bytes] = [[], 0];
        await setImmediate();
      }
      await putRows(to, table, batch);
    }
    return copied;
  });
}

/** Fills a new SQLite store from a live one of either kind. It commits as it goes, so discard `sqlite` if it throws. */
export async function copyToSqlite(from: Db, sqlite: Db): Promise<number> {
  const copied = await copyTables(from, sqlite, await tablesIn(sqlite));
  // By the time that the copy is restored, pages will have opened and ended.
  await sqlite.updateTable("alert_states").set({ status: "unsure" }).execute();
  return copied;
}

/** A span cannot be read with a part of it missing. */
const HISTORY: Table[] = ["history_spans", "history_chunks", "history_tail"];

/** Copies what can still be read of a damaged or deleted store. A `sqlite` that is already in use is left as it is. */
export async function salvage(from: Db, sqlite: Db): Promise<void> {
  if (await sqlite.selectFrom("alert_states").select("cluster").executeTakeFirst()) return;
  for (const table of await tablesIn(sqlite)) if (!HISTORY.includes(table)) await copyTables(from, sqlite, [table]).catch(() => 0);
  await copyTables(from, sqlite, HISTORY).catch(() => Promise.all(HISTORY.map((table) => sqlite.deleteFrom(table).execute())));
}

/** Copies all or nothing. Null if `postgres` is not empty. */
export async function copyToPostgres(sqlite: Db, postgres: Db): Promise<number | null> {
  const tables = await tablesIn(sqlite);
  const guarded: Table[] = [...tables, "members"];
  const names = sql.join(guarded.map((table) => sql.table(table)));
  return handleOn(postgres, { patienceMs: PATIENT_MS })
    .transaction()
    .execute(async (trx) => {
      // A worker that starts meanwhile must not write among the rows.
      await sql`lock table ${names} in exclusive mode`.execute(trx);
      for (const table of guarded) if (await trx.selectFrom(table).select(sql.lit(1).as("any")).limit(1).executeTakeFirst()) return null;
      const copied = await copyTables(sqlite, trx, tables);
      await sql`analyze ${names}`.execute(trx);
      return copied;
    });
}
