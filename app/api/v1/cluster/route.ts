import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { readClusters } from "@/lib/store/views/clusters";

const parameters = z.object({ name: z.string().optional() });

export const GET = guarded(async ({ request }) => {
  const { name } = readQuery(request, parameters);
  const found = (await readClusters(await store())).find(({ view }) => name === undefined || view.name === name);
  if (!found) throw new Refusal(404, name === undefined ? "No cluster has been polled yet." : `Thump watches no cluster called ${name}.`);
  return found.view;
});
