import { Refusal, guarded } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { checkSilence } from "@/lib/access/permissions";
import { endSilence } from "@/lib/store/alerting/silences";

export const DELETE = guarded(async ({ user, params: { id = "" } }) => {
  await checkSilence(await store(), user, id);
  const silence = await endSilence(await store(), id, Date.now());
  if (!silence) throw new Refusal(404, "There is no such silence.");
  return silence;
}, "responder");
