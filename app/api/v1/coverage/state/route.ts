import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { analysisThread } from "@/app/api/analysis-thread";
import { refusingBadSpans } from "@/app/api/v1/export/refusing";
import { selectQueues } from "@/lib/coverage/selection";
import manifest from "@/package.json";

const query = z.object({ queue: z.string(), cluster: z.string(), vhost: z.string(), team: z.string() }).partial();

/** For `thump coverage --url`, which plays the faults on its own machine. */
export const GET = guarded(({ request }) =>
  refusingBadSpans(async () => {
    const queues = await selectQueues(await store(), readQuery(request, query));
    return { version: manifest.version, present: await analysisThread().ask("present", queues) };
  }),
);
