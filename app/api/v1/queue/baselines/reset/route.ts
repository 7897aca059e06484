import { guarded, readBody } from "@/app/api/guard";
import { queueRef } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { findQueue } from "@/app/api/v1/queue/find";
import { authorOf } from "@/app/api/v1/silences/author";
import { checkActsFor } from "@/lib/access/permissions";
import { acknowledgementRequest } from "@/lib/engine/notify/requests";
import { addFeedback } from "@/lib/store/alerting/feedback";

/** The worker forgets them at its next poll. */
export const POST = guarded(async ({ request, user }) => {
  const { author, note, ...queue } = await readBody(request, acknowledgementRequest.omit({ incident: true }).extend(queueRef.shape));
  const db = await store();
  const { cluster, vhost, name, team } = await findQueue(db, queue);
  checkActsFor(user, team, "This queue");
  const signature = { author: authorOf(user, author), note, at: Date.now() };
  await addFeedback(db, { kind: "reset", cluster, incident: null, subject: { kind: "queue", vhost, name }, ...signature });
  return { cluster, vhost, name, ...signature };
}, "responder");
