import type { Acknowledgement } from "@/lib/engine/notify/silence";
import type { Db } from "@/lib/store/db";

const all = (db: Db) =>
  db.selectFrom("acknowledgements").select(["incident_id as incident", "severity", "author", "note", "at"]).orderBy("at");

/** Those of open incidents, oldest first. An incident has one for each severity at which somebody acknowledged it. */
export function openAcknowledgements(db: Db): Promise<Acknowledgement[]> {
  return all(db)
    .where("incident_id", "in", db.selectFrom("incidents").select("id").where("ended_at", "is", null))
    .execute();
}

/** Oldest first. */
export const readAcknowledgements = (db: Db, incident: string): Promise<Acknowledgement[]> =>
  all(db).where("incident_id", "=", incident).execute();

/** Gives the acknowledgement in force, which is somebody else's if they were first. Null if no such incident is open. */
export async function acknowledge(db: Db, { incident, ...rest }: Omit<Acknowledgement, "severity">): Promise<Acknowledgement | null> {
  const open = await db
    .selectFrom("incidents")
    .select("severity")
    .where("id", "=", incident)
    .where("ended_at", "is", null)
    .executeTakeFirst();
  if (!open) return null;
  const row = { incident_id: incident, ...open, ...rest };
  await db
    .insertInto("acknowledgements")
    .values(row)
    .onConflict((clash) => clash.doNothing())
    .execute();
  return all(db).where("incident_id", "=", incident).where("severity", "=", open.severity).executeTakeFirstOrThrow();
}
