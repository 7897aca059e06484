import type { Policy } from "@/lib/config/policy";
import { suggest } from "@/lib/config/suggest";
import type { EngineState } from "@/lib/engine/state";
import { readClusters } from "@/lib/store/views/clusters";
import type { Db } from "@/lib/store/database";
import type { Narrowing } from "@/lib/store/history/decoder";
import type { Recorded } from "@/lib/store/history/format";
import { readCheckpoint, readStretches } from "@/lib/store/history/read";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { HistoryError, type Span, clockTime } from "./span";

/** What the engine was given for one cluster. */
export interface ClusterHistory {
  cluster: string;
  /** The engine's state before the first tick. */
  state: EngineState;
  stretches: AsyncIterable<Iterable<Recorded>>;
}

/** A span of history, from the store or from an export. It can be read once, a cluster at a time. */
export interface History extends Span {
  /** The config that was running. */
  policy: Policy;
  clusters: string[];
  /** Each may start before `from`, at a checkpoint. */
  byCluster: AsyncIterable<ClusterHistory>;
}

export function chosenClusters(known: string[], cluster: string | undefined): string[] {
  if (cluster === undefined) return known;
  if (known.includes(cluster)) return [cluster];
  throw new HistoryError(`There is no history of a cluster named ${cluster}; ${suggest(cluster, known)}`);
}

export async function storedHistory(db: Db, span: Span, cluster?: string, narrowing?: Narrowing): Promise<History> {
  const loaded = await readLoadedConfig(db);
  const stored = await readClusters(db);
  const known = stored.map(({ view }) => view.name);
  // It ends with the last poll, so that reading it again while the worker runs gives the same.
  const to = Math.min(span.to, Math.max(...stored.map(({ tickedAt }) => tickedAt)));
  if (!loaded || known.length === 0) throw new HistoryError("There is no history yet. Let Thump watch the broker for a while first.");
  if (to < span.from) throw new HistoryError(`Thump has no history in that span: it last polled at ${clockTime(to)} UTC.`);
  const clusters = chosenClusters(known, cluster);

  async function* byCluster(): AsyncGenerator<ClusterHistory> {
    for (const name of clusters) {
      const checkpoint = await readCheckpoint(db, name, span.from);
      if (checkpoint) yield { cluster: name, state: checkpoint.state, stretches: readStretches(db, name, checkpoint.at, to, narrowing) };
    }
  }
  return { from: span.from, to, policy: loaded.policy, clusters, byCluster: byCluster() };
}
