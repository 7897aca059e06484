import { randomBytes } from "node:crypto";
import type { QueuePlace } from "@/lib/engine/notify/preview";
import type { Silence } from "@/lib/engine/notify/silence";
import { queueKey } from "@/lib/signals/queue-key";
import type { Db } from "@/lib/store/db";
import type { DeliveryTables } from "@/lib/store/schema/delivery-tables";
import { readPart } from "@/lib/store/views/clusters";
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";

const ENDED_LISTED = 100;
/** A double click or a retry comes within this. */
const REPEAT_MS = 10_000;

function fromRow({ id, matcher, author, reason, starts_at, ends_at, incident_id }: DeliveryTables["silences"]): Silence {
  return {
    id,
    match: JSON.parse(matcher) as Silence["match"],
    author,
    reason,
    startsAt: starts_at,
    endsAt: ends_at,
    ...(incident_id && { incident: incident_id }),
  };
}

/** Those in force or still to come, soonest end first. */
export async function currentSilences(db: Db, now: number): Promise<Silence[]> {
  return (await db.selectFrom("silences").selectAll().where("ends_at", ">", now).orderBy("ends_at").execute()).map(fromRow);
}

/** The latest that have ended, newest first. */
export async function endedSilences(db: Db, now: number): Promise<Silence[]> {
  const ended = db.selectFrom("silences").selectAll().where("ends_at", "<=", now);
  return (await ended.orderBy("ends_at", "desc").limit(ENDED_LISTED).execute()).map(fromRow);
}

/** Those that were in force at some time in this span, in the order in which they began. */
export async function silencesDuring(db: Db, from: number, to: number): Promise<Silence[]> {
  const overlapping = db.selectFrom("silences").selectAll().where("ends_at", ">=", from).where("starts_at", "<=", to);
  return (await overlapping.whereRef("starts_at", "<", "ends_at").orderBy("starts_at").execute()).map(fromRow);
}

/** Says whether it was added: false if there is one with its id. */
export async function addSilence(db: Db, { id, match, author, reason, startsAt, endsAt, incident }: Silence): Promise<boolean> {
  const row = { id, matcher: JSON.stringify(match), author, reason, starts_at: startsAt, ends_at: endsAt, incident_id: incident ?? null };
  const added = await db
    .insertInto("silences")
    .values(row)
    .onConflict((clash) => clash.doNothing())
    .executeTakeFirstOrThrow();
  return Boolean(added.numInsertedOrUpdatedRows);
}

export const isRepeat = (one: Omit<Silence, "id">, other: Silence): boolean =>
  JSON.stringify([one.match, one.author, one.reason]) === JSON.stringify([other.match, other.author, other.reason]) &&
  Math.max(Math.abs(one.startsAt - other.startsAt), Math.abs(one.endsAt - other.endsAt)) < REPEAT_MS;

/** A request that is sent twice gives the silence that the first made. */
export function createSilence(db: Db, wanted: Omit<Silence, "id">): Promise<Silence> {
  return db.transaction().execute(async (trx) => {
    const earlier = (await currentSilences(trx, wanted.startsAt)).find((other) => isRepeat(wanted, other));
    const silence = earlier ?? { id: randomBytes(6).toString("hex"), ...wanted };
    await addSilence(trx, silence);
    return silence;
  });
}

/** Ends those that were to last as long as an incident that has now ended. */
export async function endSilencesOfEndedIncidents(db: Db, now: number): Promise<void> {
  const over = await db
    .selectFrom("silences")
    .innerJoin("incidents", "incidents.id", "silences.incident_id")
    .select("silences.id")
    .where("ends_at", ">", now)
    .where("ended_at", "is not", null)
    .execute();
  for (const { id } of over) await endSilence(db, id, now);
}

/** Null if there is no such silence. One that has ended stays as it is. */
export async function endSilence(db: Db, id: string, now: number): Promise<Silence | null> {
  await db.updateTable("silences").set({ ends_at: now }).where("id", "=", id).where("ends_at", ">", now).execute();
  const row = await db.selectFrom("silences").selectAll().where("id", "=", id).executeTakeFirst();
  return row ? fromRow(row) : null;
}

/** Every queue, with what a silence can match it by. */
export async function queuePlaces(db: Db): Promise<QueuePlace[]> {
  const queues = await db.selectFrom("queues").select(["cluster", "vhost", "name", "team"]).orderBy("name").execute();
  const services = new Map<string, string[]>();
  for (const cluster of new Set(queues.map((queue) => queue.cluster)))
    for (const service of (await readPart(db, cluster, "services"))?.value ?? [])
      for (const queue of service.queues) addTo(services, keyOf(cluster, queueKey(queue)), service.name);
  return queues.map((queue) => ({ ...queue, services: services.get(keyOf(queue.cluster, queueKey(queue))) }));
}
