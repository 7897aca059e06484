import { Refusal, guarded } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { itemsOf } from "@/app/api/v1/incidents/item";
import { queueOf } from "@/app/incidents/subject";
import type { Incident } from "@/lib/engine/incidents/incident";
import { silencesIn } from "@/lib/engine/notify/silence";
import { RECENT_SECONDS } from "@/lib/engine/observe/changes/log";
import { readAcknowledgements, readNotes } from "@/lib/store/alerting/acknowledgements";
import { readDeliveries } from "@/lib/store/alerting/deliveries";
import { readExpectations } from "@/lib/store/alerting/feedback";
import { readIncident, readTimeline } from "@/lib/store/alerting/incidents";
import { silencesDuring } from "@/lib/store/alerting/silences";
import { type StoredChange, listChanges } from "@/lib/store/changes";
import type { Db } from "@/lib/store/db";
import { type IncidentDetail, type TimelineItem, fromNote, fromSilence, timelineOf } from "./detail";

const MOST_ALERTS = 200;
const MOST_CHANGES = 50;

/** From shortly before it began. */
function changesAround(db: Db, { cluster, alerts, ended }: Incident): Promise<StoredChange[]> {
  const from = Math.min(...alerts.map(({ since }) => since)) - RECENT_SECONDS * 1000;
  const about = {
    services: [...new Set(alerts.flatMap(({ services = [] }) => services))],
    queues: alerts.flatMap(({ subject }) => queueOf(subject) ?? []),
  };
  return listChanges(db, { cluster, from, to: ended?.at ?? Date.now(), about, limit: MOST_CHANGES });
}

async function notesAndSilences(db: Db, incident: Incident): Promise<TimelineItem[]> {
  const until = incident.ended?.at ?? Date.now();
  const silences = (await silencesDuring(db, incident.openedAt, until)).filter(({ match }) =>
    incident.alerts.some(silencesIn(incident, [match])),
  );
  return [...(await readNotes(db, incident.id)).map(fromNote), ...silences.flatMap((silence) => fromSilence(silence, until))];
}

export const GET = guarded(async ({ params: { id = "" } }): Promise<IncidentDetail> => {
  const db = await store();
  const incident = await readIncident(db, id);
  const [item] = incident ? await itemsOf(db, [incident], MOST_ALERTS) : [];
  if (!incident || !item) throw new Refusal(404, "There is no such incident. It may be older than the history that Thump keeps.");
  return {
    ...item,
    timeline: timelineOf(
      item,
      await readTimeline(db, id),
      await readDeliveries(db, id),
      await readAcknowledgements(db, id),
      await changesAround(db, item),
      await notesAndSilences(db, incident),
      await readExpectations(db, id),
    ),
  };
});
