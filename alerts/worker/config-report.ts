import type { Delivery } from "@/alerts/delivery/delivery";
import type { Config } from "@/lib/config/config";
import type { Db } from "@/lib/store/database";
import type { Lease } from "@/lib/store/leases/lease";
import { readLoadedConfig, saveLoadedConfig } from "@/lib/store/worker/loaded-config";

const NOTICE = {
  id: "config-refused",
  title: "Thump refused its new config",
  nextStep: "Mend the file; `thump check` lists every error. Until then the last good config runs, and a restart would fail.",
};

export interface ConfigReport {
  /** Reads what the last worker reported. */
  restore(): Promise<void>;
  /** Notifies the receivers if the config has been refused, or is good again. */
  notify(config: Config, error: string | null): void;
  /** Saves the running config for the dashboard, if it has changed. */
  save(config: Config, error: string | null): Promise<void>;
}

export function createConfigReport(lease: Lease, delivery: Delivery): ConfigReport {
  let notified: string | null = null;
  let saved: { config: Config; error: string | null; db: Db; loadedAt: number } | undefined;

  return {
    async restore() {
      notified ??= (await readLoadedConfig(lease.db))?.error ?? null;
    },
    notify({ hash }, error) {
      if (error === notified || !lease.allowsSending()) return;
      notified = error;
      delivery.notice({ ...NOTICE, summary: error ?? `The config is good again (${hash}).`, over: error === null });
    },
    async save(config, error) {
      const { db } = lease;
      if (saved?.config === config && saved.error === error && saved.db === db) return;
      const { policy, hash, commit } = config;
      const loadedAt = saved?.config === config ? saved.loadedAt : Date.now();
      await db.transaction().execute((trx) => saveLoadedConfig(trx, { policy, hash, commit, loadedAt, error }));
      saved = { config, error, db, loadedAt };
    },
  };
}
