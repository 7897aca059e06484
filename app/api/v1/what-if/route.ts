import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { refusingBadSpans } from "@/app/api/v1/export/refusing";
import { findQueue } from "@/app/api/v1/queue/find";
import { entryFor, loadedEntryFor, readMove } from "@/lib/replay/move";
import { lastWeek, readSpan } from "@/lib/replay/span";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import type { WhatIfAnswer } from "./answer";
import { whatIfInThread } from "./thread";

const query = queueRef
  .extend(z.object({ since: z.string(), until: z.string(), threshold: z.string(), value: z.string() }).partial().shape)
  .refine(({ threshold, value }) => !threshold === !value, "Give both threshold and value, or neither.");

export const GET = guarded(({ request }) =>
  refusingBadSpans(async (): Promise<WhatIfAnswer> => {
    const { cluster, vhost, name, threshold, value, ...span } = readQuery(request, query);
    const move = threshold && value ? readMove(threshold, value) : null;
    const queue = await findQueue(await store(), { cluster, vhost, name });
    const replayed = await whatIfInThread({ queue, span: readSpan(span, lastWeek()), entry: move && loadedEntryFor(queue, move) });
    const queuesIn = (await readLoadedConfig(await store()))?.policy.queues.at(-1)?.match.origin.file ?? null;
    return { ...replayed, yaml: move && entryFor(queue, move), queuesIn };
  }),
);
