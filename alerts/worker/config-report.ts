import type { Delivery } from "@/alerts/delivery/loop";
import type { Config } from "@/lib/config/config";
import type { Lease } from "@/lib/store/leases/lease";
import { readLoadedConfig, saveLoadedConfig } from "@/lib/store/worker/loaded-config";

const NOTICE = {
  id: "config-refused",
  title: "Thump refused its new config",
  nextStep: "Mend the file; `thump check` lists every error. Until then the last good config runs, and a restart would fail.",
};

/** Keeps the dashboard and the receivers abreast of the running config, and of why a newer one was refused. It acts only on news. */
export function createConfigReport(lease: Lease, delivery: Delivery): (config: Config, error: string | null) => Promise<void> {
  let told: string | null | undefined;
  let running: Config | undefined;
  let loadedAt = 0;
  let saved = false;

  return async (config, error) => {
    if (told === undefined) told = (await readLoadedConfig(lease.db))?.error ?? null;
    if (config !== running) [running, loadedAt, saved] = [config, Date.now(), false];
    if (error !== told && (await lease.allowsSending())) {
      [told, saved] = [error, false];
      void delivery.notice({ ...NOTICE, summary: error ?? `The config is good again (${config.hash}).`, over: error === null });
    }
    const { policy, hash, commit } = config;
    if (!saved) await lease.db.transaction().execute((trx) => saveLoadedConfig(trx, { policy, hash, commit, loadedAt, error }));
    saved = true;
  };
}
