import { setTimeout as sleep } from "node:timers/promises";
import type { Evidence } from "@/lib/audit/input";
import type { Config } from "@/lib/config/config";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import { createPoller } from "@/lib/rabbitmq/poller";
import type { Part } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";

const latest = <Value>(part: Part<Value>, before: Value | null = null): Value | null => (part.status === "seen" ? part.value : before);

/** Runs the engine on one cluster for a while, in memory and with no notifications. It gives up at once on a cluster that it has never seen. */
export async function gatherEvidence(
  connection: ClusterConnection,
  config: Pick<Config, "policy" | "pollIntervalSeconds">,
  seconds: number,
): Promise<Evidence> {
  const poller = createPoller(connection);
  const state = newState(connection.name);
  const views = new Map<string, QueueView>();
  const endsAt = Date.now() + seconds * 1000;
  try {
    for (let evidence: Evidence | undefined; ;) {
      const startedAt = Date.now();
      const snapshot = await poller.poll();
      const tick = step(state, snapshot, { policy: config.policy, silences: [], acknowledgements: [] }, Date.now());
      for (const view of tick.queues) views.set(queueKey(view), view);
      for (const queue of tick.gone) views.delete(queueKey(queue));
      evidence = {
        cluster: tick.cluster,
        queues: [...views.values()],
        consumers: latest(snapshot.consumers, evidence?.consumers),
        channels: latest(snapshot.channels, evidence?.channels),
        connections: latest(snapshot.connections, evidence?.connections),
        topology: latest(snapshot.topology, evidence?.topology),
      };
      // A large cluster's first list can take several polls.
      if (tick.cluster.seenAt === null ? tick.cluster.problem : startedAt >= endsAt) return evidence;
      await sleep(Math.max(0, startedAt + config.pollIntervalSeconds * 1000 - Date.now()));
    }
  } finally {
    poller.close();
  }
}
