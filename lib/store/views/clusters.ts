import type { ClusterView } from "@/lib/engine/views/cluster-view";
import type { ServiceView } from "@/lib/engine/views/service-view";
import type { PollingCost } from "@/lib/rabbitmq/cost";
import type { Channel, Connection, Consumer, Topology } from "@/lib/rabbitmq/snapshot";
import type { Db } from "@/lib/store/db";

export interface StoredCluster {
  view: ClusterView;
  /** When its last poll ended, well or badly. */
  tickedAt: number;
  pollIntervalSeconds: number;
  /** How long that poll took. */
  pollSeconds: number | null;
}

/** By name. A cluster appears once its first poll has ended. */
export async function readClusters(db: Db): Promise<StoredCluster[]> {
  const rows = await db.selectFrom("clusters").selectAll().orderBy("name").execute();
  return rows.map((row) => ({
    view: JSON.parse(row.view) as ClusterView,
    tickedAt: row.ticked_at,
    pollIntervalSeconds: row.poll_interval_seconds,
    pollSeconds: row.poll_seconds,
  }));
}

export interface ClusterParts {
  consumers: Consumer[];
  channels: Channel[];
  connections: Connection[];
  topology: Topology;
  services: ServiceView[];
  polling: PollingCost & { worker: { host: string; pid: number } };
}

/** The last that was seen of one part of a cluster, up to a minute behind. Null if it has never been seen. */
export async function readPart<Name extends keyof ClusterParts>(
  db: Db,
  cluster: string,
  part: Name,
): Promise<{ at: number; value: ClusterParts[Name] } | null> {
  const row = await db.selectFrom("cluster_parts").selectAll().where("cluster", "=", cluster).where("part", "=", part).executeTakeFirst();
  return row ? { at: row.at, value: JSON.parse(row.value) as ClusterParts[Name] } : null;
}
