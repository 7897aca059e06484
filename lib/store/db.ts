import type { Kysely } from "kysely";
import type { DeliveryTables } from "./schema/delivery-tables";
import type { Tables } from "./schema/tables";

/** A transaction is one too. */
export type Db = Kysely<Tables & DeliveryTables>;

/** Runs several queries against one moment of the store, without holding up the worker. */
export const readTogether = <Result>(db: Db, read: (db: Db) => Promise<Result>): Promise<Result> =>
  db.isTransaction ? read(db) : db.transaction().setAccessMode("read only").execute(read);
