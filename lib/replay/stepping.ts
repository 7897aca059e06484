import type { Policy } from "@/lib/config/policy";
import type { EngineState } from "@/lib/engine/state";
import { type Inputs, type Tick, step } from "@/lib/engine/step";
import type { Recorded } from "@/lib/store/history/format";
import type { History, ClusterHistory } from "./history";

/** Silences and acknowledgements answered the old config's incidents, so a replay leaves them out. */
export const inputsOf = (policy: Policy): Inputs => ({ policy, silences: [], acknowledgements: [] });

export const stepUnder = (policy: Policy, state: EngineState, { snapshot, now }: Recorded): Tick =>
  step(state, snapshot, inputsOf(policy), now);

/** The ticks of a stretch that are within the span. Earlier ones bring `ofCluster.state` up to date, under the config that was running. */
export function* inSpan(history: History, ofCluster: ClusterHistory, stretch: Iterable<Recorded>): Generator<Recorded> {
  for (const recorded of stretch) {
    if (recorded.now < history.from) stepUnder(history.policy, ofCluster.state, recorded);
    else if (recorded.now <= history.to) yield recorded;
  }
}
