import { type Db, databaseUrl, openStore, storeFile } from "@/lib/store/database";
import { fileIdentity } from "@/lib/store/sqlite-file";
import { readWorker } from "@/lib/store/worker/status";

/** On `globalThis`, since Next.js may bundle this module more than once. */
const shared = globalThis as { thumpStore?: { db: Promise<Db>; file: string | null } };

/** Time for the requests under way to finish with a file that has been replaced. */
const CLOSE_AFTER_MS = 60_000;

const presentFile = (): string | null => (databaseUrl(process.env) ? null : fileIdentity(storeFile(process.env)));

/** The web process's one handle on the store. If it cannot be opened, or the worker replaces its file, the next request opens it anew. */
export function store(): Promise<Db> {
  const [known, file] = [shared.thumpStore, presentFile()];
  if (known && (file === null || file === known.file)) return known.db;
  if (known) setTimeout(() => known.db.then((db) => db.destroy()).catch(() => undefined), CLOSE_AFTER_MS).unref();
  const db = openStore(process.env).catch((error: Error) => {
    shared.thumpStore = undefined;
    throw error;
  });
  shared.thumpStore = { db, file };
  return db;
}

/** Why the store cannot be read just now, fit to show; null if it can. */
export function storeTrouble(): Promise<string | null> {
  const read = (db: Db) =>
    readWorker(db).then(
      () => null,
      (error: Error) => `Thump cannot read its store: ${error.message}.`,
    );
  return store().then(read, (error: Error) => error.message);
}
