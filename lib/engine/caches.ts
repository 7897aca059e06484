import type { Policy } from "@/lib/config/policy";
import { type Lookups, newLookups } from "./observe/queue/lookups";
import { servicesOf } from "./observe/services/state";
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
    byState.set(
      state,
      (caches = {
        config,
        lookups: newLookups(state.memory.queueStates, {
          declared: (queue) => config.of(queue),
          servicesOf: (key) => servicesOf(state.memory.services, key),
        }),
      }),
    );
  }
  return caches;
}

export const forgetCaches = (state: EngineState): void => void byState.delete(state);
