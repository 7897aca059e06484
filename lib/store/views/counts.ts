import type { Severity } from "@/lib/config/policy";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/db";

export function countQueues(db: Db): Promise<{ cluster: string; state: QueueView["state"]; count: number }[]> {
  return db
    .selectFrom("queues")
    .select((row) => ["cluster", "state", row.fn.countAll<number>().as("count")])
    .groupBy(["cluster", "state"])
    .execute();
}

export function countOpenIncidents(db: Db): Promise<{ cluster: string; severity: Severity; count: number }[]> {
  return db
    .selectFrom("incidents")
    .select((row) => ["cluster", "severity", row.fn.countAll<number>().as("count")])
    .where("ended_at", "is", null)
    .groupBy(["cluster", "severity"])
    .execute();
}

export type QueueFacets = Record<"cluster" | "vhost" | "team" | "role", string[]>;

/** The values that each filter of the queue list can take. */
export async function readFacets(db: Db): Promise<QueueFacets> {
  const rows = await db.selectFrom("queues").select(["cluster", "vhost", "team", "role"]).distinct().execute();
  const values = (key: keyof QueueFacets): string[] => [...new Set(rows.flatMap((row) => row[key] ?? []))].sort();
  return { cluster: values("cluster"), vhost: values("vhost"), team: values("team"), role: values("role") };
}
