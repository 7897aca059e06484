import type { Topology } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { errorSourceName } from "@/lib/signals/queue-names";
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";
import type { QueueStates, QueueState } from "./state";
import { deadLetterTargets } from "@/lib/signals/dead-letter-routing";

/** Where a queue's failures go, and whose it takes. */
export interface Routes {
  deadLettersTo: QueueState[];
  deadLettersFrom: QueueState[];
  /** Queues that its consumers republish failures to; and, on such a queue, the one that it serves. */
  errorQueues: QueueState[];
  errorSource: QueueState | null;
  /** The exchanges whose unroutable messages it takes, by way of their alternate exchange. */
  alternateFor: string[];
}

const noRoutes = (): Routes => ({ deadLettersTo: [], deadLettersFrom: [], errorQueues: [], errorSource: null, alternateFor: [] });

export const NO_ROUTES: Readonly<Routes> = noRoutes();

const NO_TOPOLOGY: Topology = { exchanges: [], bindings: [], mirroringPolicies: [] };

/** Routes that are in doubt can fan out to every dead-letter queue in a vhost; past this many they tell nobody anything. */
export const MOST_TARGETS = 20;

/** Only queues with a route are in the map, by key. `configuredSource` gives the `source:` that the config names for a queue. */
export function findRoutes(states: QueueStates, configuredSource: (state: QueueState) => string | undefined): Map<string, Routes> {
  const routes = new Map<string, Routes>();
  const routesOf = (state: QueueState): Routes => {
    const found = routes.get(state.key) ?? noRoutes();
    routes.set(state.key, found);
    return found;
  };
  const topology = states.topology ?? NO_TOPOLOGY;

  for (const state of Object.values(states.queues)) {
    const { queue } = state;
    const named = (name: string | undefined): QueueState | undefined =>
      name === undefined || name === queue.name ? undefined : states.queues[queueKey({ vhost: queue.vhost, name })];

    for (const name of deadLetterTargets(topology, queue).slice(0, MOST_TARGETS)) {
      const target = named(name);
      if (!target) continue;
      routesOf(state).deadLettersTo.push(target);
      routesOf(target).deadLettersFrom.push(state);
    }

    const source = named(configuredSource(state) ?? errorSourceName(queue.name));
    if (source) {
      routesOf(state).errorSource = source;
      routesOf(source).errorQueues.push(state);
    }
  }
  const byAlternate = new Map<string, string[]>();
  for (const { vhost, name, alternateExchange } of topology.exchanges)
    if (alternateExchange !== null) addTo(byAlternate, keyOf(vhost, alternateExchange), name);
  for (const { vhost, source, destination, destinationKind } of byAlternate.size > 0 ? topology.bindings : []) {
    const exchanges = destinationKind === "queue" && byAlternate.get(keyOf(vhost, source));
    const target = exchanges && states.queues[queueKey({ vhost, name: destination })];
    if (target) routesOf(target).alternateFor = exchanges;
  }
  return routes;
}
