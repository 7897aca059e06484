import type { User } from "@/lib/access/admit";
import { type ClusterParts, readClusters, readPart } from "@/lib/store/views/clusters";
import type { Db } from "@/lib/store/database";
import { type ReceiverHealth, readReceiverHealth } from "@/lib/store/alerting/deliveries";
import { type LoadedConfig, readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { countOpenIncidents, countQueues } from "@/lib/store/views/counts";
import { type WorkerStatus, isTicking, readWorker } from "@/lib/store/worker/status";
import { type ClusterSummary, summarise } from "./summary";

export interface Status {
  /** The server's clock, which a browser's may not agree with. */
  now: number;
  user: User;
  worker: (WorkerStatus & { ticking: boolean }) | null;
  config: Omit<LoadedConfig, "policy"> | null;
  receivers: ReceiverHealth[];
  /** `polling` is null until a worker of this release has polled the cluster. */
  clusters: (ClusterSummary & { polling: ClusterParts["polling"] | null })[];
}

export async function readStatus(db: Db, user: User): Promise<Status> {
  const [worker, config, clusters, queues, incidents] = await Promise.all([
    readWorker(db),
    readLoadedConfig(db),
    readClusters(db),
    countQueues(db),
    countOpenIncidents(db),
  ]);
  const receivers = await readReceiverHealth(db, config?.policy.receivers ?? []);
  const polling = await Promise.all(clusters.map(({ view }) => readPart(db, view.name, "polling")));
  const now = Date.now();
  return {
    now,
    user,
    worker: worker && { ...worker, ticking: isTicking(worker, now) },
    config: config && { hash: config.hash, commit: config.commit, loadedAt: config.loadedAt, error: config.error },
    receivers,
    clusters: clusters.map(({ view }, index) => {
      const own = ({ cluster }: { cluster: string }) => cluster === view.name;
      const tally = {
        queues: Object.fromEntries(queues.filter(own).map(({ state, count }) => [state, count])),
        incidents: Object.fromEntries(incidents.filter(own).map(({ severity, count }) => [severity, count])),
      };
      return { ...summarise(view, tally, now), polling: polling[index]?.value ?? null };
    }),
  };
}
