/** Conversions from the store of release 0.1.0. */
import { sql } from "kysely";
import type { Incident } from "@/lib/engine/incidents/incident";
import type { Message, Report } from "@/lib/engine/notify/message";
import { hasTooManyPatterns } from "@/lib/engine/notify/silence";
import type { NotificationLog1 } from "@/lib/engine/upgrade/notification-log";
import { type OutboxEntry, entryKey, outboxRow, unboundDestination } from "@/lib/store/alerting/outbox";
import { currentSilences, endSilence } from "@/lib/store/alerting/silences";
import type { Db } from "@/lib/store/db";
import { readClusters } from "@/lib/store/views/clusters";
import { putRows } from "@/lib/store/rows/put-rows";

const rowsOf = async <Row>(db: Db, query: string): Promise<Row[]> => (await sql.raw<Row>(query).execute(db)).rows;

/** It took silences so large that matching them used up the worker's memory. */
export async function endOversizedSilences(db: Db): Promise<void> {
  for (const { id, match } of await currentSilences(db, Date.now())) if (hasTooManyPatterns(match)) await endSilence(db, id, Date.now());
}

/** It knew a cluster only by its name, but had noted where its broker last answered. */
export async function addIdentities(db: Db): Promise<void> {
  for (const { view } of await readClusters(db)) {
    const { managementUrl, clusterName = null } = view.overview ?? {};
    const identity = JSON.stringify({ addresses: managementUrl ? [managementUrl] : [], brokerName: clusterName });
    await db.updateTable("alert_states").set({ identity }).where("cluster", "=", view.name).execute();
  }
}

/** It kept a line of messages. What each receiver holds is worked out from the notification log. */
export async function convertOutbox(db: Db): Promise<void> {
  const entries = new Map<string, OutboxEntry>();
  function entryFor(cluster: string, receiver: string, topic: string): OutboxEntry {
    const blank = { destination: unboundDestination(receiver), topic, receiver, cluster, delivered: null, thread: null, pending: [] };
    if (!entries.has(entryKey(blank))) entries.set(entryKey(blank), blank);
    return entries.get(entryKey(blank)) ?? blank;
  }

  for (const row of await rowsOf<{ message: string }>(db, "select message from outbox_1 order by position")) {
    const { id: messageId, receiver, at, reports } = JSON.parse(row.message) as Message;
    for (const report of reports) {
      entryFor(report.cluster, receiver, report.incident).pending.push({
        messageId,
        at,
        report,
        bundleSize: reports.length,
        maybeSent: true,
      });
    }
  }
  for (const row of await rowsOf<{ state: string }>(db, "select state from alert_states")) {
    const { incidents, announcements } = JSON.parse(row.state) as { incidents: Incident[]; announcements: NotificationLog1 };
    for (const { id: incident, cluster, openedAt, alerts } of incidents) {
      for (const { receiver, severity, owed, alerts: sent } of announcements.incidents[incident]?.told ?? []) {
        const [first = alerts[0], ...rest] = alerts.filter(({ key }) => key in sent);
        const held = { alerts: [first, ...rest] as Report["alerts"], alertCount: rest.length + 1, ended: null, acknowledgedBy: null };
        if (!owed) entryFor(cluster, receiver, incident).delivered = { incident, cluster, reason: "opened", severity, openedAt, ...held };
      }
    }
  }
  const threads = "select receiver, incident_id, thread from deliveries where thread is not null order by finished_at";
  for (const { receiver, incident_id: topic, thread } of await rowsOf<{ receiver: string; incident_id: string; thread: string }>(
    db,
    threads,
  )) {
    const entry = entries.get(entryKey({ destination: unboundDestination(receiver), topic }));
    if (entry) entry.thread = thread;
  }
  await putRows(
    db,
    "outbox",
    Array.from(entries.values(), (entry) => outboxRow(entry.cluster, entry)),
  );
}
