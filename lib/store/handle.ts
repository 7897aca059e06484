import type { DatabaseConnection } from "kysely";
import type { Db } from "./db";

export interface HandleOptions {
  /** How long the server may stay silent before a query fails. */
  patienceMs?: number;
  /** Runs first in every transaction that may write, and throws to forbid it. */
  fence?: (connection: DatabaseConnection) => Promise<void>;
}

/** On the adapter, which a transaction shares. `instanceof` would not do: Next.js may bundle a class more than once. */
export interface PostgresMark {
  postgresHandle(options: HandleOptions): Db;
}

/** For work that may keep the server busy for long, such as pruning. */
export const PATIENT_MS = 600_000;

const markOf = (db: Db) => db.getExecutor().adapter as Partial<PostgresMark>;

export const isPostgres = (db: Db): boolean => markOf(db).postgresHandle !== undefined;

/** `db` with some options changed. It uses the same connections, so it needs no closing. On SQLite it is `db` itself. */
export const handleOn = (db: Db, options: HandleOptions): Db => markOf(db).postgresHandle?.(options) ?? db;
