import * as z from "zod";
import { Refusal, guarded, readBody, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { authorOf } from "@/app/api/v1/silences/author";
import { checkIncident } from "@/lib/access/permissions";
import { acknowledgementRequest } from "@/lib/engine/notify/requests";
import { acknowledge, openAcknowledgements, readAcknowledgements } from "@/lib/store/alerting/acknowledgements";

export const GET = guarded(async ({ request }) => {
  const { incident } = readQuery(request, z.object({ incident: z.string().optional() }));
  const db = await store();
  return { items: await (incident ? readAcknowledgements(db, incident) : openAcknowledgements(db)) };
});

export const POST = guarded(async ({ request, user }) => {
  const asked = await readBody(request, acknowledgementRequest);
  await checkIncident(await store(), user, asked.incident);
  const standing = await acknowledge(await store(), { ...asked, author: authorOf(user, asked.author), at: Date.now() });
  if (!standing) throw new Refusal(404, "No such incident is open.");
  return standing;
}, "responder");
