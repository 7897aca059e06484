import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { itemsOf } from "@/app/api/v1/incidents/item";
import { itemOf } from "@/app/api/v1/queues/item";
import { serviceItem } from "@/app/api/v1/services/list";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { listChanges } from "@/lib/store/changes";
import { queueId } from "@/lib/store/rows/ids";
import { listQueues } from "@/lib/store/views/queues";
import { readServices } from "@/lib/store/views/services";
import type { ServiceDetail } from "./detail";

const MOST = { queues: 50, changes: 30, incidents: 20, alerts: 20 };

export const GET = guarded(async ({ request }): Promise<ServiceDetail> => {
  const { cluster, name } = readQuery(request, z.object({ cluster: z.string(), name: z.string() }));
  const db = await store();
  const service = (await readServices(db, cluster)).find((one) => one.name === name);
  if (!service)
    throw new Refusal(404, `Thump knows no service called ${name} on ${cluster}. It may have been renamed, or gone for over a week.`);
  const ids = service.queues.slice(0, MOST.queues).map((queue) => queueId({ cluster, ...queue }));
  const about = { services: [name], queues: service.queues };
  const incidents = await listIncidents(db, { service: { cluster, name }, limit: MOST.incidents });
  return {
    ...serviceItem(service),
    instances: service.instances,
    queues: ids.length > 0 ? (await listQueues(db, { ids, limit: MOST.queues })).items.map(itemOf) : [],
    changes: await listChanges(db, { cluster, from: 0, to: Date.now(), about, limit: MOST.changes }),
    incidents: { total: incidents.total, items: await itemsOf(db, incidents.items, MOST.alerts) },
  };
});
