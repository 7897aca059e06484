import { readHealth } from "@/lib/store/alerting/deliveries";
import { outboxWriter, readOutbox } from "@/lib/store/alerting/outbox";
import { type Lease, MAINTENANCE } from "@/lib/store/leases/lease";
import { saveWorker } from "@/lib/store/worker/status";
import { endSilencesOfEndedIncidents } from "@/lib/store/alerting/silences";
import { BackgroundTask } from "./background";
import { createConfigReport } from "./config-report";
import { startHousekeeping } from "./housekeeping";
import { startInbound } from "./inbound";
import type { Job, WorkerContext } from "./job";
import { weeklyReports } from "./weekly-reports";

export interface MaintenanceOptions {
  version: string;
  startedAt: number;
  /** Why the config's files are being refused, if they are. */
  problem(): string | null;
}

/** What one worker does for the whole store: it shows that Thump is alive, reports on the config, saves notices, listens to receivers and prunes. */
export function startMaintenance(lease: Lease, context: WorkerContext, { version, startedAt, problem }: MaintenanceOptions): Job {
  const { config, delivery, storeHealth } = context;
  const { notices } = delivery;
  const storeUse = storeHealth.newJob();
  const configReport = createConfigReport(lease, delivery);
  const housekeeping = startHousekeeping(lease, config, storeHealth);
  const inbound = startInbound(lease, context);
  const sendReports = weeklyReports(lease, context);
  let restored = false;

  async function save(): Promise<void> {
    const { db } = lease;
    if (!restored) {
      notices.outbox.adopt(await readOutbox(db, MAINTENANCE), true);
      delivery.restored(notices.outbox, await readHealth(db));
      await configReport.restore();
      restored = true;
    }
    configReport.notify(config(), problem());
    const status = { version, startedAt, tickedAt: Date.now(), pollIntervalSeconds: config().pollIntervalSeconds };
    await notices.outbox.save((changes) => {
      const writeOutbox = outboxWriter(MAINTENANCE, changes);
      return db.transaction().execute((trx) => writeOutbox(trx).then(() => saveWorker(trx, status)));
    });
    await configReport.save(config(), problem());
    await endSilencesOfEndedIncidents(db, Date.now());
  }

  const saving = new BackgroundTask(() => storeUse.attempt("save the worker's status", save));
  notices.save = () => saving.requestBriefly();

  return {
    lease,
    working: true,
    tick() {
      inbound.followConfig();
      if (saving.failing) configReport.notify(config(), problem());
      void saving.request();
      if (restored) sendReports();
    },
    pause: housekeeping.stop,
    async close(replaced) {
      notices.save = async () => {};
      inbound.stop();
      await housekeeping.stop();
      if (!replaced) await saving.request();
      storeUse.end();
    },
  };
}
