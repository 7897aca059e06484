import type { Db } from "@/lib/store/db";
import { putRows } from "@/lib/store/rows/put-rows";

/** When the last weekly report that was sent under this id had been due; 0 if none was. */
export const lastReportAt = async (db: Db, id: string): Promise<number> =>
  (await db.selectFrom("sent_reports").select("due_at").where("id", "=", id).executeTakeFirst())?.due_at ?? 0;

export const saveReportAt = (db: Db, id: string, dueAt: number): Promise<void> =>
  db.transaction().execute((trx) => putRows(trx, "sent_reports", [{ id, due_at: dueAt }], ["id"]));
