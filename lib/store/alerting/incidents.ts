import type { Severity } from "@/lib/config/policy";
import type { Alert, Ending, Incident, IncidentEvent, Subject } from "@/lib/engine/incidents/incident";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { addTo } from "@/lib/text/grouping";
import { type Db, readTogether } from "@/lib/store/db";
import { type QueueRef, queueId, serviceId } from "@/lib/store/rows/ids";
import type { Tables } from "@/lib/store/schema/tables";
import { type IncidentSearch, fitsSearch, isSearch, roughConditions } from "./incident-search";

export interface IncidentQuery {
  status?: "open" | "ended";
  cluster?: string;
  /** Those with an alert on this queue. */
  queue?: QueueRef;
  /** Those with an alert on this service, or on a queue that it consumed. */
  service?: Omit<QueueRef, "vhost">;
  having?: IncidentSearch;
  /** Those that were open at some time from `from` to `to`. */
  from?: number;
  to?: number;
  limit?: number;
  offset?: number;
}

function matching(db: Db, { status, cluster, queue, service, from, to }: IncidentQuery) {
  let incidents = db.selectFrom("incidents");
  if (status) incidents = incidents.where("ended_at", status === "open" ? "is" : "is not", null);
  if (cluster !== undefined) incidents = incidents.where("cluster", "=", cluster);
  if (from !== undefined) incidents = incidents.where((row) => row("ended_at", "is", null).or("ended_at", ">=", from));
  if (to !== undefined) incidents = incidents.where("opened_at", "<=", to);
  const id = queue ? queueId(queue) : service && serviceId(service);
  if (id === undefined) return incidents;
  return incidents.where("id", "in", db.selectFrom("incident_queues").select("incident_id").where("queue_id", "=", id));
}

/** Newest first; with `status: "open"`, critical ones before the rest. */
export function listIncidents(db: Db, query: IncidentQuery): Promise<{ total: number; items: Incident[] }> {
  const { limit, offset = 0, having = {} } = query;
  const parsed = (rows: { incident: string }[]) => rows.map((row) => JSON.parse(row.incident) as Incident);
  return readTogether(db, async (trx) => {
    const inOrder = matching(trx, query)
      .select("incident")
      .$if(query.status === "open", (open) => open.orderBy("severity"))
      .orderBy("opened_at", "desc")
      .orderBy("id");
    if (isSearch(having)) {
      const candidates = await inOrder.where((row) => row.and(roughConditions(having))).execute();
      const found = parsed(candidates).filter((incident) => fitsSearch(incident, having));
      return { total: found.length, items: found.slice(offset, offset + (limit ?? Infinity)) };
    }
    const { total } = await matching(trx, query)
      .select((row) => row.fn.countAll<number>().as("total"))
      .executeTakeFirstOrThrow();
    return {
      total,
      items: parsed(
        await inOrder
          .limit(limit ?? total)
          .offset(offset)
          .execute(),
      ),
    };
  });
}

/** When one of a queue's incidents was open. */
export type IncidentSpan = Pick<Tables["incidents"], "opened_at" | "ended_at">;

/** By queue id. */
export async function incidentSpansOf(db: Db, query: IncidentQuery): Promise<Map<number, IncidentSpan[]>> {
  const rows = await matching(db, query)
    .innerJoin("incident_queues", "incident_id", "id")
    .select(["queue_id", "opened_at", "ended_at"])
    .execute();
  const byQueue = new Map<number, IncidentSpan[]>();
  for (const row of rows) addTo(byQueue, row.queue_id, row);
  return byQueue;
}

export async function readIncident(db: Db, id: string): Promise<Incident | null> {
  const row = await db.selectFrom("incidents").select("incident").where("id", "=", id).executeTakeFirst();
  return row ? (JSON.parse(row.incident) as Incident) : null;
}

export interface AlertMention {
  rule: string;
  subject: Subject;
  title: string;
  how: Ending | null;
}

/** An event, with the incident as it stood then. */
export interface TimelineEntry {
  at: number;
  kind: IncidentEvent["kind"];
  severity: Severity;
  diagnosis: Diagnosis;
  /** The alerts that fired, and those that ended, at that moment. */
  fired: AlertMention[];
  ended: AlertMention[];
}

/** Oldest first. */
export async function readTimeline(db: Db, id: string): Promise<TimelineEntry[]> {
  const rows = await db
    .selectFrom("incident_events")
    .select("entry")
    .where("incident_id", "=", id)
    .orderBy("at")
    .orderBy("position")
    .execute();
  return rows.map((row) => JSON.parse(row.entry) as TimelineEntry);
}

export const incidentRow = (incident: Incident): Tables["incidents"] => ({
  id: incident.id,
  cluster: incident.cluster,
  severity: incident.severity,
  opened_at: incident.openedAt,
  ended_at: incident.ended?.at ?? null,
  incident: JSON.stringify(incident),
});

const mention = ({ rule, subject, diagnosis, ended }: Alert): AlertMention => ({
  rule,
  subject,
  title: diagnosis.title,
  how: ended?.how ?? null,
});

export function eventRow({ at, kind, incident }: IncidentEvent, position: number): Tables["incident_events"] {
  const entry: TimelineEntry = {
    at,
    kind,
    severity: incident.severity,
    diagnosis: incident.alerts[0].diagnosis,
    fired: incident.alerts.filter((alert) => alert.firedAt === at).map(mention),
    ended: incident.alerts.filter((alert) => alert.ended?.at === at).map(mention),
  };
  return { incident_id: incident.id, at, position, kind, entry: JSON.stringify(entry) };
}

export function queueLinks({ id, alerts }: Incident): Tables["incident_queues"][] {
  const ids = alerts.flatMap(({ subject: { kind, cluster, vhost, name }, services = [] }) => [
    ...(kind === "queue" && vhost !== null ? [queueId({ cluster, vhost, name })] : []),
    ...services.map((service) => serviceId({ cluster, name: service })),
  ]);
  return [...new Set(ids)].map((linked) => ({ queue_id: linked, incident_id: id }));
}
