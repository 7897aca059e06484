import type { Policy } from "@/lib/config/policy";
import { type Lookups, newLookups } from "./observe/queue/lookups";
import { ResolvedConfig } from "./rules/resolved-config";
import type { EngineState } from "./state";

/** What follows from the state and the policy, kept from step to step only for speed. */
interface Caches {
  config: ResolvedConfig;
  lookups: Lookups;
}

const byState = new WeakMap<EngineState, Caches>();

/** New caches make every queue's view out of date, as a new config or a restored state should. */
export function cachesFor(state: EngineState, policy: Policy): Caches {
  let caches = byState.get(state);
  if (caches?.config.policy !== policy) {
    const config = new ResolvedConfig(policy, state.cluster);
    byState.set(state, (caches = { config, lookups: newLookups(state.memory.queueStates, (queue) => config.of(queue)) }));
  }
  return caches;
}

export const forgetCaches = (state: EngineState): void => void byState.delete(state);
