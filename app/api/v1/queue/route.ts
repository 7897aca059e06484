import { guarded, readQuery } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { appliedRules } from "@/lib/engine/views/applied-rules";
import { lastReset } from "@/lib/store/alerting/feedback";
import { readClusters } from "@/lib/store/views/clusters";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import type { QueueDetail } from "./detail";
import { findQueue } from "./find";

export const GET = guarded(async ({ request }): Promise<QueueDetail> => {
  const db = await store();
  const queue = readQuery(request, queueRef);
  const { verdicts, ...view } = await findQueue(db, queue);
  const config = await readLoadedConfig(db);
  const cluster = (await readClusters(db)).find((stored) => stored.view.name === queue.cluster)?.view ?? null;
  const rules = config ? appliedRules(config.policy, { ...queue, type: view.queue.type }, { ...view, verdicts }, cluster) : [];
  return { view, rules, lastReset: await lastReset(db, queue) };
});
