import type { Policy } from "@/lib/config/policy";
import type { Watched } from "@/lib/rabbitmq/poller";
import { cachesFor } from "./caches";
import type { EngineState } from "./state";

/** What the poller is to watch. A queue's depth does not tell enough if it has an alert, or a rule that can breach while it is empty. */
export function hotSet(state: EngineState, policy: Policy): Watched {
  const hasAlert = (key: string): boolean => Object.values(state.alertState.active[key] ?? {}).some(({ alreadySo }) => !alreadySo);
  return {
    hasAlert,
    evenIfEmpty() {
      const { config } = cachesFor(state, policy);
      return Object.values(state.memory.queueStates.queues)
        .filter((queue) => hasAlert(queue.key) || config.of(queue).watchesIdle)
        .map(({ key }) => key);
    },
  };
}
