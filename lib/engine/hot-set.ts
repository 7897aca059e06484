import type { Policy } from "@/lib/config/policy";
import { contextFor, tuningOf } from "./observe/queue/lookups";
import type { EngineState } from "./state";

/** The keys of the queues whose depth does not tell enough: they have an alert, or a rule that can breach while they are empty. */
export function watchedQueues({ cluster, memory: { estate }, ledger }: EngineState, policy: Policy): string[] {
  const context = contextFor(estate, ledger, policy, cluster);
  const hasAlert = (key: string): boolean => Object.values(ledger.tracks[key] ?? {}).some(({ alreadySo }) => !alreadySo);
  return Object.values(estate.queues)
    .filter((memory) => hasAlert(memory.key) || tuningOf(context, memory).watchesIdle)
    .map(({ key }) => key);
}
