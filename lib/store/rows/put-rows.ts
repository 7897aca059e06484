import { CompiledQuery, type Insertable } from "kysely";
import { batches } from "./batches";
import type { Db } from "@/lib/store/db";
import type { DeliveryTables } from "@/lib/store/schema/delivery-tables";
import { isPostgres } from "@/lib/store/handle";
import type { Tables as CoreTables } from "@/lib/store/schema/tables";

type Tables = CoreTables & DeliveryTables;

/**
 * Inserts rows, replacing those that clash on `key`. With no key, a row that is there already is left out, because a commit
 * whose answer was lost is made again.
 * It runs for every busy queue at every tick, where building a query tree costs more than running the query.
 */
export async function putRows<Table extends keyof Tables>(
  db: Db,
  table: Table,
  rows: readonly Insertable<Tables[Table]>[],
  key: readonly (keyof Tables[Table] & string)[] = [],
): Promise<void> {
  if (!rows[0]) return;
  const columns = Object.keys(rows[0]) as (keyof Insertable<Tables[Table]> & string)[];
  const updates = columns
    .filter((column) => !(key as readonly string[]).includes(column))
    .map((column) => `${column} = excluded.${column}`);
  const onClash = updates.length > 0 ? `update set ${updates.join()}` : "nothing";
  const ending = key.length > 0 ? `on conflict (${key.join()}) do ${onClash}` : "on conflict do nothing";
  const plain = `(${columns.map(() => "?").join()})`;
  const numbered = (row: number) => `(${columns.map((_, column) => `$${row * columns.length + column + 1}`).join()})`;
  const marks = isPostgres(db) ? numbered : () => plain;
  for (const batch of batches(rows)) {
    const values: unknown[] = [];
    for (const row of batch) for (const column of columns) values.push(row[column]);
    const text = `insert into ${table} (${columns.join()}) values ${batch.map((_, row) => marks(row)).join()} ${ending}`;
    await db.executeQuery(CompiledQuery.raw(text, values));
  }
}
