import { shiftTimes } from "@/lib/signals/timing";
import { shiftBaselines } from "./baselines/state";
import { shiftAlertState } from "./incidents/alert-state";
import { shiftNotificationLog } from "./notify/shift-times";
import { shiftClusterState, shiftQueueStates, shiftServices } from "./observe/shift-times";
import type { EngineState } from "./state";

/**
 * Moves all that the engine remembers along with the clock, so that no timer, age or reminder gains or loses the time that was skipped.
 * A clock that has gone back shows by itself. One that has gone forward looks like a long wait, so the worker has to report it.
 */
export function followClock({ memory, alertState }: EngineState, reportedJumpMs: number, now: number): void {
  const jumpMs = reportedJumpMs + Math.min(0, now - ((memory.steppedAt ?? -Infinity) + reportedJumpMs));
  if (jumpMs !== 0) {
    shiftTimes(memory, jumpMs, "startedAt", "steppedAt");
    shiftClusterState(memory.cluster, jumpMs);
    shiftQueueStates(memory.queueStates, jumpMs);
    shiftServices(memory.services, jumpMs);
    for (const change of memory.recentChanges) change.at += jumpMs;
    shiftBaselines(memory.baselines, jumpMs);
    shiftAlertState(alertState, jumpMs);
    shiftNotificationLog(alertState.notificationLog, jumpMs);
    // A machine that was suspended has missed real traffic.
    memory.queueStates.brokenAt = memory.steppedAt ?? 0;
  }
  memory.steppedAt = now;
}
