import * as z from "zod";
import { Refusal, guarded, readQuery } from "@/app/api/guard";
import { moment, queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { duration } from "@/lib/config/values";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { readSeries } from "@/lib/store/series/read";
import { type History, csvOf } from "./history";

const MOST_BANDS = 200;

const parameters = queueRef.extend({
  range: duration.default(900),
  from: moment.optional(),
  to: moment.optional(),
  points: z.coerce.number().int().min(2).max(20_000).default(400),
  format: z.enum(["json", "csv"]).default("json"),
});

export const GET = guarded(async ({ request }): Promise<History | Response> => {
  const { range, points, format, cluster, vhost, name, ...asked } = readQuery(request, parameters);
  const queue = { cluster, vhost, name };
  const to = Math.min(asked.to ?? Infinity, Date.now());
  const from = asked.from ?? Math.max(0, to - Math.round(range * 1000));
  if (from >= to) throw new Refusal(400, "The range must begin in the past, and before it ends.");
  const db = await store();
  const series = await readSeries(db, queue, from, to, points);
  if (format === "csv") return csvOf(queue, series);
  const { items } = await listIncidents(db, { queue, from, to, limit: MOST_BANDS });
  return {
    from,
    to,
    series,
    incidents: items.map(({ id, severity, openedAt, ended }) => ({ id, severity, openedAt, endedAt: ended?.at ?? null })),
  };
});
