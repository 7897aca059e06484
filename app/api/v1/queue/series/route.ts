import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { queueSpan, spanOf } from "@/app/api/v1/queue/span";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { aboutQueue, listChanges } from "@/lib/store/changes";
import { readSeries } from "@/lib/store/series/read";
import { type History, csvOf } from "./history";

const MOST_BANDS = 200;
const MOST_CHANGES = 100;

const parameters = queueSpan.extend({
  points: z.coerce.number().int().min(2).max(20_000).default(400),
  format: z.enum(["json", "csv"]).default("json"),
});

export const GET = guarded(async ({ request }): Promise<History | Response> => {
  const { points, format, cluster, vhost, name, ...asked } = readQuery(request, parameters);
  const queue = { cluster, vhost, name };
  const { from, to } = spanOf(asked);
  const db = await store();
  const series = await readSeries(db, queue, from, to, points);
  if (format === "csv") return csvOf(queue, series);
  const { items } = await listIncidents(db, { queue, from, to, limit: MOST_BANDS });
  return {
    from,
    to,
    series,
    incidents: items.map(({ id, severity, openedAt, ended }) => ({ id, severity, openedAt, endedAt: ended?.at ?? null })),
    changes: await listChanges(db, { cluster, from, to, about: await aboutQueue(db, queue), limit: MOST_CHANGES }),
  };
});
