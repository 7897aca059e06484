import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { paging } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { ROLES, SEVERITIES } from "@/lib/config/policy";
import { QUEUE_SORTS, listQueues } from "@/lib/store/views/queues";
import { type QueueList, itemOf } from "./item";

const parameters = z.object({
  ...paging(100),
  search: z.string().max(255).optional(),
  cluster: z.string().optional(),
  vhost: z.string().optional(),
  team: z.string().optional(),
  role: z.enum(ROLES).optional(),
  state: z.enum([...SEVERITIES, "pending", "unknown", "ok"]).optional(),
  sort: z.enum(Object.keys(QUEUE_SORTS) as (keyof typeof QUEUE_SORTS)[]).optional(),
  direction: z.enum(["asc", "desc"]).optional(),
});

export const GET = guarded(async ({ request }): Promise<QueueList> => {
  const { total, items } = await listQueues(await store(), readQuery(request, parameters));
  return { total, items: items.map(itemOf) };
});
