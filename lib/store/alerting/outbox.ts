import type { Report } from "@/lib/engine/notify/message";
import type { Db } from "@/lib/store/db";
import { batches } from "@/lib/store/rows/batches";
import { putRows } from "@/lib/store/rows/put-rows";
import type { DeliveryTables } from "@/lib/store/schema/delivery-tables";
import type { Health } from "./deliveries";

/** A report that is still to be sent. Those with the same `messageId` go in one message. */
export interface Pending {
  messageId: string;
  at: number;
  report: Report;
  /** How many reports the message had. */
  bundleSize: number;
  /** It, or a report that it replaced, may have arrived without an answer. */
  maybeSent: boolean;
  /** The service will not take it as it is. */
  refused?: true;
}

/** One incident, page or notice at one destination. */
export interface OutboxEntry {
  destination: string;
  /** The page at a pager, and the incident's id elsewhere. */
  topic: string;
  receiver: string;
  /** The cluster's name when the entry was made. */
  cluster: string;
  /** What the pager knows the page by. */
  pageKey?: string;
  /** The last report that the destination took, unless that ended the topic. */
  delivered: Report | null;
  /** The receiver's handle on what it posted. */
  thread: string | null;
  pending: Pending[];
}

export const entryKey = ({ destination, topic }: Pick<OutboxEntry, "destination" | "topic">): string =>
  JSON.stringify([destination, topic]);

/** Format 1 knew receivers only by name. A worker gives such entries their destination when it reads them. */
export const unboundDestination = (receiver: string): string => `name ${receiver}`;

export interface OutboxChanges {
  /** By `entryKey`; null for one that is gone. */
  entries: Map<string, OutboxEntry | null>;
  deliveries: Map<string, DeliveryTables["deliveries"]>;
  /** By receiver name. */
  health: Map<string, Health>;
}

export const noOutboxChanges = (): OutboxChanges => ({ entries: new Map(), deliveries: new Map(), health: new Map() });

export function outboxRow(cluster: string, entry: OutboxEntry): DeliveryTables["outbox"] {
  const waiting = entry.pending.find(({ refused }) => !refused);
  return { cluster, id: entryKey(entry), receiver: entry.receiver, message_id: waiting?.messageId ?? null, entry: JSON.stringify(entry) };
}

/** Takes the entries as they are now, and gives the way to write them. Run that in the transaction that saves the alerts' state. */
export function outboxWriter(cluster: string, { entries, deliveries, health }: OutboxChanges): (trx: Db) => Promise<void> {
  const rows = [...entries.values()].flatMap((entry) => (entry ? [outboxRow(cluster, entry)] : []));
  const gone = [...entries].flatMap(([id, entry]) => (entry ? [] : [id]));
  const receivers = [...health].map(([name, value]) => ({ name, health: JSON.stringify(value) }));
  return async (trx) => {
    for (const ids of batches(gone)) await trx.deleteFrom("outbox").where("cluster", "=", cluster).where("id", "in", ids).execute();
    await putRows(trx, "outbox", rows, ["cluster", "id"]);
    await putRows(trx, "deliveries", [...deliveries.values()], ["message_id", "incident_id"]);
    await putRows(trx, "receivers", receivers, ["name"]);
  };
}

const parse = (rows: { entry: string }[]): OutboxEntry[] => rows.map(({ entry }) => JSON.parse(entry) as OutboxEntry);

export const readOutbox = async (db: Db, cluster: string): Promise<OutboxEntry[]> =>
  parse(await db.selectFrom("outbox").select("entry").where("cluster", "=", cluster).orderBy("id").execute());

/** One receiver's, for every cluster. */
export const readEntriesFor = async (db: Db, receiver: string): Promise<OutboxEntry[]> =>
  parse(await db.selectFrom("outbox").select("entry").where("receiver", "=", receiver).orderBy("id").execute());

/** The ids of the messages that wait, for any cluster. */
export async function pendingIds(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("outbox").select("message_id").distinct().execute();
  return rows.flatMap(({ message_id }) => message_id ?? []);
}

/** Leaves entries for the cluster's present holder. A worker calls it on finding that it was replaced while it could not save. */
export async function handOverEntries(db: Db, cluster: string, entries: OutboxEntry[]): Promise<void> {
  const rows = entries.map((entry) => ({ cluster, id: entryKey(entry), entry: JSON.stringify(entry) }));
  await db.transaction().execute((trx) => putRows(trx, "handed_over_entries", rows, ["cluster", "id"]));
}

export const readHandedOver = async (db: Db, cluster: string): Promise<OutboxEntry[]> =>
  parse(await db.selectFrom("handed_over_entries").select("entry").where("cluster", "=", cluster).execute());

export async function forgetHandedOver(trx: Db, cluster: string, ids: string[]): Promise<void> {
  for (const batch of batches(ids)) {
    await trx.deleteFrom("handed_over_entries").where("cluster", "=", cluster).where("id", "in", batch).execute();
  }
}
