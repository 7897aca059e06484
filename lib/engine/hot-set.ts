import type { Policy } from "@/lib/config/policy";
import { contextFor, tuningOf } from "./observe/queue/lookups";
import type { EngineState } from "./state";

/** The keys of the queues whose depth does not tell enough: they have an alert, or a rule that can breach while they are empty. */
export function hotSet({ cluster, memory: { queueStates }, alertState }: EngineState, policy: Policy): string[] {
  const context = contextFor(queueStates, alertState, policy, cluster);
  const hasAlert = (key: string): boolean => Object.values(alertState.active[key] ?? {}).some(({ alreadySo }) => !alreadySo);
  return Object.values(queueStates.queues)
    .filter((memory) => hasAlert(memory.key) || tuningOf(context, memory).watchesIdle)
    .map(({ key }) => key);
}
