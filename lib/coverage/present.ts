/** Where coverage starts from: the engine's state for some queues, as of the last poll. */
import type { Policy } from "@/lib/config/policy";
import { narrowState } from "@/lib/engine/narrow";
import type { Silence } from "@/lib/engine/notify/silence";
import type { EngineState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { HistoryError } from "@/lib/replay/span";
import { inputsOf } from "@/lib/replay/stepping";
import { celeryWorkerOf } from "@/lib/signals/client-names";
import { queueKey } from "@/lib/signals/queue-key";
import { currentSilences } from "@/lib/store/alerting/silences";
import type { Db } from "@/lib/store/db";
import { readStretches } from "@/lib/store/history/read";
import type { QueueRef } from "@/lib/store/rows/ids";
import { readClusters } from "@/lib/store/views/clusters";
import { readQueue } from "@/lib/store/views/queues";
import { readLatestCheckpoint } from "@/lib/store/worker/engine-state";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { ConsumerUsage } from "./consumer-usage";

export interface PresentQueue {
  view: QueueView;
  /** Where its failures go, and where theirs go. */
  downstream: QueueView[];
  /** The share of recent polls in which a consumer of it held a message. Null where the channels do not say. */
  busyShare: number | null;
}

export interface PresentCluster {
  state: EngineState;
  pollSeconds: number;
  /** Why Thump cannot see it just now. */
  problem?: string;
  queues: PresentQueue[];
}

/** Plain JSON with no secret, so that the command can fetch it from a running Thump. */
export interface Present {
  policy: Policy;
  silences: Silence[];
  clusters: PresentCluster[];
}

const USAGE_SPAN_MS = 5 * 60_000;
const MOST_DOWNSTREAM = 8;

export async function downstreamOf(view: QueueView, find: (queue: QueueId) => Promise<QueueView | null>): Promise<QueueView[]> {
  const found = new Map([[queueKey(view), view]]);
  for (const { deadLettersTo } of found.values())
    for (const target of deadLettersTo) {
      const next = found.size > MOST_DOWNSTREAM || found.has(queueKey(target)) ? null : await find(target);
      if (next) found.set(queueKey(next), next);
    }
  return [...found.values()].slice(1);
}

export const queuesIn = (queues: PresentQueue[]): QueueView[] => queues.flatMap(({ view, downstream }) => [view, ...downstream]);

async function readCluster(
  db: Db,
  cluster: string,
  to: number,
  wanted: QueueRef[],
  policy: Policy,
): Promise<Omit<PresentCluster, "pollSeconds">> {
  const checkpoint = await readLatestCheckpoint(db, cluster);
  if (!checkpoint) throw new HistoryError(`Thump has saved nothing of ${cluster} yet. Try again in a minute.`);
  const { state, at } = checkpoint;
  const find = (queue: QueueId) => readQueue(db, { ...queue, cluster });
  const queues: PresentQueue[] = [];
  for (const queue of wanted) {
    const view = await find(queue);
    if (view) queues.push({ view, downstream: await downstreamOf(view, find), busyShare: null });
  }
  // The engine knows a Celery worker by its control queue.
  const all = await db.selectFrom("queues").select(["vhost", "name"]).where("cluster", "=", cluster).execute();
  const only = [...queuesIn(queues), ...all.filter(({ name }) => celeryWorkerOf(name))];
  narrowState(state, only);

  const [usage, inputs] = [new ConsumerUsage(), inputsOf(policy)];
  for await (const stretch of readStretches(db, cluster, Math.min(at, to - USAGE_SPAN_MS), to, { only, withoutCluster: true }))
    for (const { snapshot, now, unsettled = false } of stretch) {
      usage.add(snapshot);
      if (now > at) step(state, snapshot, inputs, now, { unsettled });
    }
  return { state, queues: queues.map((queue) => ({ ...queue, busyShare: usage.busyShare(queue.view) })) };
}

export async function readPresent(db: Db, wanted: QueueRef[]): Promise<Present> {
  const loaded = await readLoadedConfig(db);
  if (!loaded) throw new HistoryError("There is no history yet. Let Thump watch the broker for a while first.");
  const clusters: PresentCluster[] = [];
  for (const { view, tickedAt, pollIntervalSeconds } of await readClusters(db)) {
    const own = wanted.filter(({ cluster }) => cluster === view.name);
    if (own.length === 0) continue;
    clusters.push({
      ...(await readCluster(db, view.name, tickedAt, own, loaded.policy)),
      pollSeconds: pollIntervalSeconds,
      problem: view.problem?.message,
    });
  }
  return { policy: loaded.policy, silences: await currentSilences(db, Date.now()), clusters };
}
