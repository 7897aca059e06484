import type { EngineState } from "@/lib/engine/state";
import { upgradeAlertState, upgradeState } from "@/lib/engine/upgrade/upgrade";
import { expand } from "@/lib/store/rows/compression";
import type { Db } from "@/lib/store/database";

export interface SavedState {
  /** As of the last tick. */
  ledger: EngineState["alertState"];
  /** The whole state after the tick at `checkpointAt`; history holds what has happened since. */
  checkpoint: EngineState;
  checkpointAt: number;
}

export async function readSavedState(db: Db, cluster: string): Promise<SavedState | null> {
  const row = await db
    .selectFrom("engine_ledgers")
    .innerJoin("engine_checkpoints", "engine_checkpoints.cluster", "engine_ledgers.cluster")
    .select(["ledger", "state", "at"])
    .where("engine_ledgers.cluster", "=", cluster)
    .executeTakeFirst();
  if (!row) return null;
  const checkpoint = upgradeState(JSON.parse(expand(row.state)));
  return { ledger: upgradeAlertState(JSON.parse(row.ledger)), checkpoint, checkpointAt: row.at };
}
