import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { alertMatch } from "@/lib/config/delivery";
import { previewSilence } from "@/lib/engine/notify/preview";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { queuePlaces } from "@/lib/store/alerting/silences";

export const GET = guarded(async ({ request }) => {
  const match = readQuery(request, alertMatch);
  const db = await store();
  return previewSilence(match, (await listIncidents(db, { status: "open" })).items, await queuePlaces(db));
});
