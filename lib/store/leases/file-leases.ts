import { refuseNewerStore } from "@/lib/store/schema/migrate";
import type { SqliteFile } from "@/lib/store/sqlite-file";
import { type Lease, type Leases, MAINTENANCE, type Share, unfinishedClusters } from "./lease";

/** On SQLite, whoever has the lock on the file has every lease. That needs no write, so it holds on a full disk. */
export class FileLeases implements Leases {
  private readonly held = new Map<string, Lease>();

  constructor(private readonly file: SqliteFile) {}

  get pauseMs(): number {
    return this.held.size > 0 ? 1000 : 250;
  }

  async renew(clusters: string[], finished: Lease[]): Promise<Share> {
    const { file } = this;
    if (!file.takeLock()) {
      this.held.clear();
      return { held: [], surplus: [], configured: clusters };
    }
    await file.ensureOpen();
    await refuseNewerStore(file.db);
    for (const { name } of finished) this.held.delete(name);
    const needed = new Set([MAINTENANCE, ...clusters, ...(await unfinishedClusters(file.db))]);
    for (const name of needed) {
      const lease: Lease = {
        name,
        get db() {
          return file.db;
        },
        allowsSending: () => true,
      };
      if (!this.held.has(name)) this.held.set(name, lease);
    }
    const held = [...this.held.values()];
    return { held, surplus: held.filter(({ name }) => !needed.has(name)), configured: clusters };
  }

  noteError(error: unknown): void {
    this.file.noteError(error);
  }

  leave(): Promise<void> {
    return this.file.close();
  }
}
