import { sql } from "kysely";
import type { Db } from "@/lib/store/db";
import { isPostgres } from "@/lib/store/handle";

/** A row's header, its small columns and its index entries. */
const ROW_BYTES = sql.lit(200);

/** PostgreSQL's files do not shrink when rows are deleted, so the bulky tables are weighed by the rows that they hold. */
const POSTGRES = sql`
  select sum(bytes)::bigint as bytes from (
    select sum(octet_length(data) + ${ROW_BYTES}) as bytes from history_chunks
    union all select sum(octet_length(data) + ${ROW_BYTES}) from series_chunks
    union all select sum(octet_length(checkpoint) + ${ROW_BYTES}) from history_spans
    union all select sum(octet_length(lines) + ${ROW_BYTES}) from history_tail
    union all select sum(octet_length(lines) + ${ROW_BYTES}) from series_tail
    union all select sum(octet_length(incident) + ${ROW_BYTES}) from incidents
    union all select sum(octet_length(entry) + ${ROW_BYTES}) from incident_events
    union all select sum(octet_length(view) + ${ROW_BYTES}) from queue_views) as tables`;

const SQLITE = sql`select (page_count - freelist_count) * page_size as bytes from pragma_page_count, pragma_freelist_count, pragma_page_size`;

/** The room that the store's contents take. Freed room is used again before the store grows. */
export async function usedBytes(db: Db): Promise<number> {
  const { rows } = await (isPostgres(db) ? POSTGRES : SQLITE).$castTo<{ bytes: number | null }>().execute(db);
  return rows[0]?.bytes ?? 0;
}
