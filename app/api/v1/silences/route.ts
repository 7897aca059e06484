import { guarded, readBody } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { permittedMatch } from "@/lib/access/permissions";
import { silenceRequest } from "@/lib/engine/notify/requests";
import { createSilence, currentSilences, endedSilences } from "@/lib/store/alerting/silences";
import { authorOf } from "./author";
import type { SilenceList } from "./types";

export const GET = guarded(async (): Promise<SilenceList> => {
  const [db, now] = [await store(), Date.now()];
  return { current: await currentSilences(db, now), ended: await endedSilences(db, now) };
});

export const POST = guarded(async ({ request, user }) => {
  const wanted = await readBody(request, silenceRequest(Date.now()));
  wanted.match = await permittedMatch(await store(), user, wanted.match);
  return Response.json(await createSilence(await store(), { ...wanted, author: authorOf(user, wanted.author) }), { status: 201 });
}, "responder");
