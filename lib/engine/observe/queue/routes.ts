import type { Topology } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import type { QueueStates, QueueState } from "./state";
import { deadLetterTargets } from "@/lib/signals/dead-letter-routing";

/** Where a queue's failures go, and whose it takes. */
export interface Routes {
  deadLettersTo: QueueState[];
  deadLettersFrom: QueueState[];
  /** Queues that its consumers republish failures to; and, on such a queue, the one that it serves. */
  errorQueues: QueueState[];
  errorSource: QueueState | null;
}

const noRoutes = (): Routes => ({ deadLettersTo: [], deadLettersFrom: [], errorQueues: [], errorSource: null });

export const NO_ROUTES: Readonly<Routes> = noRoutes();

const NO_TOPOLOGY: Topology = { exchanges: [], bindings: [], mirroringPolicies: [] };

/** Routes that are in doubt can fan out to every dead-letter queue in a vhost; past this many they tell nobody anything. */
const MOST_TARGETS = 20;

/** MassTransit's `orders_error` and `orders_skipped`, Spring's `error.orders`, and the usual hand-made ones. */
const ERROR_QUEUE_OF = /^(?:(.+)[._:-](?:errors?|skipped|dlq|dead[._-]?letters?|poison|parking[._-]?lot)|error\.(.+))$/i;

/** Only queues with a route are in the map. `configuredSource` gives the `source:` that the config names for a queue. */
export function findRoutes(
  queueStates: QueueStates,
  configuredSource: (memory: QueueState) => string | undefined,
): Map<QueueState, Routes> {
  const routes = new Map<QueueState, Routes>();
  const routesOf = (memory: QueueState): Routes => {
    const found = routes.get(memory) ?? noRoutes();
    routes.set(memory, found);
    return found;
  };
  const topology = queueStates.topology ?? NO_TOPOLOGY;

  for (const memory of Object.values(queueStates.queues)) {
    const { queue } = memory;
    const named = (name: string | undefined): QueueState | undefined =>
      name === undefined || name === queue.name ? undefined : queueStates.queues[queueKey({ vhost: queue.vhost, name })];

    for (const name of deadLetterTargets(topology, queue).slice(0, MOST_TARGETS)) {
      const target = named(name);
      if (!target) continue;
      routesOf(memory).deadLettersTo.push(target);
      routesOf(target).deadLettersFrom.push(memory);
    }

    const hint = ERROR_QUEUE_OF.exec(queue.name);
    const source = named(configuredSource(memory) ?? hint?.[1] ?? hint?.[2]);
    if (source) {
      routesOf(memory).errorSource = source;
      routesOf(source).errorQueues.push(memory);
    }
  }
  return routes;
}
