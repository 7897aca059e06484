import type { Policy } from "@/lib/config/policy";
import type { EngineState } from "@/lib/engine/state";
import { batches } from "@/lib/store/rows/batches";
import { expand } from "@/lib/store/rows/compression";
import { type Db, readTogether } from "@/lib/store/db";
import type { Tables } from "@/lib/store/schema/tables";
import { forEachLine } from "@/lib/store/rows/tail";
import { renameCluster } from "@/lib/engine/rename-cluster";
import { upgradeState } from "@/lib/engine/upgrade/upgrade";
import { catalogueOf } from "./catalogue";
import { Decoder, type Narrowing } from "./decoder";
import { type Block, FIRST_ITEM_COLUMN, POOL, type Recorded, isArrivals, toBlock } from "./format";

type Chunk = Tables["history_chunks"];

/** From the one that `from` falls in, or the earliest. */
async function spansFrom(db: Db, cluster: string, from: number) {
  const spans = await db.selectFrom("history_spans").select(["id", "from_at"]).where("cluster", "=", cluster).orderBy("from_at").execute();
  return spans.slice(
    Math.max(
      0,
      spans.findLastIndex((span) => span.from_at <= from),
    ),
  );
}

export interface Checkpoint {
  at: number;
  state: EngineState;
  /** The config that ran until the next checkpoint. Release 0.1.0 did not keep it. */
  policy?: Policy;
}

/** The engine's state just before the tick at `at`: the last such at or before `from`, or else the earliest. */
export function readCheckpoint(db: Db, cluster: string, from: number): Promise<Checkpoint | null> {
  return readTogether(db, async (trx) => {
    const [span] = await spansFrom(trx, cluster, from);
    if (!span) return null;
    const { checkpoint } = await trx.selectFrom("history_spans").select("checkpoint").where("id", "=", span.id).executeTakeFirstOrThrow();
    const { policy, ...state } = JSON.parse(expand(checkpoint)) as Pick<Checkpoint, "policy">;
    return { at: span.from_at, state: renameCluster(upgradeState(state), cluster), policy };
  });
}

/** Expands them one block at a time. */
function* blocksOf(chunks: Chunk[], wants: (column: number) => boolean): Generator<Block> {
  const sorted = chunks.toSorted((a, b) => a.first_tick - b.first_tick);
  let block: Block = new Map();
  for (const [index, { first_tick, column_id: column, data }] of sorted.entries()) {
    if (column === POOL) forEachLine(expand(data), (pooled, tokens) => wants(pooled) && block.set(pooled, tokens));
    else if (wants(column)) block.set(column, expand(data));
    if (sorted[index + 1]?.first_tick === first_tick) continue;
    yield block;
    block = new Map();
  }
}

/** All in one go, since the worker may seal the tail at any moment. */
async function loadSpan(db: Db, span: number, narrowing: Narrowing, isFinished: boolean) {
  const ofSpan = db.selectFrom("history_chunks").selectAll().where("span", "=", span);
  const shared = await ofSpan.where("column_id", "<", FIRST_ITEM_COLUMN).execute();
  const tail = await db.selectFrom("history_tail").select("lines").where("span", "=", span).orderBy("tick").execute();
  const tailBlock = (keep: (column: number) => boolean): Block =>
    toBlock(
      tail.map(({ lines }) => lines),
      keep,
    );
  const arrivals = shared.filter(({ column_id: column }) => isArrivals(column));
  const { only, catalogues } = narrowing;
  const catalogue = catalogues?.get(span) ?? catalogueOf([...blocksOf(arrivals, isArrivals), tailBlock(isArrivals)], only);
  if (isFinished) catalogues?.set(span, catalogue);
  const decoder = new Decoder(catalogue, narrowing);

  const chunks = [shared.filter(({ column_id: column }) => !isArrivals(column))];
  if (!only) chunks.push(await ofSpan.where("column_id", ">=", FIRST_ITEM_COLUMN).execute());
  else for (const columns of batches(decoder.itemColumns(), 5000)) chunks.push(await ofSpan.where("column_id", "in", columns).execute());
  function* blocks(): Generator<Block> {
    const wants = (column: number): boolean => decoder.wants(column);
    yield* blocksOf(chunks.flat(), wants);
    yield tailBlock(wants);
  }
  return { decoder, blocks: blocks() };
}

/**
 * What the engine was given from `from` to `to`, both included. Snapshots share what did not change, so leave them as they are.
 * It comes in stretches, each to be read to its end before the next: awaiting every tick would cost more than judging it.
 */
export async function* readStretches(
  db: Db,
  cluster: string,
  from: number,
  to: number,
  narrowing: Narrowing = {},
): AsyncGenerator<Iterable<Recorded>> {
  const spans = await spansFrom(db, cluster, from);
  for (const span of spans) {
    if (span.from_at > to) return;
    const { decoder, blocks } = await readTogether(db, (trx) => loadSpan(trx, span.id, narrowing, span !== spans.at(-1)));
    let ended = false;
    function* within(block: Block): Generator<Recorded> {
      for (const recorded of decoder.decode(block)) {
        if ((ended = recorded.now > to)) return;
        // The cluster may have been renamed since.
        recorded.snapshot.cluster = cluster;
        if (recorded.now >= from) yield recorded;
      }
    }
    for (const block of blocks) {
      yield within(block);
      if (ended) return;
    }
  }
}

/** The same, a tick at a time. */
export async function* readHistory(...query: Parameters<typeof readStretches>): AsyncGenerator<Recorded> {
  for await (const stretch of readStretches(...query)) yield* stretch;
}
