/** Conversions from a store of format 2. */
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/db";
import { metricsColumn } from "@/lib/store/views/queue-metrics";

/** It read them from each queue's view. */
export async function addQueueMetrics(db: Db): Promise<void> {
  for (const { queue_id: id, view } of await db.selectFrom("queue_views").select(["queue_id", "view"]).execute())
    await db
      .updateTable("queues")
      .set({ metrics: metricsColumn(JSON.parse(view) as QueueView) })
      .where("id", "=", id)
      .execute();
}
