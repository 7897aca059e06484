import { resolve } from "node:path";
import { type Dialect, Kysely } from "kysely";
import type { Db } from "./db";
import { migrate } from "./schema/migrate";
import { describeAddress } from "./postgres/address";
import { sqliteDialect } from "./sqlite";

export type { Db };

type Env = Record<string, string | undefined>;

export const storeFile = (env: Env): string => resolve(env.THUMP_DATA_DIR || "data", "thump.db");

/** Null for SQLite. */
export const databaseUrl = (env: Env): string | null => env.DATABASE_URL?.trim() || null;

async function open(dialect: Dialect, place: string, hint: string): Promise<Db> {
  const db: Db = new Kysely({ dialect });
  try {
    await migrate(db);
    return db;
  } catch (error) {
    await db.destroy().catch(() => undefined);
    throw new Error(`Cannot open the store at ${place}: ${(error as Error).message}. ${hint}`.trim(), { cause: error });
  }
}

export function openSqlite(file: string, hint = ""): Promise<Db> {
  return open(sqliteDialect(file), file, hint);
}

async function openPostgres(url: string): Promise<Db> {
  const place = describeAddress(url);
  const { postgresDialect } = await import("./postgres/dialect");
  return open(postgresDialect(url), place, "DATABASE_URL names it.");
}

/** Creates and migrates the store if need be. Its errors are fit to print. Close it with `db.destroy()`. */
export function openStore(env: Env): Promise<Db> {
  const url = databaseUrl(env);
  return url ? openPostgres(url) : openSqlite(storeFile(env), "THUMP_DATA_DIR sets its folder.");
}
