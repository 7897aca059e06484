import type { Policy } from "@/lib/config/policy";
import type { EngineState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import type { SimulatedBroker } from "@/lib/simulator/broker";
import { Journal } from "@/lib/store/worker/journal";

/** Ticks a simulated broker as the worker does a real one. Committing is left to the caller. */
export function simulatedRun(broker: SimulatedBroker, state: EngineState, policy: Policy, pollSeconds = 5) {
  const journal = new Journal(state.cluster, state);
  function judge(snapshot: Snapshot) {
    const { now } = broker;
    journal.addInput({ now, snapshot }, run.policy);
    const tick = step(state, snapshot, { policy: run.policy, silences: [], acknowledgements: [] }, now);
    journal.addTick(tick, now, pollSeconds);
    return tick;
  }
  const run = {
    policy,
    journal,
    judge,
    tick(snapshotOf = () => broker.snapshot()) {
      broker.advance(pollSeconds);
      return judge(snapshotOf());
    },
  };
  return run;
}
