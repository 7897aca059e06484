import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Db } from "@/lib/store/db";
import { batches } from "@/lib/store/rows/batches";
import { CHANGE_KEY } from "@/lib/store/changes";
import { putRows } from "@/lib/store/rows/put-rows";
import { saveQueues } from "@/lib/store/views/queues";
import type { Tables } from "@/lib/store/schema/tables";

/** All that a cluster's ticks have given since the last commit. In the maps, a later tick replaces an earlier one's row. */
export interface Changes {
  view: Tables["clusters"] | null;
  alertState: Tables["alert_states"] | null;
  checkpoint: Tables["engine_checkpoints"] | null;
  incidents: Map<string, Tables["incidents"]>;
  events: Tables["incident_events"][];
  links: Tables["incident_queues"][];
  /** What changed on the broker, by its rows' key. */
  brokerChanges: Map<string, Tables["changes"]>;
  /** Incidents that turned out to repeat stored ones. */
  droppedIncidents: string[];
  /** By queue id; null for one that is gone. */
  queues: Map<number, QueueView | null>;
  parts: Map<string, Tables["cluster_parts"]>;
  spans: Tables["history_spans"][];
  history: Tables["history_tail"][];
  series: Tables["series_tail"][];
  watches: Map<number, Tables["watches"]>;
  /** A cluster that is no longer watched. Its incidents and history stay until they are too old. */
  removed: string | null;
}

export const noChanges = (): Changes => ({
  view: null,
  alertState: null,
  checkpoint: null,
  incidents: new Map(),
  events: [],
  links: [],
  brokerChanges: new Map(),
  droppedIncidents: [],
  queues: new Map(),
  parts: new Map(),
  spans: [],
  history: [],
  series: [],
  watches: new Map(),
  removed: null,
});

export async function removeViews(db: Db, cluster: string): Promise<void> {
  await db
    .deleteFrom("queue_views")
    .where("queue_id", "in", db.selectFrom("queues").select("id").where("cluster", "=", cluster))
    .execute();
  for (const table of ["queues", "cluster_parts"] as const) {
    await db.deleteFrom(table).where("cluster", "=", cluster).execute();
  }
  await db.deleteFrom("clusters").where("name", "=", cluster).execute();
}

async function removeCluster(db: Db, cluster: string): Promise<void> {
  await removeViews(db, cluster);
  for (const table of ["alert_states", "engine_checkpoints"] as const) await db.deleteFrom(table).where("cluster", "=", cluster).execute();
}

async function deleteIncidents(db: Db, all: string[]): Promise<void> {
  for (const ids of batches(all)) {
    for (const table of ["incident_events", "incident_queues"] as const)
      await db.deleteFrom(table).where("incident_id", "in", ids).execute();
    await db.deleteFrom("incidents").where("id", "in", ids).execute();
  }
}

const oneOrNone = <Row>(row: Row | null): Row[] => (row ? [row] : []);

/** The one way in which a tick reaches the store: an alert's state never changes without its message. */
export function commit(db: Db, changes: Changes, saveOutbox?: (trx: Db) => Promise<void>): Promise<void> {
  return db.transaction().execute(async (trx) => {
    await putRows(trx, "alert_states", oneOrNone(changes.alertState), ["cluster"]);
    await putRows(trx, "engine_checkpoints", oneOrNone(changes.checkpoint), ["cluster"]);
    await putRows(trx, "incidents", [...changes.incidents.values()], ["id"]);
    await putRows(trx, "incident_events", changes.events);
    await putRows(trx, "incident_queues", changes.links, ["queue_id", "incident_id"]);
    await deleteIncidents(trx, changes.droppedIncidents);
    await saveOutbox?.(trx);

    await putRows(trx, "clusters", oneOrNone(changes.view), ["name"]);
    await putRows(trx, "cluster_parts", [...changes.parts.values()], ["cluster", "part"]);
    await saveQueues(trx, changes.queues);

    await putRows(trx, "changes", [...changes.brokerChanges.values()], CHANGE_KEY);
    await putRows(trx, "history_spans", changes.spans);
    await putRows(trx, "history_tail", changes.history);
    await putRows(trx, "series_tail", changes.series);
    await putRows(trx, "watches", [...changes.watches.values()], ["cluster", "from_at"]);
    if (changes.removed !== null) await removeCluster(trx, changes.removed);
  });
}
