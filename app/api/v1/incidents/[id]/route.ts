import { Refusal, guarded } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { itemsOf } from "@/app/api/v1/incidents/item";
import { readAcknowledgements } from "@/lib/store/alerting/acknowledgements";
import { readDeliveries } from "@/lib/store/alerting/deliveries";
import { readIncident, readTimeline } from "@/lib/store/alerting/incidents";
import { type IncidentDetail, timelineOf } from "./detail";

const MOST_ALERTS = 200;

export const GET = guarded(async ({ params: { id = "" } }): Promise<IncidentDetail> => {
  const db = await store();
  const incident = await readIncident(db, id);
  const [item] = incident ? await itemsOf(db, [incident], MOST_ALERTS) : [];
  if (!item) throw new Refusal(404, "There is no such incident. It may be older than the history that Thump keeps.");
  return {
    ...item,
    timeline: timelineOf(item, await readTimeline(db, id), await readDeliveries(db, id), await readAcknowledgements(db, id)),
  };
});
