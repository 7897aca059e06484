import { sql } from "kysely";
import type { Retention } from "@/lib/config/config";
import type { Db } from "@/lib/store/db";
import { pruneDeliveries } from "@/lib/store/alerting/deliveries";
import { pruneFeedback } from "@/lib/store/alerting/feedback";
import { usedBytes } from "./size";

/** Snapshots and fine series. A span goes once the next one covers the cutoff, or if its cluster is no longer watched. */
async function dropDetail(db: Db, cutoff: number): Promise<void> {
  const old = sql<number>`(
    select id from history_spans as own where from_at < ${cutoff} and (
      exists (select 1 from history_spans where cluster = own.cluster and from_at > own.from_at and from_at <= ${cutoff})
      or cluster not in (select name from clusters)))`;
  await db.deleteFrom("history_tail").where("span", "in", old).execute();
  await db.deleteFrom("history_chunks").where("span", "in", old).execute();
  await db.deleteFrom("history_spans").where("id", "in", old).execute();
  await db.deleteFrom("series_chunks").where("tier", "=", "fine").where("to_at", "<", cutoff).execute();
}

/** A queue that still exists keeps its last chunk from before the cutoff, since that sample may hold to this day. */
async function dropSeries(db: Db, cutoff: number): Promise<void> {
  await sql`
    delete from series_chunks as own where tier in ('coarse', 'recent') and to_at < ${cutoff} and (
      queue_id not in (select id from queues)
      or exists (select 1 from series_chunks where queue_id = own.queue_id and to_at > own.to_at and to_at < ${cutoff}))`.execute(db);
  await db.deleteFrom("watches").where("to_at", "<", cutoff).execute();
}

async function dropIncidents(db: Db, cutoff: number): Promise<void> {
  const old = db.selectFrom("incidents").select("id").where("ended_at", "<", cutoff);
  await db.deleteFrom("incident_events").where("incident_id", "in", old).execute();
  await db.deleteFrom("incident_queues").where("incident_id", "in", old).execute();
  await db.deleteFrom("incidents").where("ended_at", "<", cutoff).execute();
  await db.deleteFrom("changes").where("at", "<", cutoff).execute();
  await pruneDeliveries(db, cutoff);
  await pruneFeedback(db, cutoff);
}

const HOUR_MS = 3_600_000;

/** Drops what is too old and then, while the store is over its cap, the oldest detail, and last the oldest coarse series. */
export async function applyRetention(db: Db, { detailSeconds, keepSeconds, maxBytes }: Retention, now: number): Promise<void> {
  const drop = (what: typeof dropDetail, ageMs: number) => db.transaction().execute((trx) => what(trx, Math.round(now - ageMs)));
  const tiers = [
    { what: dropDetail, ageMs: Math.min(detailSeconds, keepSeconds) * 1000 },
    { what: dropSeries, ageMs: keepSeconds * 1000 },
  ];
  await drop(dropIncidents, keepSeconds * 1000);
  for (const { what, ageMs } of tiers) await drop(what, ageMs);
  for (const { what, ageMs } of tiers) {
    for (let age = ageMs * 0.9; age >= HOUR_MS && (await usedBytes(db)) > maxBytes; age *= 0.9) await drop(what, age);
  }
}
