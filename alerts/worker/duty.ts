import { startDelivery } from "@/alerts/delivery/loop";
import type { Db } from "@/lib/store/database";
import { MAINTENANCE, type Lease, type Leases, type Share } from "@/lib/store/leases/lease";
import { list } from "@/lib/text/quantities";
import { type ChoresOptions, startChores } from "./chores";
import { ClusterWatch } from "./cluster-watch";
import { every, repeat } from "./schedule";
import type { Shift, Surroundings } from "./shift";
import { StoreHealth } from "./store-health";

interface DutyOptions extends Pick<Surroundings, "log" | "config" | "pollerFor">, Pick<ChoresOptions, "version" | "problem"> {
  db: Db;
  leases: Leases;
}

export interface Duty {
  configChanged(): void;
  stop(): Promise<void>;
}

interface Post {
  shift: Shift;
  around: Surroundings;
  /** Set once it is being handed over. */
  ending?: Promise<void>;
}

/** Runs a shift for each lease that this worker holds, and follows the leases as they come and go. */
export function takeDuty({ db, leases, log, version, pollerFor, config, problem }: DutyOptions): Duty {
  const startedAt = Date.now();
  const posts = new Map<Lease, Post>();
  const finished = new Set<Lease>();
  const watched = () => [...posts.keys()].map(({ name }) => name).filter((name) => name !== MAINTENANCE);
  const polling = () => watched().length > 0 && [...posts.values()].every(({ shift }) => shift.working);
  const delivery = startDelivery({ db, config, log, polling });
  const storeHealth = new StoreHealth(log, delivery);
  const renewals = storeHealth.newJob();
  let configured: string[] = [];
  let announced = "";

  function begin(lease: Lease): void {
    const { name } = lease;
    const around: Surroundings = {
      db: lease.db,
      log: log.child({ cluster: name }),
      config,
      isConfigured: (cluster) => configured.includes(cluster),
      pollerFor,
      dispatch: delivery.carry(lease),
      health: storeHealth.newJob(),
    };
    const shift =
      name === MAINTENANCE
        ? startChores(lease, around, { version, startedAt, problem, delivery, storeHealth })
        : new ClusterWatch(name, around);
    posts.set(lease, { shift, around });
    shift.tick();
  }

  async function handOver(lease: Lease, { shift, around }: Post): Promise<void> {
    await shift.stop();
    await around.dispatch.close();
    around.health.end();
    if (posts.has(lease)) finished.add(lease);
  }

  /** Its successor has gone on from what was last saved, so what is in memory no longer counts. */
  function abandon(lease: Lease, post: Post): void {
    posts.delete(lease);
    if (finished.delete(lease)) return;
    if (lease.name !== MAINTENANCE) post.around.log.warn("Another worker has taken over, since this one did not renew its lease in time.");
    post.around.health.end();
    void post.around.dispatch.close();
    post.ending ??= post.shift.stop();
  }

  function follow(share: Share): void {
    ({ configured } = share);
    for (const [lease, post] of posts) if (!share.held.includes(lease)) abandon(lease, post);
    for (const lease of share.held) if (!posts.has(lease)) begin(lease);
    // What could not be saved would be lost with the lease.
    if (storeHealth.failing()) return;
    for (const [lease, post] of posts) if (share.surplus.includes(lease)) post.ending ??= handOver(lease, post);
  }

  function announce(): void {
    const names = watched().filter((name) => configured.includes(name));
    const line =
      names.length > 0
        ? `Watching ${list(names.sort())} every ${config().pollIntervalSeconds} s.`
        : "Standing by: another worker is active on this store.";
    if (line !== announced) log.info((announced = line));
  }

  async function renew(): Promise<number> {
    let share: Share | undefined;
    const clusters = config().clusters.map(({ name }) => name);
    await renewals.attempt("renew its leases", async () => void (share = await leases.renew(clusters, [...finished])));
    if (share) {
      follow(share);
      announce();
    }
    return leases.pauseMs;
  }

  function tick(): void {
    for (const { shift, ending } of posts.values()) if (!ending) shift.tick();
  }

  if (config().receivers.length === 0)
    log.warn("No receiver is set, so alerts show only here and on the dashboard. SLACK_WEBHOOK_URL adds one.");
  const renewing = repeat(renew);
  let ticking = every(config().pollIntervalSeconds, tick);

  return {
    configChanged() {
      ticking.stop();
      ticking = every(config().pollIntervalSeconds, tick);
      renewing.hurry();
      tick();
      delivery.wake();
    },
    async stop() {
      ticking.stop();
      await renewing.stop();
      await Promise.all([...posts.values()].map(({ shift, ending }) => ending ?? shift.stop()));
      await delivery.stop();
      await leases.leave();
    },
  };
}
