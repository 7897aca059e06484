import type { QueueEntry } from "@/lib/config/policy";
import { type Clients, clientsOf } from "./clients";
import { NO_ROUTES, type Routes, findRoutes } from "./routes";
import type { QueueState, QueueStates } from "./state";

/** Indexes over the queue states. They can be worked out again at any time, so they are not stored. */
export interface Lookups {
  /** What the config says that a queue is. */
  declared(state: QueueState): Pick<QueueEntry, "role" | "source">;
  servicesOf(key: string): readonly string[];
  /** By queue key. Null until the first poll. */
  routes: Map<string, Routes> | null;
  hasTopology: boolean;
  clients: Clients;
  /** The queues in the order of the last listing, which the next nearly always keeps. */
  order: QueueState[];
}

export const newLookups = (states: QueueStates, { declared, servicesOf }: Pick<Lookups, "declared" | "servicesOf">): Lookups => ({
  declared,
  servicesOf,
  routes: null,
  hasTopology: false,
  clients: clientsOf(states, null),
  order: [],
});

export const routesOf = ({ routes }: Lookups, { key }: Pick<QueueState, "key">): Routes => routes?.get(key) ?? NO_ROUTES;

const shapeOf = ({ deadLettersTo, deadLettersFrom, errorQueues, errorSource }: Routes = NO_ROUTES): string =>
  [deadLettersTo.length, deadLettersFrom.length, errorQueues.length, errorSource !== null].join();

/** Works the routes out anew, and gives the queues whose routes changed. */
export function updateRoutes(lookups: Lookups, states: QueueStates): QueueState[] {
  const before = lookups.routes ?? new Map<string, Routes>();
  const after = findRoutes(states, (state) => lookups.declared(state).source?.value);
  lookups.routes = after;
  lookups.hasTopology = states.topology !== null;
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((key) => shapeOf(before.get(key)) !== shapeOf(after.get(key)))
    .flatMap((key) => states.queues[key] ?? []);
}
