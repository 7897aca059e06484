import type { Db } from "@/lib/store/db";
import { putRows } from "@/lib/store/rows/put-rows";

export interface WorkerStatus {
  version: string;
  startedAt: number;
  tickedAt: number;
  pollIntervalSeconds: number;
}

/** Null until a worker has run on this store. */
export async function readWorker(db: Db): Promise<WorkerStatus | null> {
  const row = await db.selectFrom("worker").selectAll().executeTakeFirst();
  if (!row) return null;
  return { version: row.version, startedAt: row.started_at, tickedAt: row.ticked_at, pollIntervalSeconds: row.poll_interval_seconds };
}

export function saveWorker(db: Db, { version, startedAt, tickedAt, pollIntervalSeconds }: WorkerStatus): Promise<void> {
  const row = { id: 1 as const, version, started_at: startedAt, ticked_at: tickedAt, poll_interval_seconds: pollIntervalSeconds };
  return putRows(db, "worker", [row], ["id"]);
}

/** Whether the worker is alive, whatever the brokers do. A busy machine may cost it a few ticks. */
export function isTicking(worker: Pick<WorkerStatus, "tickedAt" | "pollIntervalSeconds"> | null, now: number): boolean {
  return worker !== null && now - worker.tickedAt <= (3 * worker.pollIntervalSeconds + 15) * 1000;
}
