import type { Status } from "@/app/api/v1/status/status";
import { SEVERITIES } from "@/lib/config/policy";
import { readClusters } from "@/lib/store/views/clusters";
import type { Db } from "@/lib/store/database";
import { type QueueMetrics, readQueueMetrics } from "@/lib/store/views/queue-metrics";
import { isTicking } from "@/lib/store/worker/status";
import { type Series, expose } from "./family";
import { CLUSTER_FAMILIES, INCIDENT_FAMILIES, RECEIVER_FAMILIES, WORKER_FAMILIES } from "./health";
import { QUEUE_FAMILIES } from "./queues";

/** The store keeps the last figures indefinitely. Those that no worker is updating are left out, so that nobody scales or alerts on them. */
export async function readExposition(db: Db, status: Status): Promise<string> {
  const { now, worker } = status;
  const isRecent = (at: number | null) => isTicking(worker && { ...worker, tickedAt: at ?? 0 }, now);
  const clusters = (await readClusters(db)).map((cluster) => ({
    labels: { cluster: cluster.view.name },
    source: { ...cluster, now, polled: isRecent(cluster.tickedAt), up: !cluster.view.problem && isRecent(cluster.view.seenAt) },
  }));
  const incidents = status.clusters
    .filter(({ name }) => clusters.some(({ source }) => source.view.name === name && source.polled))
    .flatMap(({ name, incidents }) =>
      SEVERITIES.map((severity) => ({ labels: { cluster: name, severity }, source: { incidents, severity } })),
    );
  const receivers = status.receivers.map((receiver) => ({
    labels: { receiver: receiver.name },
    source: { ...receiver, ticking: worker?.ticking ?? false },
  }));
  const queues: Series<QueueMetrics>[] = [];
  for (const { labels, source } of clusters.filter(({ source }) => source.up))
    for (const queue of await readQueueMetrics(db, labels.cluster, source.tickedAt))
      queues.push({ labels: { cluster: labels.cluster, vhost: queue.vhost, queue: queue.name }, source: queue });

  const parts = [
    expose(WORKER_FAMILIES, [{ labels: {}, source: status }]),
    expose(CLUSTER_FAMILIES, clusters),
    expose(INCIDENT_FAMILIES, incidents),
    expose(RECEIVER_FAMILIES, receivers),
    expose(QUEUE_FAMILIES, queues),
  ];
  return parts.join("");
}
