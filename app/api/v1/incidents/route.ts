import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { moment, paging } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { type IncidentList, itemsOf } from "./item";

const MOST_ALERTS = 20;

const parameters = z
  .object({
    ...paging(1000),
    status: z.enum(["open", "ended", "all"]).default("open"),
    cluster: z.string().optional(),
    vhost: z.string().optional(),
    queue: z.string().optional(),
    team: z.string().optional(),
    service: z.string().optional(),
    rule: z.string().optional(),
    search: z.string().max(255).optional(),
    from: moment.optional(),
    to: moment.optional(),
  })
  .refine(({ cluster, vhost, queue }) => !queue || (cluster && vhost), "To narrow to a queue, give all of cluster, vhost and queue.");

export const GET = guarded(async ({ request }): Promise<IncidentList> => {
  const { status, vhost, queue: name, team, service, rule, search, ...query } = readQuery(request, parameters);
  const queue = query.cluster && vhost && name ? { cluster: query.cluster, vhost, name } : undefined;
  const db = await store();
  const { total, items } = await listIncidents(db, {
    ...query,
    queue,
    having: { team, service, rule, search, vhost: queue ? undefined : vhost },
    status: status === "all" ? undefined : status,
  });
  return { total, items: await itemsOf(db, items, MOST_ALERTS, ({ subject }) => subject.name === name && subject.vhost === vhost) };
});
