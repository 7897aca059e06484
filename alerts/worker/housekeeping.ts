import { setTimeout as sleep } from "node:timers/promises";
import type { Config } from "@/lib/config/config";
import type { Lease } from "@/lib/store/leases/lease";
import { PATIENT_MS, handleOn } from "@/lib/store/handle";
import { sealHistory } from "@/lib/store/history/seal";
import { applyRetention } from "@/lib/store/maintenance/retention";
import { rollUpSeries, sealSeries } from "@/lib/store/series/seal";
import { createTrustedClock } from "./clock-jumps";
import type { StoreHealth } from "./store-health";

const EVERY_MS = 60_000;
const RETENTION_EVERY_ROUNDS = 30;

/** Compresses and prunes the store, pausing between batches so that no tick or message waits long. */
export function startHousekeeping(lease: Lease, config: () => Config, health: StoreHealth): { stop(): Promise<void> } {
  const job = health.newJob();
  const trustedNow = createTrustedClock();
  const stopping = new AbortController();
  const pause = (ms: number) => sleep(ms, true, { signal: stopping.signal }).catch(() => false);

  async function tidy(round: number): Promise<void> {
    const db = handleOn(lease.db, { patienceMs: PATIENT_MS });
    const isDue = round % RETENTION_EVERY_ROUNDS === 0 || health.failing();
    const now = trustedNow();
    // First, since on a full disk it is what makes room for the rest.
    if (isDue) await applyRetention(db, config().history, now);
    // A commit whose answer was lost is made again, and must find its rows where it left them.
    if (health.failing(job)) return;
    await sealHistory(db);
    if (await pause(100)) await sealSeries(db, Date.now());
    while ((await pause(100)) && (await rollUpSeries(db, Date.now())));
  }

  async function run(): Promise<void> {
    for (let round = 0; await pause(EVERY_MS); round++) await job.attempt("compress and prune history", () => tidy(round));
  }

  const running = run();
  return {
    stop() {
      stopping.abort();
      return running.then(job.end);
    },
  };
}
