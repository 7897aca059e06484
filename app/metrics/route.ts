import { guarded } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { readStatus } from "@/app/api/v1/status/status";
import { readExposition } from "./exposition";
import { CONTENT_TYPE } from "./family";

export const GET = guarded(async ({ user }) => {
  const db = await store();
  return new Response(await readExposition(db, await readStatus(db, user)), { headers: { "Content-Type": CONTENT_TYPE } });
});
