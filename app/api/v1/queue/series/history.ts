import { stringify } from "csv-stringify/sync";
import type { Severity } from "@/lib/config/policy";
import type { StoredChange } from "@/lib/store/changes";
import type { QueueRef } from "@/lib/store/rows/ids";
import type { Series } from "@/lib/store/series/read";
import { SIGNALS } from "@/lib/store/series/samples";

export interface History {
  from: number;
  to: number;
  series: Series;
  incidents: { id: string; severity: Severity; openedAt: number; endedAt: number | null }[];
  /** Newest first. */
  changes: StoredChange[];
}

/** A name that begins like a formula is marked as text, so that a spreadsheet does not run it. */
export function csvOf({ cluster, vhost, name }: QueueRef, series: Series): Response {
  const rows = series.at.map((at, index) => [
    new Date(at).toISOString(),
    cluster,
    vhost,
    name,
    ...SIGNALS.map((signal) => series[signal][index]),
  ]);
  const text = stringify([["time", "cluster", "vhost", "queue", ...SIGNALS], ...rows], {
    escape_formulas: true,
    quoted_match: /[;\t]/,
    bom: true,
  });
  const file = `queue-${name.replace(/[^\w.-]+/g, "_").slice(0, 100)}.csv`;
  return new Response(text, {
    headers: { "Content-Type": "text/csv; charset=utf-8", "Content-Disposition": `attachment; filename="${file}"` },
  });
}
