import { guarded, readQuery } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { analyse } from "@/app/api/analysis-thread";
import { refusingBadSpans } from "@/app/api/v1/export/refusing";
import { findQueue } from "@/app/api/v1/queue/find";

export const GET = guarded(({ request }) =>
  refusingBadSpans(async () => {
    const queue = readQuery(request, queueRef);
    await findQueue(await store(), queue);
    return (await analyse("coverage", [queue]))[0];
  }),
);
