import type { Level, Reason } from "@/lib/engine/notify/message";
import type { Db } from "@/lib/store/db";
import type { DeliveryStatus } from "@/lib/store/schema/delivery-tables";

export interface DeliveryRecord {
  messageId: string;
  receiver: string;
  reason: Reason;
  severity: Level;
  /** More than one: the incident was a line in a digest. */
  incidentCount: number;
  queuedAt: number;
  status: DeliveryStatus;
  finishedAt: number | null;
  error: string | null;
}

/** What was sent to whom about an incident, oldest first. */
export function readDeliveries(db: Db, incident: string): Promise<DeliveryRecord[]> {
  return db
    .selectFrom("deliveries")
    .select(["message_id as messageId", "receiver", "reason", "severity", "incident_count as incidentCount"])
    .select(["queued_at as queuedAt", "status", "finished_at as finishedAt", "error"])
    .where("incident_id", "=", incident)
    .orderBy("queued_at")
    .orderBy("receiver")
    .execute();
}

export interface Health {
  lastSentAt: number | null;
  /** Set from the first failure until the next success. */
  trouble: { since: number; error: string } | null;
  /** The trouble has lasted, or will not pass by itself, and the other receivers have been notified. */
  failing: boolean;
  /** The time before which the service asked not to be called. */
  restUntil: number;
}

export const UNTRIED: Health = { lastSentAt: null, trouble: null, failing: false, restUntil: 0 };

export interface ReceiverHealth extends Health {
  name: string;
  kind: string;
  /** Messages that wait for it. */
  pending: number;
}

/** By receiver name. */
export async function readHealth(db: Db): Promise<Map<string, Health>> {
  const rows = await db.selectFrom("receivers").selectAll().execute();
  return new Map(rows.map(({ name, health }) => [name, JSON.parse(health) as Health]));
}

/** Give it the loaded policy's `receivers`. */
export async function readReceiverHealth(db: Db, receivers: readonly { name: string; kind: string }[]): Promise<ReceiverHealth[]> {
  const saved = await readHealth(db);
  const counts = await db
    .selectFrom("outbox")
    .select((row) => ["receiver", row.fn.count<number>("message_id").distinct().as("pending")])
    .groupBy("receiver")
    .execute();
  return receivers.map(({ name, kind }) => {
    const pending = counts.find((row) => row.receiver === name)?.pending ?? 0;
    return { name, kind, pending, ...(saved.get(name) ?? UNTRIED) };
  });
}

/** Forgets silences that ended before `before`, and the records of incidents that the store no longer has. */
export async function pruneDeliveries(db: Db, before: number): Promise<void> {
  const kept = db.selectFrom("incidents").select("id");
  await db.deleteFrom("silences").where("ends_at", "<", before).execute();
  await db.deleteFrom("deliveries").where("incident_id", "not in", kept).execute();
  await db.deleteFrom("incident_notes").where("incident_id", "not in", kept).execute();
  await db.deleteFrom("acknowledgements").where("incident_id", "not in", kept).execute();
}
