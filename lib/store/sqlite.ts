import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import Database from "better-sqlite3";
import { CompiledQuery, type DatabaseConnection, type Dialect, SqliteDialect, SqliteDriver, type TransactionSettings } from "kysely";

/** How long to wait for another process's write. */
const BUSY_MS = 5000;

class Driver extends SqliteDriver {
  /** A plain `begin` that reads and then writes fails at once if another process wrote in between; this one waits its turn. */
  override async beginTransaction(connection: DatabaseConnection, settings?: TransactionSettings): Promise<void> {
    const run = (text: string) => connection.executeQuery(CompiledQuery.raw(text));
    if (settings?.accessMode === "read only") return void (await run("begin"));
    // SQLite's own wait would block the thread, and with it every poll and message.
    const [{ timeout }] = (await run("pragma busy_timeout")).rows as [{ timeout: number }];
    await run("pragma busy_timeout = 0");
    await retryWhileBusy(() => run("begin immediate"), timeout).finally(() => run(`pragma busy_timeout = ${timeout}`));
  }
}

const isBusy = (error: unknown): boolean => error instanceof Database.SqliteError && error.code.startsWith("SQLITE_BUSY");

async function retryWhileBusy(attempt: () => unknown, waitMs = BUSY_MS): Promise<void> {
  for (const giveUpAt = performance.now() + waitMs; ; await sleep(10)) {
    try {
      return void (await attempt());
    } catch (error) {
      if (!isBusy(error) || performance.now() > giveUpAt) throw error;
    }
  }
}

async function connect(file: string): Promise<Database.Database> {
  mkdirSync(dirname(file), { recursive: true });
  const database = new Database(file, { timeout: BUSY_MS });
  // A queue's view is over 2 kB, so the usual 4 kB page would hold only one. It counts only for a new file.
  database.pragma("page_size = 16384");
  // Two processes that switch a new file to WAL together get SQLITE_BUSY without the usual wait.
  await retryWhileBusy(() => database.pragma("journal_mode = wal"));
  database.pragma("synchronous = full");
  database.pragma("wal_autocheckpoint = 500");
  database.pragma("cache_size = -4000");
  database.pragma("journal_size_limit = 16000000");
  return reusingStatements(database);
}

const MOST_STATEMENTS = 64;

/** Kysely prepares every query anew, and a tick's few, with a row of marks for each queue, are long. */
function reusingStatements(database: Database.Database): Database.Database {
  const prepare = database.prepare.bind(database);
  const statements = new Map<string, Database.Statement>();
  return Object.assign(database, {
    prepare(text: string) {
      // Some pragmas act when they are prepared.
      if (text.startsWith("pragma")) return prepare(text);
      const statement = statements.get(text) ?? prepare(text);
      statements.delete(text);
      statements.set(text, statement);
      for (const unused of statements.keys()) if (statements.size > MOST_STATEMENTS) statements.delete(unused);
      return statement;
    },
  });
}

export function sqliteDialect(file: string): Dialect {
  const config = { database: () => connect(file) };
  return Object.assign(new SqliteDialect(config), { createDriver: () => new Driver(config) });
}

/** Only looks, where opening would make a store of any database. */
export function holdsStore(file: string): boolean {
  let database: Database.Database | undefined;
  try {
    database = new Database(file, { fileMustExist: true });
    return database.prepare("select 1 from store_version").get() !== undefined;
  } catch {
    return false;
  } finally {
    database?.close();
  }
}

/**
 * Takes the right to be a store's one active worker, giving the way to release it; null if another has it.
 * It is the system's lock on a file, so it goes with its process, however that ends.
 */
export function lockWorker(storeFile: string): (() => void) | null {
  const lock = new Database(`${storeFile}-worker`, { timeout: 0 });
  try {
    lock.exec("pragma journal_mode = memory; begin immediate");
    return () => void lock.close();
  } catch (error) {
    lock.close();
    if (isBusy(error)) return null;
    throw error;
  }
}
