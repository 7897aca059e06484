import type { Delivery } from "@/alerts/delivery/loop";
import type { Lease } from "@/lib/store/leases/lease";
import { saveWorker } from "@/lib/store/worker/status";
import { createConfigReport } from "./config-report";
import { startHousekeeping } from "./housekeeping";
import type { Shift, Surroundings } from "./shift";
import type { StoreHealth } from "./store-health";

export interface ChoresOptions {
  version: string;
  startedAt: number;
  /** Why the config's files are being refused, if they are. */
  problem(): string | null;
  delivery: Delivery;
  storeHealth: StoreHealth;
}

/** What one worker does for the whole store: it shows that Thump is alive, reports on the config, and keeps the store tidy. */
export function startChores(lease: Lease, { db, config, health }: Surroundings, options: ChoresOptions): Shift {
  const { version, startedAt, problem, delivery, storeHealth } = options;
  const reportConfig = createConfigReport(lease, delivery);
  const housekeeping = startHousekeeping(db, config, storeHealth);
  let running: Promise<void> | undefined;

  async function run(): Promise<void> {
    const status = { version, startedAt, tickedAt: Date.now(), pollIntervalSeconds: config().pollIntervalSeconds };
    await health.attempt("save the worker's status", () => db.transaction().execute((trx) => saveWorker(trx, status)));
    await health.attempt("save the config", () => reportConfig(config(), problem()));
  }

  return {
    working: true,
    tick: () => void (running ??= run().finally(() => (running = undefined))),
    stop: async () => void (await Promise.all([running, housekeeping.stop()])),
  };
}
