/** Services, with the state and pace that their queues and open incidents give them. */
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { ServiceView } from "@/lib/engine/views/service-view";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { listIncidents } from "@/lib/store/alerting/incidents";
import type { Db } from "@/lib/store/db";
import { readPart } from "./clusters";

export type QueueFigures = QueueId & Pick<QueueView, "team" | "state" | "badness" | "ready" | "inPerSecond" | "outPerSecond">;

/** Every queue of a cluster, by key. It reads no view, so it is quick for many. */
export async function readQueueFigures(db: Db, cluster: string): Promise<Map<string, QueueFigures>> {
  const rows = await db
    .selectFrom("queues")
    .select(["vhost", "name", "team", "state", "badness", "ready", "in_per_second as inPerSecond", "out_per_second as outPerSecond"])
    .where("cluster", "=", cluster)
    .execute();
  return new Map(rows.map((row) => [queueKey(row), row]));
}

export interface Service extends ServiceView {
  cluster: string;
  /** The worst of its queues and of the alerts on it. "off" is a service that has left, with nothing wrong. */
  state: QueueView["state"] | "off";
  /** Its own, and those of the queues that it consumes. */
  teams: string[];
  /** Sorts worst first. */
  badness: number;
  /** Summed over its queues, which other services may consume too. */
  ready: number | null;
  outPerSecond: number | null;
}

const sum = (values: (number | null)[]): number | null =>
  values.reduce((total, value) => (value === null ? total : (total ?? 0) + value), null);

const BADNESS = { warning: 3, critical: 4 };

/** Worst first. */
export async function readServices(db: Db, cluster: string, figures?: Map<string, QueueFigures>): Promise<Service[]> {
  const views = (await readPart(db, cluster, "services"))?.value ?? [];
  const queues = figures ?? (await readQueueFigures(db, cluster));
  const alerted = new Map<string, keyof typeof BADNESS>();
  for (const { alerts } of (await listIncidents(db, { status: "open", cluster })).items)
    for (const { ended, severity, services = [] } of alerts)
      for (const name of ended ? [] : services) if (alerted.get(name) !== "critical") alerted.set(name, severity);

  const services = views.map((view): Service => {
    const own = view.queues
      .map((queue) => queues.get(queueKey(queue)))
      .filter((figures) => figures !== undefined)
      .sort((a, b) => b.badness - a.badness);
    const severity = alerted.get(view.name);
    const { state, badness } =
      severity && BADNESS[severity] > (own[0]?.badness ?? 0)
        ? { state: severity, badness: BADNESS[severity] }
        : (own[0] ?? { state: "ok", badness: 0 });
    const isOff = state === "ok" && view.leftAt !== null;
    // The view was parsed just now. Spreading it into a new object takes several times as long as all the rest.
    return Object.assign(view, {
      cluster,
      queues: own.map(({ vhost, name }) => ({ vhost, name })),
      teams: [...new Set([view, ...own].map(({ team }) => team))].filter((team) => team !== null),
      state: isOff ? "off" : state,
      badness: isOff ? -1 : badness,
      ready: sum(own.map(({ ready }) => ready)),
      outPerSecond: sum(own.map(({ outPerSecond }) => outPerSecond)),
    } as const);
  });
  return services.sort(worstFirst);
}

/** By state alone and then by name, so that healthy services do not change places from poll to poll. */
export const worstFirst = (a: Service, b: Service): number => Math.floor(b.badness) - Math.floor(a.badness) || (a.name < b.name ? -1 : 1);
