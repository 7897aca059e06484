import { sql } from "kysely";
import type { Db } from "@/lib/store/db";
import { PATIENT_MS, handleOn, isPostgres } from "@/lib/store/handle";
import { MIGRATIONS } from "./migrations";

/** Any number that no other program on the database locks. */
const MIGRATION_LOCK = 0x7468756d70;

function inDialect(db: Db, statements: string): string[] {
  const typed = statements.replace(/\bnumber\b/g, "double precision");
  return (isPostgres(db) ? typed.replace(/\btext\b/g, 'text collate "C"') : typed).split(";");
}

/** How many migrations the store has had. */
async function versionOf(db: Db): Promise<number> {
  const { version } = await db
    .selectFrom("store_version")
    .select((row) => row.fn.max("version").as("version"))
    .executeTakeFirstOrThrow();
  return version ?? 0;
}

export class NewerStore extends Error {}

function stepsAfter(version: number): (typeof MIGRATIONS)[number] {
  if (version <= MIGRATIONS.length) return MIGRATIONS.slice(version).flat();
  throw new NewerStore(`it was written by a newer Thump (format ${version}; this one reads up to ${MIGRATIONS.length}). Upgrade Thump`);
}

/** In a rolling upgrade, a newer Thump may migrate the store under this one. */
export async function refuseNewerStore(db: Db): Promise<void> {
  stepsAfter(await versionOf(db));
}

/** SQLite has one writer at a time anyway, and always takes UTF-8. */
async function preparePostgres(trx: Db): Promise<void> {
  await sql`set local lock_timeout = 0`.execute(trx);
  const { rows } = await sql<{ encoding: string }>`
    select pg_advisory_xact_lock(${MIGRATION_LOCK}), current_setting('server_encoding') as encoding`.execute(trx);
  const encoding = rows[0]?.encoding;
  if (encoding !== "UTF8" && encoding !== "SQL_ASCII") throw new Error(`its encoding is ${encoding}, and names of queues need UTF8`);
}

/** Safe when several processes start at once: the version is read again under a lock. A current or newer store is only read. */
export async function migrate(db: Db): Promise<void> {
  // A new store has no such table. Any other failure comes up again below.
  if (stepsAfter(await versionOf(db).catch(() => 0)).length === 0) return;
  await handleOn(db, { patienceMs: PATIENT_MS })
    .transaction()
    .execute(async (trx) => {
      if (isPostgres(trx)) await preparePostgres(trx);
      await sql`create table if not exists store_version (version integer primary key)`.execute(trx);
      for (const step of stepsAfter(await versionOf(trx))) {
        if (typeof step !== "string") await step(trx);
        else for (const statement of inDialect(trx, step)) await sql.raw(statement).execute(trx);
      }
      await sql`insert into store_version values (${MIGRATIONS.length}) on conflict do nothing`.execute(trx);
    });
}
