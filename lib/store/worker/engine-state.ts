import { renameCluster } from "@/lib/engine/rename-cluster";
import type { EngineState } from "@/lib/engine/state";
import { upgradeAlertState, upgradeState } from "@/lib/engine/upgrade/upgrade";
import type { Db } from "@/lib/store/db";
import { expand } from "@/lib/store/rows/compression";
import type { Tables } from "@/lib/store/schema/tables";

/** Which broker a cluster's name stands for. */
export interface Identity {
  /** Without credentials, and sorted. */
  addresses: string[];
  /** The name that the broker gives its cluster. Brokers often share one, so it is not enough by itself. */
  brokerName: string | null;
}

export interface SavedCluster {
  name: string;
  identity: Identity;
  status: Tables["alert_states"]["status"];
  /** Its last tick. */
  tickedAt: number | null;
}

export async function readSavedClusters(db: Db): Promise<SavedCluster[]> {
  const rows = await db
    .selectFrom("alert_states")
    .leftJoin("clusters", "name", "cluster")
    .select(["cluster", "identity", "status", "ticked_at"])
    .execute();
  return rows.map(({ cluster, identity, status, ticked_at }) => ({
    name: cluster,
    identity: JSON.parse(identity) as Identity,
    status,
    tickedAt: ticked_at,
  }));
}

/** The whole state after the tick at `at`. History holds what has happened since. */
export async function readLatestCheckpoint(db: Db, cluster: string): Promise<{ at: number; state: EngineState } | null> {
  const row = await db.selectFrom("engine_checkpoints").selectAll().where("cluster", "=", cluster).executeTakeFirst();
  return row ? { at: row.at, state: renameCluster(upgradeState(JSON.parse(expand(row.state))), cluster) } : null;
}

/** As of the last tick. It may still have a former name of the cluster. */
export async function readAlertState(db: Db, cluster: string): Promise<EngineState["alertState"] | null> {
  const row = await db.selectFrom("alert_states").select("state").where("cluster", "=", cluster).executeTakeFirst();
  return row ? upgradeAlertState(JSON.parse(row.state)) : null;
}
