import { setImmediate as letOthersRun } from "node:timers/promises";
import type { Policy } from "@/lib/config/policy";
import { renameCluster } from "@/lib/engine/rename-cluster";
import { type EngineState, newState } from "@/lib/engine/state";
import { stepUnder } from "@/lib/replay/stepping";
import type { Db } from "@/lib/store/database";
import { readStretches } from "@/lib/store/history/read";
import { isDamage } from "@/lib/store/sqlite-file";
import { readAlertState, readLatestCheckpoint } from "@/lib/store/worker/engine-state";

/** With many queues this takes seconds, in which the leases must still be renewed. */
async function catchUp(db: Db, state: EngineState, from: number, policy: Policy): Promise<void> {
  for await (const stretch of readStretches(db, state.cluster, from, Infinity)) {
    await letOthersRun();
    for (const recorded of stretch) {
      stepUnder(policy, state, recorded);
      await letOthersRun();
    }
  }
}

/**
 * The engine's state as of the last tick that was committed. Its memory is saved only now and then, and is brought up to date
 * from history. The alert state is saved at every tick, and replaces the one that this yields.
 * A part that is damaged is reported to `onDamage` and done without.
 */
export async function restoreState(db: Db, cluster: string, policy: Policy, onDamage?: (error: unknown) => void): Promise<EngineState> {
  const skipDamaged = (error: unknown): null => {
    if (!onDamage || !isDamage(error)) throw error;
    onDamage(error);
    return null;
  };
  const checkpoint = await readLatestCheckpoint(db, cluster).catch(skipDamaged);
  const state = checkpoint?.state ?? newState(cluster);
  if (checkpoint) await catchUp(db, state, checkpoint.at + 1, policy).catch(skipDamaged);
  const alertState = (await readAlertState(db, cluster).catch(skipDamaged)) ?? state.alertState;
  return renameCluster({ ...state, alertState }, cluster);
}
