import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { clusterRuleVerdicts } from "@/lib/engine/views/applied-rules";
import { readClusters } from "@/lib/store/views/clusters";
import type { ClusterDetail } from "./detail";

const parameters = z.object({ name: z.string().optional() });

export const GET = guarded(async ({ request }): Promise<ClusterDetail> => {
  const { name } = readQuery(request, parameters);
  const found = (await readClusters(await store())).find(({ view }) => name === undefined || view.name === name);
  if (!found) throw new Refusal(404, name === undefined ? "No cluster has been polled yet." : `Thump watches no cluster called ${name}.`);
  const { verdicts, ...view } = found.view;
  return { ...view, rules: clusterRuleVerdicts(found.view) };
});
