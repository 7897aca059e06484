import { escapeGlob } from "@/lib/config/glob";
import type { Incident } from "@/lib/engine/incidents/incident";
import type { Silence } from "@/lib/engine/notify/silence";
import { renameIncident } from "@/lib/engine/rename-cluster";
import { incidentRow, queueLinks } from "@/lib/store/alerting/incidents";
import { outboxRow, readOutbox } from "@/lib/store/alerting/outbox";
import type { Db } from "@/lib/store/db";
import { queueId } from "@/lib/store/rows/ids";
import { putRows } from "@/lib/store/rows/put-rows";
import { sealTail } from "@/lib/store/series/seal";
import { removeViews } from "@/lib/store/worker/commit";

const BY_CLUSTER = [
  "alert_states",
  "engine_checkpoints",
  "history_spans",
  "watches",
  "handed_over_entries",
  "changes",
  "feedback",
] as const;

async function moveIncidents(trx: Db, from: string, to: string): Promise<void> {
  const own = trx.selectFrom("incidents").where("cluster", "=", from);
  const incidents = (await own.select("incident").execute()).map(({ incident }) => JSON.parse(incident) as Incident);
  await trx.deleteFrom("incident_queues").where("incident_id", "in", own.select("id")).execute();
  for (const incident of incidents) renameIncident(incident, to);
  await putRows(trx, "incidents", incidents.map(incidentRow), ["id"]);
  await putRows(trx, "incident_queues", incidents.flatMap(queueLinks));
}

async function moveCharts(trx: Db, from: string, to: string): Promise<void> {
  await sealTail(trx, from);
  for (const { id, ...queue } of await trx.selectFrom("queues").select(["id", "vhost", "name"]).where("cluster", "=", from).execute()) {
    await trx
      .updateTable("series_chunks")
      .set({ queue_id: queueId({ ...queue, cluster: to }) })
      .where("queue_id", "=", id)
      .execute();
  }
}

async function moveOutbox(trx: Db, from: string, to: string): Promise<void> {
  const entries = await readOutbox(trx, from);
  for (const { delivered, pending } of entries) {
    for (const report of [delivered, ...pending.map(({ report }) => report)]) if (report) renameIncident(report, to);
  }
  await trx.deleteFrom("outbox").where("cluster", "=", from).execute();
  await putRows(
    trx,
    "outbox",
    entries.map((entry) => outboxRow(to, entry)),
  );
}

/** Only silences that spell the name out follow it. */
async function moveSilences(trx: Db, from: string, to: string): Promise<void> {
  for (const { id, matcher } of await trx.selectFrom("silences").select(["id", "matcher"]).execute()) {
    const match = JSON.parse(matcher) as Silence["match"];
    const cluster = match.cluster?.map((glob) => (glob === from || glob === escapeGlob(from) ? escapeGlob(to) : glob));
    if (cluster)
      await trx
        .updateTable("silences")
        .set({ matcher: JSON.stringify({ ...match, cluster }) })
        .where("id", "=", id)
        .execute();
  }
}

/** Moves all that the store has of a cluster to its new name. Saved states and snapshots keep the old one, and take the new when read. */
export function renameStoredCluster(db: Db, from: string, to: string): Promise<void> {
  return db.transaction().execute(async (trx) => {
    for (const move of [moveIncidents, moveCharts, moveOutbox, moveSilences]) await move(trx, from, to);
    for (const table of BY_CLUSTER) await trx.updateTable(table).set({ cluster: to }).where("cluster", "=", from).execute();
    await removeViews(trx, from);
  });
}
