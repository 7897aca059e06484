/** Finds what Thump knows of a queue by its name, now or at a past moment. */
import { printable } from "@/cli/terminal";
import type { Policy } from "@/lib/config/policy";
import { nearest, suggest } from "@/lib/config/suggest";
import type { ClusterView } from "@/lib/engine/views/cluster-view";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { type Moment, momentAt } from "@/lib/replay/moment";
import { HistoryError, clockTime } from "@/lib/replay/span";
import type { Db } from "@/lib/store/database";
import type { QueueRef } from "@/lib/store/rows/ids";
import { readClusters } from "@/lib/store/views/clusters";
import { readQueue } from "@/lib/store/views/queues";

export interface Wanted {
  name: string;
  cluster?: string;
  vhost?: string;
}

export interface Recalled {
  /** Both are null where Thump has no such queue. */
  view: QueueView | null;
  cluster: ClusterView | null;
  /** A name like the one asked for. */
  meant?: string;
}

function theOne<Queue extends QueueRef>(queues: Queue[], { name, cluster, vhost }: Wanted): Queue | undefined {
  const named = queues.filter(
    (queue) => queue.name === name && (cluster ?? queue.cluster) === queue.cluster && (vhost ?? queue.vhost) === queue.vhost,
  );
  const choices = named.map((queue) => printable(`  --cluster ${queue.cluster} --vhost ${queue.vhost}`));
  if (named.length > 1) throw new Error(["There are several such queues. Add one of:", ...choices].join("\n"));
  return named[0];
}

const listQueues = (db: Db): Promise<QueueRef[]> => db.selectFrom("queues").select(["cluster", "vhost", "name"]).execute();

export async function recallNow(db: Db, wanted: Wanted): Promise<Recalled> {
  const all = await listQueues(db);
  const queue = theOne(all, wanted);
  if (!queue) return { view: null, cluster: null, meant: nearest(wanted.name, [...new Set(all.map(({ name }) => name))]) };
  const cluster = (await readClusters(db)).find(({ view }) => view.name === queue.cluster)?.view ?? null;
  return { view: await readQueue(db, queue), cluster };
}

/** The queue may have been deleted since, so each cluster's history is asked. */
export async function recallAt(
  db: Db,
  wanted: Wanted,
  at: number,
  running: Policy,
  instead?: Policy,
): Promise<Moment & { view: QueueView }> {
  const known = (await readClusters(db)).map(({ view }) => view.name);
  if (wanted.cluster !== undefined && !known.includes(wanted.cluster))
    throw new HistoryError(`There is no history of a cluster named ${wanted.cluster}; ${suggest(wanted.cluster, known)}`);
  const moments: Moment[] = [];
  for (const cluster of wanted.cluster === undefined ? known : [wanted.cluster]) {
    const moment = await momentAt(db, { cluster, name: wanted.name, at, running, instead });
    if (moment) moments.push(moment);
  }
  if (moments.length === 0)
    throw new HistoryError(`Thump has no polls from ${clockTime(at)} UTC: it was not running, or no longer keeps them.`);
  const view = theOne(
    moments.flatMap(({ queues }) => queues),
    wanted,
  );
  const moment = moments.find(({ cluster }) => cluster.name === view?.cluster);
  if (view && moment) return { ...moment, view };
  const problem = moments.find(({ cluster }) => cluster.problem)?.cluster.problem;
  throw new HistoryError(
    printable(`Thump saw no queue named ${wanted.name} at ${clockTime(at)} UTC.${problem ? ` ${problem.message}` : ""}`),
  );
}
