import { type Db, openStore } from "@/lib/store/database";
import { readWorker } from "@/lib/store/worker/status";

/** On `globalThis`, since Next.js may bundle this module more than once. */
const shared = globalThis as { thumpStore?: Promise<Db> };

/** The web process's one handle on the store. If it cannot be opened, the next request tries again. */
export function store(): Promise<Db> {
  return (shared.thumpStore ??= openStore(process.env).catch((error: Error) => {
    shared.thumpStore = undefined;
    throw error;
  }));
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
