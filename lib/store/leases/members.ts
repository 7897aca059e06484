/** The queries behind leases on PostgreSQL. Each is one statement, so that a worker which is paused between two holds no lock. */
import { type DatabaseConnection, sql } from "kysely";
import type { Db } from "@/lib/store/db";
import type { Member } from "./allot";
import { LeaseLost } from "./lease";

/** With a second between renewals and time for a first poll, a hand-over takes about ten seconds. */
export const LEASE_MS = 8000;

/** Only the database's clock counts, so the workers' clocks need not agree. */
const NOW = sql<number>`(extract(epoch from clock_timestamp()) * 1000)::double precision`;
const EXPIRY = sql<number>`${NOW} + ${sql.lit(LEASE_MS)}`;
/** An expiry far ahead was set before the clock was put back. */
const EXPIRED = sql<boolean>`expires_at not between ${NOW} and ${EXPIRY} + ${sql.lit(LEASE_MS)}`;

const sessionName = (member: string) => `thump ${member}`;

export async function join(db: Db, { id, clusters }: Member): Promise<void> {
  await db
    .insertInto("members")
    .values({ id, clusters: JSON.stringify(clusters), expires_at: EXPIRY })
    .execute();
}

/** False if it has been evicted. Until then even an expired member keeps its leases, since nobody else has acted on them. */
export async function extend(db: Db, { id, clusters }: Member): Promise<boolean> {
  const extended = db
    .updateTable("members")
    .set({ clusters: JSON.stringify(clusters), expires_at: EXPIRY })
    .where("id", "=", id);
  return (await extended.executeTakeFirstOrThrow()).numUpdatedRows > 0;
}

export async function leave(db: Db, id: string): Promise<void> {
  await db.deleteFrom("members").where("id", "=", id).execute();
}

/** Frees the leases of members that have expired. */
export async function evictExpired(db: Db): Promise<void> {
  for (const { id } of await db.selectFrom("members").select("id").where(EXPIRED).execute()) {
    // One that was paused in mid-transaction holds locks that its successor needs. A role may end only its own sessions.
    await sql`
      select pg_terminate_backend(pid) from pg_stat_activity
      where application_name = ${sessionName(id)} and usename = current_user`.execute(db);
    await db.deleteFrom("members").where("id", "=", id).where(EXPIRED).execute();
  }
}

export async function readMembers(db: Db): Promise<Member[]> {
  const rows = await db.selectFrom("members").select(["id", "clusters"]).orderBy("id").execute();
  return rows.map(({ id, clusters }) => ({ id, clusters: JSON.parse(clusters) as string[] }));
}

export async function readHolders(db: Db): Promise<Map<string, string>> {
  return new Map((await db.selectFrom("leases").selectAll().execute()).map(({ name, holder }) => [name, holder]));
}

/** False if another was first. */
export async function claim(db: Db, name: string, holder: string): Promise<boolean> {
  const claimed = db
    .insertInto("leases")
    .values({ name, holder })
    .onConflict((clash) => clash.doNothing());
  return (await claimed.returning("name").execute()).length > 0;
}

export async function release(db: Db, name: string, holder: string): Promise<void> {
  await db.deleteFrom("leases").where("name", "=", name).where("holder", "=", holder).execute();
}

const own = (db: Db, name: string, holder: string) => db.selectFrom("leases").where("name", "=", name).where("holder", "=", holder);

/** Keeps the lease from changing hands until the transaction has ended, and names the session so that `evictExpired` can end it. */
export function fenceOf(db: Db, name: string, holder: string): (connection: DatabaseConnection) => Promise<void> {
  const naming = sql`set_config('application_name', ${sessionName(holder)}, true)`.as("session");
  const query = own(db, name, holder).select(naming).forKeyShare().compile();
  return async (connection) => {
    if ((await connection.executeQuery(query)).rows.length === 0) throw new LeaseLost();
  };
}
