import { type Db, readTogether } from "@/lib/store/db";
import { type QueueRef, queueId } from "@/lib/store/rows/ids";
import type { Tables } from "@/lib/store/schema/tables";
import { COARSE_SECONDS, indexFrom, peaksOf } from "./peaks";
import { SIGNALS, type Samples, type Values, addSample, joinSamples, noSamples, samplesByQueue, unpackSamples } from "./samples";

/** Evenly spaced points, each the peak from its `at` to the next. Null is unknown; for `prefetchCeiling`, also unlimited. */
export type Series = { at: number[] } & Record<(typeof SIGNALS)[number], Values>;

/** A longer chart is drawn from the coarse tier. */
const LONGEST_FINE_MS = 36 * 3_600_000;

/** The chunks that reach into the range, and the one before it, whose last sample may still hold. */
async function sealedSamples(db: Db, id: number, from: number, to: number): Promise<{ runs: Samples[]; coarse: boolean }> {
  const ofQueue = db.selectFrom("series_chunks").where("queue_id", "=", id).where("from_at", "<=", to);
  const known = await ofQueue.select(["tier", "to_at"]).execute();
  const within = known.filter((chunk) => chunk.to_at >= from);
  const count = (tier: string) => within.filter((chunk) => chunk.tier === tier).length;
  const coarse = to - from > LONGEST_FINE_MS || count("coarse") > count("fine");
  const before = known.reduce((latest, chunk) => (chunk.to_at < from ? Math.max(latest, chunk.to_at) : latest), 0);
  const chunks = await ofQueue
    .select("data")
    .where((row) =>
      row.or([
        row("to_at", "=", before).and("tier", "in", ["recent", "coarse"]),
        row("to_at", ">=", from).and("tier", "in", ["recent", coarse ? "coarse" : "fine"]),
      ]),
    )
    .orderBy("from_at")
    .execute();
  return { runs: chunks.map((chunk) => unpackSamples(chunk.data)), coarse };
}

const tailRows = (db: Db, cluster: string, to: number) =>
  db.selectFrom("series_tail").select(["at", "lines"]).where("cluster", "=", cluster).where("at", "<=", to).execute();

/** A stretch of time in which a worker was polling the cluster. */
export type Watch = Pick<Tables["watches"], "from_at" | "to_at">;

const watchesSince = (db: Db, cluster: string, from: number): Promise<Watch[]> =>
  db
    .selectFrom("watches")
    .select(["from_at", "to_at"])
    .where("cluster", "=", cluster)
    .where("to_at", ">=", from - 60_000)
    .orderBy("to_at")
    .execute();

async function tailSamples(db: Db, cluster: string, id: number, to: number): Promise<Samples> {
  const rows = await tailRows(db, cluster, to);
  const line = new RegExp(`\n${id},.*`);
  const own = rows.map(({ at, lines }) => ({ at, lines: line.exec(lines)?.[0] ?? "" }));
  return samplesByQueue(own).get(id) ?? noSamples();
}

interface Loaded {
  samples: Samples;
  watches: Watch[];
  finestSeconds: number;
}

export async function loadSamples(db: Db, queue: QueueRef, from: number, to: number): Promise<Loaded> {
  const id = queueId(queue);
  const { runs, coarse } = await sealedSamples(db, id, from, to);
  const samples = joinSamples([...runs, await tailSamples(db, queue.cluster, id, to)]);
  const cluster = await db.selectFrom("clusters").select("poll_interval_seconds").where("name", "=", queue.cluster).executeTakeFirst();
  const watches = await watchesSince(db, queue.cluster, from);
  return { samples, watches, finestSeconds: coarse ? COARSE_SECONDS : (cluster?.poll_interval_seconds ?? 1) };
}

/** A queue's chart in at most `maxPoints`. Time in which nobody was watching is null; an idle queue is flat. */
export async function readSeries(db: Db, queue: QueueRef, from: number, to: number, maxPoints: number): Promise<Series> {
  const { samples, watches, finestSeconds } = await readTogether(db, (trx) => loadSamples(trx, queue, from, to));
  // Points sit on multiples of the step, so that a chart that moves with the clock keeps its shape.
  const stepMs = Math.max(1, Math.ceil((to - from) / Math.max(1, maxPoints - 1) / (finestSeconds * 1000))) * finestSeconds * 1000;
  const points = noSamples();
  let [end, watch] = [0, 0];
  for (let at = Math.floor(from / stepMs) * stepMs; at <= to; at += stepMs) {
    const start = indexFrom(samples, end, at / 1000);
    end = indexFrom(samples, start, (at + stepMs) / 1000);
    while ((watches[watch]?.to_at ?? Infinity) < at) watch++;
    const watched = (watches[watch]?.from_at ?? Infinity) < at + stepMs;
    addSample(points, at / 1000, watched ? peaksOf(samples, Math.min(start, end - 1), end) : []);
  }
  const columns = Object.fromEntries(SIGNALS.map((signal, index) => [signal, points.columns[index]])) as Omit<Series, "at">;
  // An age that is "at least" has no upper end, and a lower peak from a neighbouring sample must not stand in for one.
  const ageHigh = columns.ageHigh.map((high, index) => (high !== null && high < (columns.ageSeconds[index] ?? 0) ? null : high));
  return { at: points.seconds.map((second) => second * 1000), ...columns, ageHigh };
}

interface SampleReader {
  watches: Watch[];
  /** They may start before `from`. */
  samplesOf: (id: number) => Promise<Samples>;
}

/** For going through many queues of a cluster: what they share is read once. */
export async function sampleReader(db: Db, cluster: string, from: number, to: number): Promise<SampleReader> {
  const tails = samplesByQueue(await tailRows(db, cluster, to));
  return {
    watches: await watchesSince(db, cluster, from),
    async samplesOf(id) {
      const { runs } = await sealedSamples(db, id, from, to);
      return joinSamples([...runs, tails.get(id) ?? noSamples()]);
    },
  };
}

/** When the earliest poll was of which anything is kept. */
export async function watchedSince(db: Db): Promise<number | null> {
  return (await db.selectFrom("watches").select("from_at").orderBy("from_at").limit(1).executeTakeFirst())?.from_at ?? null;
}
