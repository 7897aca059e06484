import { guarded, readQuery } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { appliedRules } from "@/lib/engine/views/applied-rules";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import type { QueueDetail } from "./detail";
import { findQueue } from "./find";

export const GET = guarded(async ({ request }): Promise<QueueDetail> => {
  const db = await store();
  const queue = readQuery(request, queueRef);
  const view = await findQueue(db, queue);
  const config = await readLoadedConfig(db);
  return { view, rules: config ? appliedRules(config.policy, { ...queue, type: view.queue.type }, view, null) : [] };
});
