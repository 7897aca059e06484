import { expect, test } from "vitest";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { quantile } from "@/tests/bench/quantile";
import { QueueModel } from "@/tests/month/model";
import { statisticsOf } from "@/tests/month/statistics";
import { policyOf } from "@/tests/support/config";
import { seededRandom } from "@/tests/support/traffic/random";

const SEEDS = Array.from({ length: 30 }, (_, index) => index + 1);
const inputs = { policy: policyOf(), silences: [], acknowledgements: [] };

/** Five a second with no dead-letter route. After five healthy minutes `share` of them are rejected for `seconds`. */
function secondsToAlert(seed: number, share: number, seconds: number) {
  const plan = { name: "orders", prefetch: 20, rates: [5], intervalSeconds: 3600, jobs: [0.1, 0.3, 0.5, 1.1] };
  const model = new QueueModel(plan, seededRandom(seed));
  const [statistics, state] = [statisticsOf(model, plan, Date.UTC(2027, 0, 4)), newState("default")];
  model.setConsumers(4);
  while (model.now < 450) {
    model.rejectShare = model.now >= 300 && model.now < 300 + seconds ? share : 0;
    const snapshot = statistics.poll();
    if (step(state, snapshot, inputs, snapshot.at).incidents.length > 0) return model.now - 300;
  }
  return Infinity;
}

test("rejects that reach no queue alert as soon as they are proven", () => {
  const times = SEEDS.map((seed) => secondsToAlert(seed, 0.5, Infinity));
  expect(quantile(times, 0.5)).toBeLessThanOrEqual(30);
  expect(Math.max(...times)).toBeLessThanOrEqual(45);
});

test("one batch that is rejected raises nothing", () => {
  expect(SEEDS.filter((seed) => secondsToAlert(seed, 1, 5) < Infinity)).toEqual([]);
});
