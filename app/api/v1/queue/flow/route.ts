import { guarded, readQuery } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { findQueue } from "@/app/api/v1/queue/find";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { readPart } from "@/lib/store/views/clusters";
import type { Db } from "@/lib/store/database";
import { readQueue } from "@/lib/store/views/queues";
import { type Flow, MOST_SHOWN, type Neighbour, type Some, inletsOf } from "./flow";

/** A shared dead-letter queue can have thousands of sources. */
const MOST_COMPARED = 200;

async function neighbours(db: Db, cluster: string, ids: QueueId[]): Promise<Some<Neighbour>> {
  const views = await Promise.all(ids.slice(0, MOST_COMPARED).map((id) => readQueue(db, { cluster, ...id })));
  const items = views
    .filter((view) => view !== null)
    .sort((one, other) => (other.deadLettersPerSecond ?? 0) - (one.deadLettersPerSecond ?? 0))
    .slice(0, MOST_SHOWN)
    .map(({ vhost, name, state, ready, deadLettersPerSecond }) => ({ cluster, vhost, name, state, ready, deadLettersPerSecond }));
  return { total: ids.length, items };
}

export const GET = guarded(async ({ request }): Promise<Flow> => {
  const db = await store();
  const view = await findQueue(db, readQuery(request, queueRef));
  const topology = await readPart(db, view.cluster, "topology");
  return {
    inlets: topology && inletsOf(view, topology.value),
    deadLettersFrom: await neighbours(db, view.cluster, view.deadLettersFrom),
    deadLettersTo: await neighbours(db, view.cluster, view.deadLettersTo),
  };
});
