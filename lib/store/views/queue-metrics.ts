/** The few figures of a queue that `/metrics` gives. They are stored beside its view, which is too long to read for every queue at each scrape. */
import type { Gauge, QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/db";
import { isAgeing } from "./aged-view";

/** In seconds, messages a second and shares. The keys are short and what is unknown is left out, since lists scan these rows too. */
interface Figures {
  /** When its age was as stored, where that goes on rising. */
  ageAt?: number;
  wait?: { median: number; p95: number; longest: number };
  lost?: number;
  refused?: number;
  growth?: { net: number; drain: number | null; needed: number | null };
  saturation?: number;
  deadLetters?: number;
}

export interface QueueMetrics extends Figures, Pick<QueueView, "vhost" | "name" | "state" | "ready"> {
  ageSeconds: number | null;
}

/** A dead-letter queue's gauge is its inflow, not a share. */
const share = ({ unit, value }: Gauge): number | undefined => (unit === "share" ? (value ?? undefined) : undefined);

export function metricsColumn(view: QueueView): string {
  const { waitingTime: wait, growth, gauges } = view;
  const figures: Figures = {
    ageAt: isAgeing(view) ? view.at : undefined,
    wait: wait ? { median: wait.medianSeconds, p95: wait.p95Seconds, longest: wait.longestSeconds } : undefined,
    lost: view.lostPerSecond ?? undefined,
    refused: view.refusedPerSecond ?? undefined,
    growth: growth ? { net: growth.netPerSecond, drain: growth.secondsToDrain, needed: growth.consumersNeeded } : undefined,
    saturation: share(gauges["unacked-saturation"]),
    deadLetters: share(gauges["dead-letter-rate"]),
  };
  return JSON.stringify(figures);
}

/** Of every queue of a cluster, as of its tick at `tickedAt`. */
export async function readQueueMetrics(db: Db, cluster: string, tickedAt: number): Promise<QueueMetrics[]> {
  const rows = await db
    .selectFrom("queues")
    .select(["vhost", "name", "state", "ready", "age_seconds", "metrics"])
    .where("cluster", "=", cluster)
    .execute();
  // Quiet queues all have the same figures.
  const parsed = new Map<string, Figures>();
  return rows.map(({ vhost, name, state, ready, age_seconds: age, metrics }) => {
    const figures = parsed.get(metrics) ?? (JSON.parse(metrics) as Figures);
    parsed.set(metrics, figures);
    const { ageAt = tickedAt, wait, lost, refused, growth, saturation, deadLetters } = figures;
    const ageSeconds = age === null ? null : age + Math.max(0, tickedAt - ageAt) / 1000;
    return { vhost, name, state, ready, ageSeconds, wait, lost, refused, growth, saturation, deadLetters };
  });
}
