import type { Policy } from "@/lib/config/policy";
import { cachesFor } from "./caches";
import type { EngineState } from "./state";

/** The keys of the queues whose depth does not tell enough: they have an alert, or a rule that can breach while they are empty. */
export function hotSet(state: EngineState, policy: Policy): string[] {
  const { config } = cachesFor(state, policy);
  const hasAlert = (key: string): boolean => Object.values(state.alertState.active[key] ?? {}).some(({ alreadySo }) => !alreadySo);
  return Object.values(state.memory.queueStates.queues)
    .filter((queue) => hasAlert(queue.key) || config.of(queue).watchesIdle)
    .map(({ key }) => key);
}
