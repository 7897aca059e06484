import { randomUUID } from "node:crypto";
import type { Db } from "@/lib/store/db";
import { handleOn } from "@/lib/store/handle";
import { refuseNewerStore } from "@/lib/store/schema/migrate";
import { allot } from "./allot";
import { MAINTENANCE, type Lease, type Leases, type Share, unfinishedClusters } from "./lease";
import * as membership from "./members";

/** How long a silent database is waited for. */
const PATIENCE_MS = 5000;
/** How long a worker that wakes from a pause gives the database to say whether it was replaced. */
const DOUBT_MS = 15_000;

/** On PostgreSQL the workers share the clusters. Each holds its leases for as long as it renews its row in `members`. */
export class SharedLeases implements Leases {
  readonly pauseMs = 1000;
  private opened: { store: Db; db: Db } | null = null;
  private id: string | null = null;
  private readonly held = new Map<string, Lease>();
  // These are by `performance.now()`.
  private renewedAt = -Infinity;
  private steadySince = Infinity;
  private awakeAt = performance.now();
  /** The end of the last pause, until a renewal has shown what happened during it. */
  private wokeAt = -Infinity;
  private readonly pauseCheck = setInterval(() => this.noticePause(), 500).unref();

  constructor(private readonly open: () => Promise<Db>) {}

  private get db(): Db {
    if (!this.opened) throw new Error("the store is not open");
    return this.opened.db;
  }

  async renew(clusters: string[], finished: Lease[]): Promise<Share> {
    const beganAt = performance.now();
    this.opened ??= await this.open().then((store) => ({ store, db: handleOn(store, { patienceMs: PATIENCE_MS }) }));
    await refuseNewerStore(this.db);
    const id = await this.stayMember(clusters);
    for (const lease of finished) await this.release(lease, id);
    // After an outage everyone has expired. The holders, who have unsaved alerts in memory, get a lease's time to come back.
    if (this.renewedAt - this.steadySince >= membership.LEASE_MS) await membership.evictExpired(this.db);
    const share = await this.takeShare(id);
    if (beganAt >= this.wokeAt) this.wokeAt = -Infinity;
    return share;
  }

  async leave(): Promise<void> {
    clearInterval(this.pauseCheck);
    // If the database is down, the leases expire.
    if (this.id) await membership.leave(this.db, this.id).catch(() => undefined);
    await this.opened?.store.destroy();
  }

  /** An evicted worker joins under a new id, so nothing that it began under the old one gets past the fence. */
  private async stayMember(clusters: string[]): Promise<string> {
    if (!this.id || !(await membership.extend(this.db, { id: this.id, clusters }))) {
      this.held.clear();
      this.id = randomUUID();
      await membership.join(this.db, { id: this.id, clusters });
    }
    const now = performance.now();
    if (now - this.renewedAt > membership.LEASE_MS / 2) this.steadySince = now;
    this.renewedAt = now;
    return this.id;
  }

  private async release(lease: Lease, id: string): Promise<void> {
    if (this.held.get(lease.name) === lease) this.held.delete(lease.name);
    if (!this.held.has(lease.name)) await membership.release(this.db, lease.name, id);
  }

  private async takeShare(id: string): Promise<Share> {
    const { db, held } = this;
    const [members, holders] = [await membership.readMembers(db), await membership.readHolders(db)];
    const configured = members.flatMap(({ clusters }) => clusters);
    const allotted = allot([MAINTENANCE, ...configured, ...(await unfinishedClusters(db))], members, holders);
    for (const [name, due] of allotted) {
      if (due === id && !holders.has(name) && (await membership.claim(db, name, id))) holders.set(name, id);
    }
    for (const name of held.keys()) if (holders.get(name) !== id) held.delete(name);
    for (const [name, holder] of holders) if (holder === id && !held.has(name)) held.set(name, this.leaseOn(name, id));
    return { held: [...held.values()], surplus: [...held.values()].filter(({ name }) => allotted.get(name) !== id), configured, db };
  }

  private leaseOn(name: string, id: string): Lease {
    const lease: Lease = {
      name,
      db: handleOn(this.db, { fence: membership.fenceOf(this.db, name, id) }),
      // Without the database nobody can tell whether another worker has taken over, and a repeat is better than silence.
      allowsSending: () => {
        this.noticePause();
        return this.held.get(name) === lease && performance.now() - this.wokeAt > DOUBT_MS;
      },
    };
    return lease;
  }

  /** After a pause of this process another worker may have taken over, which only a renewal can show. */
  private noticePause(): void {
    const now = performance.now();
    if (now - this.awakeAt > membership.LEASE_MS / 2) this.wokeAt = now;
    this.awakeAt = now;
  }
}
