import type { Message } from "@/lib/engine/notify/message";
import { batches } from "@/lib/store/rows/batches";
import type { Db } from "@/lib/store/database";
import type { DeliveryStatus } from "@/lib/store/schema/delivery-tables";
import { putRows } from "@/lib/store/rows/put-rows";

/** Call it in the transaction that saves the state which these messages came from. */
export async function enqueue(trx: Db, messages: readonly Message[]): Promise<void> {
  if (messages.length === 0) return;
  const { last } = await trx
    .selectFrom("outbox")
    .select((row) => row.fn.max("position").as("last"))
    .executeTakeFirstOrThrow();
  const rows = messages.map((message, index) => {
    const { id, receiver, reports } = message;
    return { id, position: (last ?? 0) + 1 + index, cluster: reports[0].cluster, receiver, message: JSON.stringify(message) };
  });
  const deliveries = messages.flatMap(({ id, receiver, at, reports }) =>
    reports
      .filter(({ reason, notice }) => reason !== "refresh" && !notice)
      .map(({ incident, reason, severity }) => {
        const row = { message_id: id, incident_id: incident, receiver, reason, severity, incident_count: reports.length };
        return { ...row, queued_at: at, status: "pending" as const, finished_at: null, error: null, thread: null };
      }),
  );
  await putRows(trx, "outbox", rows);
  await putRows(trx, "deliveries", deliveries);
}

/** Oldest first. */
export async function pendingIds(db: Db, cluster?: string): Promise<string[]> {
  const all = db.selectFrom("outbox").select("id").orderBy("position");
  return (await (cluster === undefined ? all : all.where("cluster", "=", cluster)).execute()).map(({ id }) => id);
}

/** Give the ids oldest first. */
export async function readMessages(db: Db, ids: readonly string[]): Promise<Message[]> {
  const messages: Message[] = [];
  for (const batch of batches(ids)) {
    const rows = await db.selectFrom("outbox").select("message").where("id", "in", batch).orderBy("position").execute();
    messages.push(...rows.map(({ message }) => JSON.parse(message) as Message));
  }
  return messages;
}

export async function rewriteMessage(trx: Db, message: Message): Promise<void> {
  await trx
    .updateTable("outbox")
    .set({ message: JSON.stringify(message) })
    .where("id", "=", message.id)
    .execute();
}

export interface Outcome {
  status: Exclude<DeliveryStatus, "pending">;
  at: number;
  error?: string;
  /** The receiver's handle on what it posted. */
  thread?: string;
}

/** Takes messages out of the outbox, and notes what became of them. */
export async function finish(trx: Db, ids: readonly string[], { status, at, error, thread }: Outcome): Promise<void> {
  for (const batch of batches(ids)) {
    await trx.deleteFrom("outbox").where("id", "in", batch).execute();
    await trx.updateTable("deliveries").set({ status, finished_at: at, error, thread }).where("message_id", "in", batch).execute();
  }
}

/** The handle on an incident's own message at a receiver, if it has one. */
export async function readThread(db: Db, receiver: string, incident: string): Promise<string | null> {
  const row = await db
    .selectFrom("deliveries")
    .select("thread")
    .where("incident_id", "=", incident)
    .where("receiver", "=", receiver)
    .where("thread", "is not", null)
    .orderBy("finished_at", "desc")
    .executeTakeFirst();
  return row?.thread ?? null;
}
