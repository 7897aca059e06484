/** The engine watching the month's model of a queue, in which every message's wait is known. */
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { QueueModel } from "@/tests/month/model";
import { statisticsOf } from "@/tests/month/statistics";
import { policyOf } from "./config";
import { seededRandom } from "./traffic/random";

const inputs = { policy: policyOf(), silences: [], acknowledgements: [] };
const ORDERS = { name: "orders", prefetch: 20, rates: [5], intervalSeconds: 86_400, jobs: [0.1, 0.3, 0.5, 1.1] };

/** Gives the leading alert at each poll at which there is one. `script` runs before each poll. */
export function play(seed: number, seconds: number, changes: object, script: (model: QueueModel) => unknown = () => {}) {
  const plan = { ...ORDERS, consumers: 4, ...changes };
  const model = new QueueModel(plan, seededRandom(seed));
  const [statistics, state] = [statisticsOf(model, plan, Date.UTC(2027, 0, 4)), newState("default")];
  model.setConsumers(plan.consumers);
  const alerts = [];
  while (model.now < seconds) {
    script(model);
    const snapshot = statistics.poll();
    const [incident] = step(state, snapshot, inputs, snapshot.at).incidents;
    if (incident) alerts.push({ at: model.now, ...structuredClone(incident.alerts[0]) });
  }
  return alerts;
}
