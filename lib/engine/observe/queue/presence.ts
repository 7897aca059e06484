/** Tracks whether anyone is taking a queue's messages. */
import type { Queue } from "@/lib/rabbitmq/snapshot";
import { type Absence, trackPresence } from "@/lib/signals/consumer-presence";
import { type Flow, recentFlow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG, riseFrom } from "@/lib/signals/growth";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import type { Sample } from "@/lib/signals/window";
import { isOnlyPolled } from "./role";
import type { Activity } from "./state";

/** A wait that began before Thump connected is scaled up by the share of its backlog that Thump did not see arrive. */
function wholeWaitSeconds({ after, waitedSeconds }: Absence, inherited: number, backlog: number): number {
  const scale = after === "unseen" && backlog - inherited >= SMALLEST_BACKLOG ? backlog / (backlog - inherited) : 1;
  return waitedSeconds * scale;
}

/** Gives the absence of consumers that this poll ended. */
export function trackConsumers(queue: Queue, activity: Activity, { ready }: Sample, step: Flow): Absence | null {
  const { presence, window } = activity;
  if (queue.consumers === null) return null;
  // Someone who looks at what waits, as from the management UI, gets messages too, but finishes none.
  const isWorking = step.polls > 0 && (step.done > 0 || ready === 0 || isOnlyPolled(queue));
  if (isWorking) activity.getsSeen++;
  else if (queue.consumers > 0 && step.taken > 0) activity.getsSeen = 0;

  const attended = queue.consumers > 0 || isWorking || (step.polls > 0 && !activity.hadConsumers);
  const lately = attended || presence.absence ? step : (recentFlow(window.samples, DEPLOY_SECONDS / 2) ?? step);
  // Depth trails, so what the last moments' work would have cleared is no backlog.
  const hasBacklog = ready > Math.max(SMALLEST_BACKLOG, attended ? 0 : lately.done);
  const reading = {
    attended,
    polled: lately.polls > 0,
    workWaits: ready > 0,
    hasBacklog,
    arrived: step.arrived,
    delivered: step.polls === 0 && step.taken + step.requeued > 0,
    finished: step.done > 0,
    silentSeconds: activity.silentSeconds,
  };
  const ended = trackPresence(presence, reading, step.seconds);
  if (!ended?.waitedSeconds) return ended;
  // Consumers that return get a whole drain interval to turn the backlog round.
  if (queue.consumers > 0 && !isOnlyPolled(queue)) activity.rise = riseFrom(ready + (queue.unacked ?? 0));
  return { ...ended, waitedSeconds: wholeWaitSeconds(ended, activity.inherited?.depth ?? 0, ready - step.gained) };
}
