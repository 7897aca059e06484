import { Refusal, guarded, readBody } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { authorOf } from "@/app/api/v1/silences/author";
import { checkIncident } from "@/lib/access/permissions";
import { acknowledgementRequest } from "@/lib/engine/notify/requests";
import { markExpected } from "@/lib/store/alerting/feedback";
import { readIncident } from "@/lib/store/alerting/incidents";

export const POST = guarded(async ({ request, user, params: { id = "" } }) => {
  const { author, note } = await readBody(request, acknowledgementRequest.omit({ incident: true }));
  const db = await store();
  await checkIncident(db, user, id);
  const incident = await readIncident(db, id);
  if (!incident || incident.ended) throw new Refusal(404, "No such incident is open.");
  const signature = { author: authorOf(user, author), note, at: Date.now() };
  await markExpected(db, incident, signature);
  return { incident: id, ...signature };
}, "responder");
