/** What the engine made of a cluster at one past moment, by stepping to it from the checkpoint before. */
import type { Policy } from "@/lib/config/policy";
import type { ClusterView } from "@/lib/engine/views/cluster-view";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { queueKey } from "@/lib/signals/queue-key";
import { SLOWEST_LISTING_SECONDS } from "@/lib/signals/timing";
import type { Db } from "@/lib/store/database";
import { readCheckpoint, readStretches } from "@/lib/store/history/read";
import { stepUnder } from "./stepping";

export interface Moment {
  /** As of the last poll at or before the time asked for. */
  cluster: ClusterView;
  /** Those with the name asked for. */
  queues: QueueView[];
  policy: Policy;
  /** False where the history does not say which config was running, so that `policy` is today's. */
  knowsPolicy: boolean;
}

export interface MomentQuery {
  cluster: string;
  name: string;
  at: number;
  running: Policy;
  /** Judges in place of the config that was running then. */
  instead?: Policy;
}

/** Null where Thump was not polling then, or has not kept that time in full. */
export async function momentAt(db: Db, { cluster, name, at, running, instead }: MomentQuery): Promise<Moment | null> {
  const checkpoint = await readCheckpoint(db, cluster, at);
  if (!checkpoint) return null;
  const policy = instead ?? checkpoint.policy ?? running;
  // The engine takes a new object for a new config, and gives every queue's view again, so earlier views need not be made.
  const reloaded = { ...policy };
  const queues = new Map<string, QueueView>();
  let view: ClusterView | undefined;
  for await (const stretch of readStretches(db, cluster, checkpoint.at, at)) {
    for (const recorded of stretch) {
      const isNear = recorded.now >= at - SLOWEST_LISTING_SECONDS * 1000;
      const tick = stepUnder(isNear ? reloaded : policy, checkpoint.state, recorded);
      if (!isNear) continue;
      view = tick.cluster;
      for (const queue of tick.queues) if (queue.name === name) queues.set(queueKey(queue), queue);
      for (const queue of tick.gone) queues.delete(queueKey(queue));
    }
  }
  return view ? { cluster: view, queues: [...queues.values()], policy, knowsPolicy: Boolean(instead ?? checkpoint.policy) } : null;
}
