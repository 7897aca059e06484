import { sql } from "kysely";
import { type Db, readTogether } from "@/lib/store/database";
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
      }
      await putRows(to, table, batch);
    }
    return copied;
  });
}

/** Fills a new SQLite store from a live one of either kind. It commits as it goes, so discard `sqlite` if it throws. */
export const copyToSqlite = async (from: Db, sqlite: Db): Promise<number> => copyTables(from, sqlite, await tablesIn(sqlite));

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
