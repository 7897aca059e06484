import type { Db } from "@/lib/store/db";

/** The lease on what only one worker does for the whole store. It has the name that notices give as their cluster. */
export const MAINTENANCE = "";

/** One worker's right to watch a cluster and send its messages. One that has been lost and won again is a new object. */
export interface Lease {
  name: string;
  /** Once the lease is lost, its transactions fail with `LeaseLost`. */
  readonly db: Db;
  /** Ask just before each message. */
  allowsSending(): boolean;
}

export class LeaseLost extends Error {
  constructor() {
    super("another worker has taken over");
  }
}

export interface Share {
  held: Lease[];
  /** Those of them that another worker should have, or that nobody needs. */
  surplus: Lease[];
  /** The clusters in any worker's config. */
  configured: string[];
  /** On PostgreSQL, a handle that can write with no lease. */
  db?: Db;
}

export interface Leases {
  /** How long to wait between renewals. */
  readonly pauseMs: number;
  /** Gives up `finished`, keeps the rest and takes what is due to a worker with these clusters. If it throws, carry on as before. */
  renew(clusters: string[], finished: Lease[]): Promise<Share>;
  /** Call it with any error from the store, which the next renewal may be able to mend. */
  noteError?(error: unknown): void;
  /** Gives everything up at once, and closes the store. */
  leave(): Promise<void>;
}

/** Clusters with saved state or unsent messages. One that has left the config needs a worker until it has neither. */
export async function unfinishedClusters(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("alert_states").select("cluster").union(db.selectFrom("outbox").select("cluster")).execute();
  return rows.map(({ cluster }) => cluster);
}
