import type { Incident } from "@/lib/engine/incidents/incident";
import type { Feedback } from "@/lib/rabbitmq/snapshot";
import type { Db } from "@/lib/store/db";
import type { QueueRef } from "@/lib/store/rows/ids";

/** Feedback as it is given, with who gave it. The store gives it its position. */
export type GivenFeedback = Omit<Feedback, "position"> & { cluster: string; incident: string | null; author: string; note: string | null };

/** Positions have no gaps and commit in order, so a worker that has seen one has seen all before it. */
export async function addFeedback(db: Db, given: GivenFeedback): Promise<void> {
  const { incident, subject, ...rest } = given;
  for (;;) {
    const last = await db.selectFrom("feedback").select("position").orderBy("position", "desc").limit(1).executeTakeFirst();
    const { numInsertedOrUpdatedRows } = await db
      .insertInto("feedback")
      .values({ ...rest, position: (last?.position ?? 0) + 1, incident_id: incident, subject: JSON.stringify(subject) })
      .onConflict((clash) => clash.doNothing())
      .executeTakeFirstOrThrow();
    if (numInsertedOrUpdatedRows) return;
  }
}

/** What a cluster's engine has yet to take in, oldest first. */
export async function feedbackAfter(db: Db, cluster: string, position: number): Promise<Feedback[]> {
  const rows = await db
    .selectFrom("feedback")
    .select(["position", "kind", "at", "subject"])
    .where("cluster", "=", cluster)
    .where("position", ">", position)
    .orderBy("position")
    .execute();
  return rows.map((row) => ({ ...row, subject: JSON.parse(row.subject) as Feedback["subject"] }));
}

export type Signature = Pick<GivenFeedback, "author" | "note" | "at">;

/** Who said that an incident was expected. */
export const readExpectations = (db: Db, incident: string): Promise<Signature[]> =>
  db.selectFrom("feedback").select(["author", "note", "at"]).where("incident_id", "=", incident).orderBy("position").execute();

/** Who said so of each incident that the worker has yet to end, by its id. */
export async function pendingExpectations(db: Db): Promise<Map<string, string>> {
  const rows = await db
    .selectFrom("feedback")
    .innerJoin("incidents", "incidents.id", "incident_id")
    .select(["incidents.id", "author"])
    .where("ended_at", "is", null)
    .orderBy("position", "desc")
    .execute();
  return new Map(rows.map(({ id, author }) => [id, author]));
}

/** Who last reset a queue's baselines. */
export async function lastReset(db: Db, { cluster, vhost, name }: QueueRef): Promise<Signature | null> {
  const subject: Feedback["subject"] = { kind: "queue", vhost, name };
  const resets = db.selectFrom("feedback").select(["author", "note", "at"]).where("kind", "=", "reset").where("cluster", "=", cluster);
  return (await resets.where("subject", "=", JSON.stringify(subject)).orderBy("position", "desc").limit(1).executeTakeFirst()) ?? null;
}

/** The newest row stays, so that its position is not given out again. */
export async function pruneFeedback(db: Db, cutoff: number): Promise<void> {
  const newest = db.selectFrom("feedback").select((row) => row.fn.max("position").as("position"));
  await db.deleteFrom("feedback").where("at", "<", cutoff).where("position", "<", newest).execute();
}

/** The worker ends the incident at its next poll. */
export function markExpected(db: Db, { id, cluster, alerts }: Incident, signature: Signature): Promise<void> {
  const { kind, vhost, name } = alerts[0].subject;
  return addFeedback(db, { kind: "expected", cluster, incident: id, subject: { kind, vhost, name }, ...signature });
}
