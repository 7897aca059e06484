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

function fromRow({ id, matcher, author, reason, starts_at, ends_at }: DeliveryTables["silences"]): Silence {
  return { id, match: JSON.parse(matcher) as Silence["match"], author, reason, startsAt: starts_at, endsAt: ends_at };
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

export async function createSilence(db: Db, silence: Omit<Silence, "id">): Promise<Silence> {
  const { match, author, reason, startsAt, endsAt } = silence;
  const id = randomBytes(6).toString("hex");
  const row = { id, matcher: JSON.stringify(match), author, reason, starts_at: startsAt, ends_at: endsAt };
  await db.insertInto("silences").values(row).execute();
  return { id, ...silence };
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
