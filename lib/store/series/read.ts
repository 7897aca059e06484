import { setImmediate } from "node:timers/promises";
import { type Db, readTogether } from "@/lib/store/db";
import { batches } from "@/lib/store/rows/batches";
import { type QueueRef, queueId } from "@/lib/store/rows/ids";
import type { Tables } from "@/lib/store/schema/tables";
import { addTo } from "@/lib/text/grouping";
import { COARSE_SECONDS, indexFrom, peaksOf } from "./peaks";
import { SIGNALS, type Samples, type Values, addSample, joinSamples, noSamples, samplesByQueue, unpackSamples } from "./samples";
import { type Signal, type SomeSamples, unpackSignals } from "./samples";

/** Evenly spaced points, each the peak from its `at` to the next. Null is unknown; for `prefetchCeiling`, also unlimited. */
export type Series = { at: number[] } & Record<(typeof SIGNALS)[number], Values>;

/** A longer chart is drawn from the coarse tier. */
const LONGEST_FINE_MS = 36 * 3_600_000;

type Chunk = Pick<Tables["series_chunks"], "tier" | "to_at">;

/** Of one queue's chunks: the tier that the range is drawn from, and the end of the last before the range, whose last sample may still hold. */
function choose(known: Chunk[], from: number, to: number): { tier: Chunk["tier"]; before: number } {
  const count = (tier: string) => known.filter((chunk) => chunk.to_at >= from && chunk.tier === tier).length;
  return {
    tier: to - from > LONGEST_FINE_MS || count("coarse") > count("fine") ? "coarse" : "fine",
    before: known.reduce((latest, chunk) => (chunk.to_at < from ? Math.max(latest, chunk.to_at) : latest), 0),
  };
}

function byQueue<Row extends { queue_id: number }>(rows: Row[]): Map<number, Row[]> {
  const groups = new Map<number, Row[]>();
  for (const row of rows) addTo(groups, row.queue_id, row);
  return groups;
}

/** Reads the chunks of some queues that reach into the range, and the one before it. */
async function sealedChunks(
  db: Db,
  ids: number[],
  from: number,
  to: number,
): Promise<(id: number) => { packed: Uint8Array[]; coarse: boolean }> {
  const ofQueues = db
    .selectFrom("series_chunks")
    .select(["queue_id", "tier", "to_at"])
    .where("queue_id", "in", ids)
    .where("from_at", "<=", to);
  const known = byQueue(await ofQueues.execute());
  const choices = new Map(ids.map((id) => [id, choose(known.get(id) ?? [], from, to)]));
  const [tiers, befores] = [new Set<Chunk["tier"]>(["recent"]), new Set<number>()];
  for (const { tier, before } of choices.values()) {
    tiers.add(tier);
    befores.add(before);
  }
  const chunks = byQueue(
    await ofQueues
      .select("data")
      .where((row) =>
        row.or([row("to_at", "in", [...befores]).and("tier", "!=", "fine"), row("to_at", ">=", from).and("tier", "in", [...tiers])]),
      )
      .orderBy("from_at")
      .execute(),
  );
  return (id) => {
    const { tier, before } = choices.get(id) ?? {};
    const isOwn = (chunk: Chunk): boolean => (chunk.to_at < from ? chunk.to_at === before : chunk.tier === "recent" || chunk.tier === tier);
    const own = chunks.get(id)?.filter(isOwn) ?? [];
    return { packed: own.map(({ data }) => data), coarse: tier === "coarse" };
  };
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
  const { packed, coarse } = (await sealedChunks(db, [id], from, to))(id);
  const samples = joinSamples([...packed.map(unpackSamples), await tailSamples(db, queue.cluster, id, to)]);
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
  /** Each queue with its samples, which may start before `from`. Other work gets a turn between batches. */
  samplesOf: <Queue extends QueueRef, Name extends Signal>(
    queues: Queue[],
    signals: readonly Name[],
  ) => AsyncGenerator<[Queue, SomeSamples<Name>]>;
}

/** For going through many queues of a cluster: what they share is read once. */
export async function sampleReader(db: Db, cluster: string, from: number, to: number): Promise<SampleReader> {
  const tails = samplesByQueue(await tailRows(db, cluster, to));
  return {
    watches: await watchesSince(db, cluster, from),
    async *samplesOf(queues, signals) {
      for (const batch of batches(queues)) {
        const byId = new Map(batch.map((queue) => [queueId(queue), queue]));
        const sealed = await sealedChunks(db, [...byId.keys()], from, to);
        for (const [id, queue] of byId) yield [queue, unpackSignals(sealed(id).packed, tails.get(id) ?? noSamples(), signals)];
        await setImmediate();
      }
    },
  };
}

/** When the earliest poll was of which anything is kept. */
export async function watchedSince(db: Db): Promise<number | null> {
  return (await db.selectFrom("watches").select("from_at").orderBy("from_at").limit(1).executeTakeFirst())?.from_at ?? null;
}
