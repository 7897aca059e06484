import { isDeepStrictEqual } from "node:util";
import { addressesOf } from "@/alerts/worker/identity";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import { createClients } from "@/lib/rabbitmq/http/client";
import { getOwnTags } from "@/lib/rabbitmq/management/replies/overview";
import type { Db } from "@/lib/store/db";
import { readClusters } from "@/lib/store/views/clusters";
import { readSavedClusters } from "@/lib/store/worker/engine-state";
import { isTicking, readWorker } from "@/lib/store/worker/status";

/** A worker that has just died, or has yet to poll again, does not know that its broker has gone. */
async function answers(connection: ClusterConnection): Promise<boolean> {
  const clients = createClients(connection, "management");
  const user = await Promise.any(clients.map(getOwnTags)).catch(() => null);
  for (const client of clients) client.abortAll();
  return user !== null;
}

/** Whether a worker on this store has watched just these brokers for `seconds`, and sees them now. Their queues then need not be listed again. */
export async function isWatching(db: Db, wanted: ClusterConnection[], seconds: number): Promise<boolean> {
  const [worker, saved, clusters, now] = [await readWorker(db), await readSavedClusters(db), await readClusters(db), Date.now()];
  if (!worker || !isTicking(worker, now) || now - worker.startedAt < seconds * 1000 || clusters.length !== wanted.length) return false;
  const seesAll = wanted.every((connection) => {
    const view = clusters.find((cluster) => cluster.view.name === connection.name)?.view;
    const addresses = saved.find(({ name }) => name === connection.name)?.identity.addresses;
    const isSeen = view && !view.problem && isTicking({ ...worker, tickedAt: view.seenAt ?? 0 }, now);
    return isSeen && isDeepStrictEqual(addresses, addressesOf(connection));
  });
  return seesAll && (await Promise.all(wanted.map(answers))).every(Boolean);
}
