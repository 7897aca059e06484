import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { analyse } from "@/app/api/analysis-thread";
import { refusingBadSpans } from "@/app/api/v1/export/refusing";
import { selectQueues } from "@/lib/coverage/selection";
import { readWorker } from "@/lib/store/worker/status";

const query = z.object({ queue: z.string(), cluster: z.string(), vhost: z.string(), team: z.string() }).partial();

/** For `thump coverage --url`, which plays the faults on its own machine. */
export const GET = guarded(({ request }) =>
  refusingBadSpans(async () => {
    const db = await store();
    const queues = await selectQueues(db, readQuery(request, query));
    return { version: (await readWorker(db))?.version ?? null, present: await analyse("present", queues) };
  }),
);
