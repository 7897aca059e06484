import type { Db } from "@/lib/store/db";
import { putRows } from "@/lib/store/rows/put-rows";

/** Keeps a session that was signed out until its cookie would have expired anyway. */
export function endSession(db: Db, id: string, expiresAt: number): Promise<void> {
  return db.transaction().execute(async (trx) => {
    await trx.deleteFrom("ended_sessions").where("expires_at", "<", Date.now()).execute();
    await putRows(trx, "ended_sessions", [{ id, expires_at: expiresAt }]);
  });
}

export const hasSessionEnded = async (db: Db, id: string): Promise<boolean> =>
  (await db.selectFrom("ended_sessions").select("id").where("id", "=", id).executeTakeFirst()) !== undefined;
