import { guarded, readQuery } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { findQueue } from "@/app/api/v1/queue/find";
import type { Measurements } from "@/lib/capacity/from-queue";
import { USUAL_ROUND_TRIP_SECONDS } from "@/lib/config/audit";
import { readClusters } from "@/lib/store/views/clusters";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";

export const GET = guarded(async ({ request }): Promise<Measurements> => {
  const queue = readQuery(request, queueRef);
  const db = await store();
  const { consumerViews, ...view } = await findQueue(db, queue);
  const cluster = (await readClusters(db)).find(({ view }) => view.name === queue.cluster)?.view;
  const roundTripSeconds = (await readLoadedConfig(db))?.policy.audit.round_trip ?? USUAL_ROUND_TRIP_SECONDS;
  return { view, nodes: cluster?.nodes ?? null, version: cluster?.overview?.version ?? null, roundTripSeconds };
});
