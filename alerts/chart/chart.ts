import type { Logger } from "pino";
import { isNews } from "@/alerts/delivery/merge";
import { type Chart, DeliveryError } from "@/alerts/receivers/receiver";
import type { Message } from "@/lib/engine/notify/message";
import { aboutQueue, listChanges } from "@/lib/store/changes";
import type { Db } from "@/lib/store/db";
import type { QueueRef } from "@/lib/store/rows/ids";
import { readSeries } from "@/lib/store/series/read";
import { toPng } from "./png";
import { chartSvg } from "./svg";

/** The least that is shown of the time before the onset. */
const BEFORE_MS = 10 * 60_000;
const POINTS = 240;
const MOST_CHANGES = 4;

async function draw(db: Db, queue: QueueRef, onset: number): Promise<Buffer | null> {
  const to = Date.now();
  const from = onset - Math.max(BEFORE_MS, (to - onset) / 2);
  const series = await readSeries(db, queue, from, to, POINTS);
  const changes = await listChanges(db, { cluster: queue.cluster, from, to, about: await aboutQueue(db, queue), limit: MOST_CHANGES });
  const svg = chartSvg(series, [{ at: onset, label: "Onset" }, ...changes.map(({ at, text }) => ({ at, label: text }))]);
  return svg === null ? null : toPng(svg);
}

/** For news of one incident whose likeliest cause is on a queue. */
export function chartFor({ receiver, reports: [report, ...others] }: Message, db: Db, log: Logger): Chart | undefined {
  const { kind, cluster, vhost, name } = report.alerts[0].subject;
  if (others.length > 0 || !isNews(report) || report.notice || kind !== "queue" || vhost === null) return undefined;
  return {
    draw: () => draw(db, { cluster, vhost, name }, Math.min(...report.alerts.map(({ since }) => since))),
    // A library's error may quote the settings, so only its class is kept.
    failed: (error) =>
      log.warn(
        { receiver },
        `The message to ${receiver} has no chart: ${error instanceof DeliveryError ? error.message : (error as Error).name}`,
      ),
  };
}
