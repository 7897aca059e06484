import { newState } from "@/lib/engine/state";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { saveLoadedConfig } from "@/lib/store/worker/loaded-config";
import { policyOf } from "./config";
import { simulatedRun } from "./simulated-run";
import { temporaryStore } from "./store";
import { seededRandom } from "./traffic/random";

/** A real store, filled as the worker would fill it from a simulated broker. For `await using`. */
export async function watchedStore(config: string, { seed = 1, startAt = Date.UTC(2027, 0, 4) } = {}) {
  const random = seededRandom(seed);
  const broker = new SimulatedBroker({ cluster: "rabbitmq", startAt, random: () => random.between(0, 1) });
  const [store, policy] = [await temporaryStore(), policyOf(config)];
  const run = simulatedRun(broker, newState("rabbitmq"), policy);
  await saveLoadedConfig(store.db, { policy, hash: "", commit: null, loadedAt: startAt, error: null });
  return {
    ...store,
    broker,
    /** Changes each snapshot before the engine sees it. */
    distort: (snapshot: ReturnType<SimulatedBroker["snapshot"]>) => snapshot,

    /** Gives the messages of that time. */
    async watch(seconds: number) {
      const messages = [];
      for (let left = seconds; left > 0; left -= 5) {
        messages.push(...run.tick(() => this.distort(broker.snapshot())).messages);
        if (left % 60 === 0 || left <= 5) await run.journal.commit(store.db);
      }
      return messages;
    },
  };
}
