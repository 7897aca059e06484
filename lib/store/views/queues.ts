import { sql } from "kysely";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { agedTo } from "./aged-view";
import { batches } from "@/lib/store/rows/batches";
import { type Db, readTogether } from "@/lib/store/db";
import { type QueueRef, queueId } from "@/lib/store/rows/ids";
import { putRows } from "@/lib/store/rows/put-rows";
import { metricsColumn } from "./queue-metrics";
import { type Sparkline, extendSparkline, peaksAt } from "./sparkline";
import type { QueueColumns } from "@/lib/store/schema/tables";

export const QUEUE_SORTS = {
  badness: "badness",
  name: "search",
  ready: "ready",
  unacked: "unacked",
  consumers: "consumers",
  in: "in_per_second",
  out: "out_per_second",
  age: "age_seconds",
  deadLetters: "dead_letters_per_second",
} as const;

const FILTERS = ["cluster", "vhost", "team", "role", "state"] as const;

export interface QueueQuery extends Partial<Pick<QueueColumns, (typeof FILTERS)[number]>> {
  /** Only these, of which there must be some. */
  ids?: number[];
  /** Each of its words must be in the name, in any letter case. */
  search?: string;
  /** By default worst first, after any whose whole name is `search`. Unknown values come last in either direction. */
  sort?: keyof typeof QUEUE_SORTS;
  direction?: "asc" | "desc";
  limit: number;
  offset?: number;
}

export interface ListedQueue extends QueueView {
  /** The peak of `ready` in each of the last 30 minutes, oldest first. */
  sparkline: (number | null)[];
}

function matching(db: Db, query: QueueQuery) {
  let queues = db.selectFrom("queues");
  if (query.ids) queues = queues.where("id", "in", query.ids);
  for (const column of FILTERS) {
    const wanted = query[column];
    if (wanted !== undefined) queues = queues.where(column, wanted === null ? "is" : "=", wanted);
  }
  for (const word of query.search?.toLowerCase().match(/\S+/g) ?? []) {
    queues = queues.where(sql<boolean>`search like ${`%${word.replace(/[!%_]/g, "!$&")}%`} escape '!'`);
  }
  return queues;
}

/** Gives the way to read a stored view, as of its cluster's last tick. */
async function viewReader(db: Db): Promise<(stored: string) => QueueView> {
  const clusters = await db.selectFrom("clusters").select(["name", "ticked_at"]).execute();
  const tickedAt = new Map(clusters.map(({ name, ticked_at }) => [name, ticked_at]));
  return (stored) => {
    const view = JSON.parse(stored) as QueueView;
    return agedTo(view, tickedAt.get(view.cluster) ?? view.at);
  };
}

export function listQueues(db: Db, query: QueueQuery, now = Date.now()): Promise<{ total: number; items: ListedQueue[] }> {
  const { sort = "badness", direction = sort === "name" ? "asc" : "desc", limit, offset = 0 } = query;
  const typed = query.search?.trim() ?? "";
  return readTogether(db, async (trx) => {
    const { total } = await matching(trx, query)
      .select((row) => row.fn.countAll<number>().as("total"))
      .executeTakeFirstOrThrow();
    const page = await matching(trx, query)
      .select("id")
      .$if(query.sort === undefined && typed !== "", (found) =>
        found.orderBy(sql`name = ${typed}`, "desc").orderBy(sql`search = ${typed.toLowerCase()}`, "desc"),
      )
      .orderBy(QUEUE_SORTS[sort], (order) => order[direction]().nullsLast())
      .orderBy("search")
      .orderBy("id")
      .limit(limit)
      .offset(offset)
      .execute();
    const readView = await viewReader(trx);
    const items = new Map<number, ListedQueue>();
    for (const ids of batches(page.map(({ id }) => id))) {
      for (const row of await trx.selectFrom("queue_views").selectAll().where("queue_id", "in", ids).execute()) {
        const sparkline = peaksAt(JSON.parse(row.sparkline) as Sparkline, now);
        items.set(row.queue_id, { ...readView(row.view), sparkline });
      }
    }
    return { total, items: page.flatMap(({ id }) => items.get(id) ?? []) };
  });
}

/** A view's `at` is when it last changed: an idle queue's stays true for as long as its cluster is seen. */
export async function readQueue(db: Db, queue: QueueRef): Promise<QueueView | null> {
  const readView = await viewReader(db);
  const row = await db.selectFrom("queue_views").select("view").where("queue_id", "=", queueId(queue)).executeTakeFirst();
  return row ? readView(row.view) : null;
}

/** Every queue of a cluster, by vhost and name. */
export async function readQueues(db: Db, cluster: string): Promise<QueueView[]> {
  const readView = await viewReader(db);
  const rows = await db
    .selectFrom("queues")
    .innerJoin("queue_views", "queue_id", "id")
    .select("view")
    .where("cluster", "=", cluster)
    .orderBy("vhost")
    .orderBy("name")
    .execute();
  return rows.map((row) => readView(row.view));
}

const columnsOf = (id: number, view: QueueView): QueueColumns => ({
  id,
  cluster: view.cluster,
  vhost: view.vhost,
  name: view.name,
  search: view.name.toLowerCase(),
  type: view.queue.type,
  role: view.role,
  team: view.team,
  state: view.state,
  badness: view.badness,
  ready: view.ready,
  unacked: view.unacked,
  consumers: view.consumers,
  in_per_second: view.inPerSecond,
  out_per_second: view.outPerSecond,
  age_seconds: view.oldestAge?.seconds ?? null,
  dead_letters_per_second: view.deadLettersPerSecond,
  metrics: metricsColumn(view),
});

/**
 * Takes views by queue id; null removes the queue.
 * Rows are deleted and added, not updated: busy queues then lie together at the end of the table, and a tick rewrites few pages.
 */
export async function saveQueues(db: Db, changes: Map<number, QueueView | null>): Promise<void> {
  for (const batch of batches([...changes])) {
    const ids = batch.map(([id]) => id);
    await db.deleteFrom("queues").where("id", "in", ids).execute();
    const old = await db.deleteFrom("queue_views").where("queue_id", "in", ids).returning(["queue_id", "sparkline"]).execute();
    const sparklines = new Map(old.map((row) => [row.queue_id, JSON.parse(row.sparkline) as Sparkline]));
    const kept = batch.filter((change): change is [number, QueueView] => change[1] !== null);
    const views = kept.map(([id, view]) => ({
      queue_id: id,
      sparkline: JSON.stringify(extendSparkline(sparklines.get(id), view.ready, view.at)),
      view: JSON.stringify(view),
    }));
    await putRows(
      db,
      "queues",
      kept.map(([id, view]) => columnsOf(id, view)),
    );
    await putRows(db, "queue_views", views);
  }
}
