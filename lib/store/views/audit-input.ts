import type { AuditInput, Evidence } from "@/lib/audit/input";
import { readClusters, readPart } from "./clusters";
import { type Db, readTogether } from "@/lib/store/db";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { readQueues } from "./queues";
import { isTicking, readWorker } from "@/lib/store/worker/status";

/** What the worker last saw, for the audit. Null until its first poll has ended. */
export function readAuditInput(store: Db): Promise<AuditInput | null> {
  return readTogether(store, async (db) => {
    const clusters: Evidence[] = [];
    for (const { view } of await readClusters(db)) {
      clusters.push({
        cluster: view,
        queues: await readQueues(db, view.name),
        consumers: (await readPart(db, view.name, "consumers"))?.value ?? null,
        channels: (await readPart(db, view.name, "channels"))?.value ?? null,
        connections: (await readPart(db, view.name, "connections"))?.value ?? null,
        topology: (await readPart(db, view.name, "topology"))?.value ?? null,
      });
    }
    const config = await readLoadedConfig(db);
    return config && clusters.length > 0 ? { clusters, policy: config.policy, current: isTicking(await readWorker(db), Date.now()) } : null;
  });
}
