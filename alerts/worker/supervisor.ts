import { setTimeout as sleep } from "node:timers/promises";
import { Delivery } from "@/alerts/delivery/delivery";
import type { Environment } from "@/lib/config/variables";
import { type Lease, MAINTENANCE, type Share } from "@/lib/store/leases/lease";
import { isFromNewerThump, isSignInRefused, leasesFor } from "@/lib/store/leases/open-leases";
import { list } from "@/lib/text/quantities";
import { ClusterWatch } from "./cluster-watch";
import { overlap } from "./identity";
import type { Job, WorkerContext } from "./job";
import { type MaintenanceOptions, startMaintenance } from "./maintenance";
import { every, repeat } from "./schedule";
import { StoreHealth } from "./store-health";

interface SupervisorOptions extends Pick<WorkerContext, "log" | "config" | "pollerFor">, Omit<MaintenanceOptions, "startedAt"> {
  env: Environment;
}

export interface Supervisor {
  configChanged(): void;
  stop(): Promise<void>;
}

/** A store that is down fails sooner than this. One that is still migrating by then is done without for the time being. */
const STORE_WAIT_MS = 15_000;

/**
 * Runs a job for each lease that this worker holds, and follows the leases as they come and go. While the store cannot say who holds
 * them, it also watches each cluster that no worker is known to have. Rejects for a store that no waiting will mend.
 */
export async function startSupervisor({ env, log, version, pollerFor, config, problem }: SupervisorOptions): Promise<Supervisor> {
  const startedAt = Date.now();
  const jobs = new Map<string, Job>();
  const handingOver = new Map<Job, Promise<void>>();
  const finished = new Set<Lease>();
  const leases = leasesFor(env, (replacement) => storeHealth.noteReplaced(replacement));
  const watches = () => [...jobs].filter((entry): entry is [string, ClusterWatch] => entry[1] instanceof ClusterWatch);
  const clusterNames = () => config().clusters.map(({ name }) => name);
  const polling = () => {
    const live = watches().filter(([, { phase }]) => phase !== "ended");
    return live.length > 0 && live.every(([, { working }]) => working);
  };
  const delivery = new Delivery({ config, log, polling });
  const storeHealth: StoreHealth = new StoreHealth(log, delivery, leases);
  const renewals = storeHealth.newJob();
  let configured: string[] | null = null;
  let logged = "";

  const context: WorkerContext = {
    log,
    config,
    pollerFor,
    delivery,
    storeHealth,
    isConfigured: (cluster) => !renewals.failing() && (configured?.includes(cluster) ?? false),
    isWatchedUnderOldName: (addresses) =>
      watches().some(
        ([name, watch]) => watch.phase === "watching" && !clusterNames().includes(name) && overlap(watch.addresses, addresses),
      ),
  };

  function begin(name: string, lease: Lease | null): void {
    const job =
      lease && name === MAINTENANCE
        ? startMaintenance(lease, context, { version, startedAt, problem })
        : new ClusterWatch(name, lease, { ...context, log: log.child({ cluster: name }) });
    jobs.set(name, job);
    job.tick();
  }

  function follow(share: Share): void {
    ({ configured } = share);
    for (const [name, job] of jobs) {
      job.lease ??= share.held.find((lease) => lease.name === name) ?? null;
      if (job.lease && share.held.includes(job.lease)) continue;
      jobs.delete(name);
      if (job.lease) finished.delete(job.lease);
      if (handingOver.delete(job)) continue;
      if (name !== MAINTENANCE) log.warn({ cluster: name }, "Another worker has taken over, since this one could not renew its lease.");
      void job.close(true, share.db);
    }
    for (const lease of share.held) if (!jobs.has(lease.name)) begin(lease.name, lease);
    // What could not be saved would be lost with the lease.
    if (storeHealth.failing()) return;
    for (const lease of share.surplus) {
      const job = jobs.get(lease.name);
      if (job && !handingOver.has(job))
        handingOver.set(
          job,
          job.close(false).then(() => void finished.add(lease)),
        );
    }
  }

  function watchWithoutStore(): void {
    for (const name of clusterNames()) if (!jobs.has(name) && !configured?.includes(name)) begin(name, null);
  }

  function logWatches(): void {
    const names = watches().flatMap(([name]) => (clusterNames().includes(name) ? name : []));
    const line =
      names.length > 0
        ? `Watching ${list(names.sort())} every ${config().pollIntervalSeconds} s.`
        : "Standing by: another worker is active on this store.";
    if (line !== logged) log.info((logged = line));
  }

  async function renew(ask = () => leases.renew(clusterNames(), [...finished])): Promise<number> {
    let share: Share | undefined;
    await renewals.attempt(configured ? "renew its leases" : "reach its store", async () => void (share = await ask()));
    if (share) follow(share);
    else watchWithoutStore();
    logWatches();
    return share ? leases.pauseMs : 1000;
  }

  function tick(): void {
    for (const job of jobs.values()) if (!handingOver.has(job)) job.tick();
  }

  const first = leases.renew(clusterNames(), []);
  const refusal = first.then(
    () => true,
    (error: unknown) => (isFromNewerThump(error) || isSignInRefused(error) ? Promise.reject(error) : true),
  );
  if (!(await Promise.race([refusal, sleep(STORE_WAIT_MS, false, { ref: false })]))) {
    watchWithoutStore();
    logWatches();
  }
  if (config().receivers.length === 0)
    log.warn("No receiver is set, so alerts show only here and on the dashboard. SLACK_WEBHOOK_URL adds one.");
  let asked = false;
  const renewing = repeat(() => (asked ? renew() : ((asked = true), renew(() => first))));
  let ticking = every(config().pollIntervalSeconds, tick);

  return {
    configChanged() {
      delivery.configChanged();
      ticking.stop();
      ticking = every(config().pollIntervalSeconds, tick);
      renewing.hurry();
      tick();
    },
    async stop() {
      ticking.stop();
      await renewing.stop();
      const running = [...jobs.values()].filter((job) => !handingOver.has(job));
      await Promise.all([...running.map((job) => job.pause()), ...handingOver.values()]);
      // With the store failing, what is not sent now is lost.
      await delivery.stop(storeHealth.failing());
      await Promise.all(running.map((job) => job.close(false)));
      await leases.leave();
    },
  };
}
