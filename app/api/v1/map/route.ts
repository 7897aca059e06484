import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { readClusters, readPart } from "@/lib/store/views/clusters";
import { readQueue } from "@/lib/store/views/queues";
import { readQueueFigures, readServices } from "@/lib/store/views/services";
import { type ClusterMap, Graph } from "./graph";

const parameters = z.object({
  cluster: z.string().optional(),
  kind: z.enum(["exchange", "queue", "service"], "must be exchange, queue or service").default("queue"),
  vhost: z.string().default("/"),
  name: z.string().optional(),
});

export const GET = guarded(async ({ request }): Promise<ClusterMap> => {
  const { kind, vhost, name, ...asked } = readQuery(request, parameters);
  const db = await store();
  const cluster = (await readClusters(db)).map(({ view }) => view.name).find((known) => (asked.cluster ?? known) === known);
  if (cluster === undefined)
    throw new Refusal(404, asked.cluster ? `Thump watches no cluster called ${asked.cluster}.` : "No cluster has been polled yet.");
  const queues = await readQueueFigures(db, cluster);
  const graph = new Graph(queues, await readServices(db, cluster, queues), (await readPart(db, cluster, "topology"))?.value ?? null);
  const chosen = name === undefined ? null : graph.find({ kind, vhost: kind === "service" ? "" : vhost, name });
  if (chosen === undefined) throw new Refusal(404, `The map of ${cluster} has no ${kind} called ${name}.`);
  return { cluster, ...(await graph.around(chosen, (queue) => readQueue(db, { ...queue, cluster }))) };
});
