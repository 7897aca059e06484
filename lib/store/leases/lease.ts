import type { Db } from "@/lib/store/database";

/** The lease on what only one worker does for the whole store. It has the name that notices give as their cluster. */
export const MAINTENANCE = "";

/** One worker's right to watch a cluster and send its messages. One that has been lost and won again is a new object. */
export interface Lease {
  name: string;
  /** Once the lease is lost, its transactions fail with `LeaseLost`. */
  db: Db;
  /** Ask just before each message. Never rejects. */
  allowsSending(): Promise<boolean>;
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
}

export interface Leases {
  /** How long to wait between renewals. */
  readonly pauseMs: number;
  /** Gives up `finished`, keeps the rest and takes what is due to a worker with these clusters. If it throws, carry on as before. */
  renew(clusters: string[], finished: Lease[]): Promise<Share>;
  /** Gives everything up at once. */
  leave(): Promise<void>;
}

/** For a holder that cannot be replaced while its process lives. */
export const lastingLease = (name: string, db: Db): Lease => ({ name, db, allowsSending: async () => true });

/** Clusters with saved state or unsent messages. One that has left the config needs a worker until it has neither. */
export async function unfinishedClusters(db: Db): Promise<string[]> {
  const rows = await db.selectFrom("engine_ledgers").select("cluster").union(db.selectFrom("outbox").select("cluster")).execute();
  return rows.map(({ cluster }) => cluster);
}
