import { type ClusterMemory, newClusterMemory } from "./observe/cluster/observe";
import { type AlertState, newAlertState } from "./incidents/alert-state";
import { type QueueStates, newQueueStates } from "./observe/queue/state";

/** All that the engine knows of one cluster. Plain JSON, which stores hold: a field that is added must be able to be missing. */
export interface EngineState {
  cluster: string;
  /** Windows and baselines. It is large, and follows from history, so it need only be saved now and then. */
  memory: { startedAt: number | null; steppedAt: number | null; cluster: ClusterMemory; queueStates: QueueStates };
  alertState: AlertState;
}

export const newState = (cluster: string): EngineState => ({
  cluster,
  memory: { startedAt: null, steppedAt: null, cluster: newClusterMemory(), queueStates: newQueueStates() },
  alertState: newAlertState(),
});
