import type { Logger } from "pino";
import type { Delivery } from "@/alerts/delivery/delivery";
import type { Config } from "@/lib/config/config";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { Poller } from "@/lib/rabbitmq/poller";
import type { Db } from "@/lib/store/database";
import type { Lease } from "@/lib/store/leases/lease";
import type { StoreHealth } from "./store-health";

/** What a worker does under one lease. */
export interface Job {
  /** Null while it runs from memory, because the store has not been reached. */
  lease: Lease | null;
  /** Whether polls are being made and saved, however the broker answers. */
  readonly working: boolean;
  tick(): void;
  /** Ends its polling. Its messages still go out. */
  pause(): Promise<void>;
  /** Saves what it has and lets go. `replaced`: another worker has the lease, and what is unsaved is left for it in `db`. */
  close(replaced: boolean, db?: Db): Promise<void>;
}

export interface WorkerContext {
  log: Logger;
  config(): Config;
  /** Whether any worker has this cluster in its config. */
  isConfigured(cluster: string): boolean;
  /** Whether this worker watches these addresses under a name that has left its config. */
  isWatchedUnderOldName(addresses: string[]): boolean;
  pollerFor(connection: ClusterConnection): Poller;
  delivery: Delivery;
  storeHealth: StoreHealth;
}
