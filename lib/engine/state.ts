import { type Baselines, newBaselines } from "./baselines/state";
import type { AlertState } from "./incidents/alert-state";
import { type NotificationLog, newNotificationLog } from "./notify/log";
import type { Change } from "./observe/changes/change";
import { type ClusterState, newClusterState } from "./observe/cluster/observe";
import { type QueueStates, newQueueStates } from "./observe/queue/state";
import { type Services, newServices } from "./observe/services/state";

/** All that the engine knows of one cluster. It is plain JSON, which stores hold: a change to its shape needs a step in `upgrade/`. */
export interface EngineState {
  cluster: string;
  /** It is large, and follows from history, so it need only be saved now and then. */
  memory: {
    startedAt: number | null;
    steppedAt: number | null;
    cluster: ClusterState;
    queueStates: QueueStates;
    baselines: Baselines;
    services: Services;
    recentChanges: Change[];
    /** The position of the last `Feedback` that it took in. */
    feedbackTaken: number;
  };
  /** It must survive a crash to the tick. */
  alertState: AlertState & { notificationLog: NotificationLog };
}

export const newState = (cluster: string): EngineState => ({
  cluster,
  memory: {
    startedAt: null,
    steppedAt: null,
    cluster: newClusterState(),
    queueStates: newQueueStates(),
    baselines: newBaselines(),
    services: newServices(),
    recentChanges: [],
    feedbackTaken: 0,
  },
  alertState: { active: {}, incidents: [], notificationLog: newNotificationLog() },
});
