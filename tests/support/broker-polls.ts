/** Polling from a test. */
import { vi, type TestContext } from "vitest";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import { createPoller } from "@/lib/rabbitmq/poller";
import type { Part, Problem, Snapshot } from "@/lib/rabbitmq/snapshot";
import { policyOf } from "./config";

export function seenIn<T>(part: Part<T>): T {
  if (part.status !== "seen") throw new Error(`Not seen: ${JSON.stringify(part)}`);
  return part.value;
}

export function problemIn(part: Part<unknown>): Problem {
  if (part.status !== "failed") throw new Error(`Not failed, but ${part.status}`);
  return part.problem;
}

export const queueIn = (snapshot: Snapshot, name: string) => seenIn(snapshot.queues).rows.find((queue) => queue.name === name)!;

/** A poller that ends with the test. */
export function pollerFor({ onTestFinished }: Pick<TestContext, "onTestFinished">, url: string, more: Partial<ClusterConnection> = {}) {
  const poller = createPoller({ name: "test", urls: [url], metricsUrls: [], ...more });
  onTestFinished(poller.close);
  let last: Snapshot | undefined;
  return {
    poll: poller.poll,
    cost: poller.cost,
    /** Polls until `check` stops throwing, and gives that snapshot. Parts that are read seldom are kept from earlier ones. */
    async until(check: (snapshot: Snapshot) => unknown, interval = 500): Promise<Snapshot> {
      const attempt = async () => {
        const snapshot = await poller.poll();
        for (const part of ["topology", "links", "connections"] as const) {
          if (last && snapshot[part].status === "not-asked") Object.assign(snapshot, { [part]: last[part] });
        }
        last = snapshot;
        await check(snapshot);
        return snapshot;
      };
      return vi.waitFor(attempt, { timeout: 100_000, interval });
    },
  };
}

/** Gives snapshots to the engine as if they had come 5 s apart, so that minutes of polling take no time. */
export function engineFor(config = "") {
  const [state, inputs] = [newState("test"), { policy: policyOf(config), silences: [], acknowledgements: [] }];
  let now = Date.now();
  function tick(snapshot: Snapshot) {
    now += 5000;
    const moved = JSON.parse(JSON.stringify(snapshot), (key, value) => (key === "at" ? now : value));
    return step(state, moved, inputs, now);
  }
  return {
    state,
    tick,
    /** The alerts that are open after two minutes of this snapshot. */
    alertsAfter(snapshot: Snapshot) {
      const { incidents } = Array.from({ length: 24 }, () => tick(snapshot)).at(-1)!;
      return incidents.flatMap(({ alerts }) => alerts.filter(({ ended }) => !ended).map(({ rule, subject }) => `${rule} ${subject.name}`));
    },
  };
}
