import type { Acknowledgement } from "@/lib/engine/notify/silence";
import type { Db } from "@/lib/store/db";
import type { Tables } from "@/lib/store/schema/tables";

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

/** The open ones that nobody has acknowledged at their present severity. */
export const unacknowledgedIncidents = (db: Db): Promise<Pick<Tables["incidents"], "id" | "severity" | "opened_at">[]> =>
  db
    .selectFrom("incidents")
    .leftJoin("acknowledgements", (join) =>
      join.onRef("incident_id", "=", "id").onRef("acknowledgements.severity", "=", "incidents.severity"),
    )
    .select(["id", "incidents.severity", "opened_at"])
    .where("ended_at", "is", null)
    .where("incident_id", "is", null)
    .execute();

/** With a `severity`, it counts only if the incident still has that. */
type Given = Omit<Acknowledgement, "severity"> & Partial<Acknowledgement>;

export type IncidentNote = Pick<Acknowledgement, "author" | "note" | "at">;

/** From those who acknowledged after somebody else, or again with more to say. Oldest first. */
export const readNotes = (db: Db, incident: string): Promise<IncidentNote[]> =>
  db.selectFrom("incident_notes").select(["author", "note", "at"]).where("incident_id", "=", incident).orderBy("at").execute();

async function keepAsNote(db: Db, standing: Acknowledgement, given: IncidentNote): Promise<void> {
  const own = [standing, ...(await readNotes(db, standing.incident))].filter(
    ({ author, at }) => author === given.author && at >= standing.at,
  );
  if (own.length > 0 && (given.note === null || given.note === own.at(-1)?.note)) return;
  await db
    .insertInto("incident_notes")
    .values({ incident_id: standing.incident, ...given })
    .onConflict((clash) => clash.doNothing())
    .execute();
}

/** Gives the one that stands: if somebody else was first, theirs, and this one is kept as a note. Null if no such incident is open. */
export async function acknowledge(db: Db, { incident, severity, ...rest }: Given): Promise<Acknowledgement | null> {
  const open = await db
    .selectFrom("incidents")
    .select("severity")
    .where("id", "=", incident)
    .where("ended_at", "is", null)
    .executeTakeFirst();
  if (!open || (severity && severity !== open.severity)) return null;
  const row = { incident_id: incident, ...open, ...rest };
  await db
    .insertInto("acknowledgements")
    .values(row)
    .onConflict((clash) => clash.doNothing())
    .execute();
  const standing = await all(db).where("incident_id", "=", incident).where("severity", "=", open.severity).executeTakeFirstOrThrow();
  await keepAsNote(db, standing, rest);
  return standing;
}
