import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { paging } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { readClusters } from "@/lib/store/views/clusters";
import { readServices, worstFirst } from "@/lib/store/views/services";
import { type ServiceList, serviceItem } from "./list";

const parameters = z.object({
  ...paging(1000),
  cluster: z.string().optional(),
  team: z.string().optional(),
  search: z.string().max(255).default(""),
});

export const GET = guarded(async ({ request }): Promise<ServiceList> => {
  const { cluster, team, search, limit, offset } = readQuery(request, parameters);
  const db = await store();
  const clusters = cluster === undefined ? (await readClusters(db)).map(({ view }) => view.name) : [cluster];
  const words = search.toLowerCase().match(/\S+/g) ?? [];
  const services = (await Promise.all(clusters.map((name) => readServices(db, name))))
    .flat()
    .filter(
      (service) => (team === undefined || service.teams.includes(team)) && words.every((word) => service.name.toLowerCase().includes(word)),
    )
    .sort(worstFirst);
  return { total: services.length, items: services.slice(offset, offset + limit).map(serviceItem) };
});
