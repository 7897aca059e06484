import { sql } from "kysely";
import type { Db } from "@/lib/store/db";
import { putRows } from "@/lib/store/rows/put-rows";
import type { Tables } from "@/lib/store/schema/tables";
import { isDueForSealing } from "@/lib/store/rows/tail";
import { coarsen } from "./peaks";
import { type Samples, joinSamples, packSamples, samplesByQueue, unpackSamples } from "./samples";

type Chunk = Tables["series_chunks"];

const DAY_MS = 86_400_000;

const chunkOf = (id: number, tier: Chunk["tier"], samples: Samples): Chunk => ({
  queue_id: id,
  tier,
  from_at: (samples.seconds[0] ?? 0) * 1000,
  to_at: (samples.seconds.at(-1) ?? 0) * 1000,
  data: packSamples(samples),
});

export async function sealTail(db: Db, cluster: string): Promise<void> {
  // One statement, since on PostgreSQL a tick may be committed between two.
  const rows = await db.deleteFrom("series_tail").where("cluster", "=", cluster).returning(["at", "lines"]).execute();
  await putRows(
    db,
    "series_chunks",
    [...samplesByQueue(rows)].map(([id, samples]) => chunkOf(id, "recent", samples)),
  );
}

/** Turns each tail that is long or old enough into a recent chunk for each of its queues. */
export async function sealSeries(db: Db, now: number): Promise<void> {
  const { rows } = await sql<{ cluster: string; ticks: number; bytes: number; since: number }>`
    select cluster, count(*) as ticks, sum(octet_length(lines)) as bytes, min(at) as since from series_tail group by cluster`.execute(db);
  for (const tail of rows) {
    if (isDueForSealing(tail) || now - tail.since >= DAY_MS) await db.transaction().execute((trx) => sealTail(trx, tail.cluster));
  }
}

const SHORT_LIVED_SECONDS = 3600;

/** It came and went within an hour and was in no incident, as reply queues do by the thousand. Nobody will ask for its charts. */
async function wasShortLived(db: Db, id: number, { seconds }: Samples): Promise<boolean> {
  if ((seconds.at(-1) ?? 0) - (seconds[0] ?? 0) > SHORT_LIVED_SECONDS) return false;
  const { rows } = await sql`
    select 1 from queues where id = ${id}
    union all select 1 from incident_queues where queue_id = ${id}
    union all select 1 from series_chunks where queue_id = ${id} limit 1`.execute(db);
  return rows.length === 0;
}

async function rollUp(db: Db, id: number): Promise<void> {
  const chunks = await db
    .deleteFrom("series_chunks")
    .where("queue_id", "=", id)
    .where("tier", "=", "recent")
    .returning(["from_at", "data"])
    .execute();
  const samples = joinSamples(chunks.sort((a, b) => a.from_at - b.from_at).map((chunk) => unpackSamples(chunk.data)));
  if (await wasShortLived(db, id, samples)) return;
  await putRows(db, "series_chunks", [chunkOf(id, "fine", samples), chunkOf(id, "coarse", coarsen(samples))]);
}

/**
 * Once a day, a queue's recent chunks become one fine chunk and one coarse one, so that a long chart reads few.
 * It does a short batch, and says whether there may be more to do.
 */
export function rollUpSeries(db: Db, now: number): Promise<boolean> {
  return db.transaction().execute(async (trx) => {
    const due = trx
      .selectFrom("series_chunks")
      .select("queue_id")
      .where("tier", "=", "recent")
      .where("to_at", "<=", now - DAY_MS)
      .limit(1);
    for (const until = performance.now() + 100; performance.now() < until;) {
      const chunk = await due.executeTakeFirst();
      if (!chunk) return false;
      await rollUp(trx, chunk.queue_id);
    }
    return true;
  });
}
