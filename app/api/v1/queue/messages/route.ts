import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { queueSpan, spanOf } from "@/app/api/v1/queue/span";
import { readTotals } from "@/lib/store/series/totals";
import { type MessagesInSpan, messagesOf } from "./messages";

export const GET = guarded(async ({ request }): Promise<MessagesInSpan> => {
  const { cluster, vhost, name, ...asked } = readQuery(request, queueSpan);
  const { from, to } = spanOf(asked);
  const totals = await readTotals(await store(), { cluster, vhost, name }, from, to);
  return { from, to, messages: totals && messagesOf(totals) };
});
