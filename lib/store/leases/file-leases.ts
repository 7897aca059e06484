import type { Db } from "@/lib/store/database";
import { refuseNewerStore } from "@/lib/store/schema/migrate";
import { lockWorker } from "@/lib/store/sqlite";
import { MAINTENANCE, type Lease, type Leases, type Share, lastingLease, unfinishedClusters } from "./lease";

/** On SQLite, whoever has the lock on the file has every lease. That needs no write, so it holds on a full disk. */
export class FileLeases implements Leases {
  private unlock: (() => void) | null = null;
  private readonly held = new Map<string, Lease>();

  constructor(
    private readonly db: Db,
    private readonly file: string,
  ) {}

  get pauseMs(): number {
    return this.unlock ? 5000 : 250;
  }

  async renew(clusters: string[], finished: Lease[]): Promise<Share> {
    await refuseNewerStore(this.db);
    this.unlock ??= lockWorker(this.file);
    for (const { name } of finished) this.held.delete(name);
    const needed = new Set(this.unlock ? [MAINTENANCE, ...clusters, ...(await unfinishedClusters(this.db))] : []);
    for (const name of needed) if (!this.held.has(name)) this.held.set(name, lastingLease(name, this.db));
    const held = [...this.held.values()];
    return { held, surplus: held.filter(({ name }) => !needed.has(name)), configured: clusters };
  }

  async leave(): Promise<void> {
    this.unlock?.();
  }
}
