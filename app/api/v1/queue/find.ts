import { Refusal } from "@/app/api/guard";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/database";
import type { QueueRef } from "@/lib/store/rows/ids";
import { readQueue } from "@/lib/store/views/queues";

export async function findQueue(db: Db, queue: QueueRef): Promise<QueueView> {
  const view = await readQueue(db, queue);
  if (!view)
    throw new Refusal(
      404,
      `Thump sees no queue called ${queue.name} in vhost ${queue.vhost} of ${queue.cluster}. It may have been deleted.`,
    );
  return view;
}
