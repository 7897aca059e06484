import { setImmediate as letOthersRun } from "node:timers/promises";
import type { Policy } from "@/lib/config/policy";
import { type EngineState, newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { Db } from "@/lib/store/database";
import { readSavedState } from "@/lib/store/worker/engine-state";
import { readStretches } from "@/lib/store/history/read";

/**
 * The engine's state as of the last tick that was committed. Its memory is saved only now and then, and is brought up to date
 * from history. What that yields has been said already, so the saved ledger has the last word.
 */
export async function restoreState(db: Db, cluster: string, policy: Policy): Promise<EngineState> {
  const saved = await readSavedState(db, cluster);
  if (!saved) return newState(cluster);
  const state = saved.checkpoint;
  // With many queues this takes seconds, in which the leases must still be renewed.
  for await (const stretch of readStretches(db, cluster, saved.checkpointAt + 1, Infinity)) {
    await letOthersRun();
    for (const { now, snapshot } of stretch) {
      step(state, snapshot, { policy, silences: [], acknowledgements: [] }, now);
      await letOthersRun();
    }
  }
  return { ...state, alertState: saved.ledger };
}
