import { expect, test } from "vitest";
import { restoreState } from "@/alerts/worker/restore";
import { newState } from "@/lib/engine/state";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { addFeedback, feedbackAfter, lastReset } from "@/lib/store/alerting/feedback";
import { policyOf } from "@/tests/support/config";
import { simulatedRun } from "@/tests/support/simulated-run";
import { temporaryStore } from "@/tests/support/store";

test("an expected incident and a reset are kept in order, and history gives the same baselines again", async () => {
  await using store = await temporaryStore();
  const { db } = store;
  const policy = policyOf();
  const state = newState("prod");
  const broker = new SimulatedBroker({ cluster: "prod", startAt: Date.UTC(2027, 0, 4) });
  const load = { publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 15 };
  const [orders] = ["orders", "mail"].map((name) => broker.declare({ name }).set(load));
  const run = simulatedRun(broker, state, policy);
  for (let poll = 0; poll < 40; poll++) run.tick();
  orders!.set({ publishPerSecond: 100 });
  for (let poll = 0; poll < 20; poll++) run.tick();
  await run.journal.commit(db);

  const signed = { cluster: "prod", incident: null, author: "on-call", note: null, at: broker.now };
  await Promise.all([
    addFeedback(db, { ...signed, kind: "expected", subject: { kind: "queue", vhost: "/", name: "orders" } }),
    addFeedback(db, { ...signed, kind: "reset", subject: { kind: "queue", vhost: "/", name: "mail" } }),
  ]);
  const feedback = await feedbackAfter(db, "prod", state.memory.feedbackTaken);
  expect(feedback.map(({ position }) => position)).toEqual([1, 2]);
  expect(run.tick(() => ({ ...broker.snapshot(), feedback })).events).toMatchObject([{ incident: { ended: { how: "expected" } } }]);
  for (let poll = 0; poll < 10; poll++) run.tick();
  await run.journal.commit(db);

  const restored = await restoreState(db, "prod", policy);
  expect(JSON.stringify(restored.memory.baselines)).toBe(JSON.stringify(state.memory.baselines));
  expect(await feedbackAfter(db, "prod", restored.memory.feedbackTaken)).toEqual([]);
  expect(await lastReset(db, { cluster: "prod", vhost: "/", name: "mail" })).toMatchObject({ author: "on-call" });
});
