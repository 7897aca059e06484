import type { Policy, RuleOverrides } from "@/lib/config/policy";
import { clusterRules } from "@/lib/config/resolve";
import type { Ledger } from "@/lib/engine/incidents/alert-state";
import { type Clients, clientsOf } from "./clients";
import type { Estate, QueueMemory } from "./state";
import { NO_ROUTES, type Routes, findRoutes } from "./routes";
import { type Tuning, tuner } from "@/lib/engine/rules/resolved-config";

/** What follows from the config and the topology. It is worked out again at will, so it is no part of the state. */
export interface Context {
  policy: Policy;
  ledger: Ledger;
  /** Just made: the config or the saved alerts are new, so every queue's view is out of date. */
  fresh: boolean;
  observeForSeconds: number;
  clusterRules: RuleOverrides;
  /** Rules that are off for the cluster, and that no queue entry switches on again. */
  offEverywhere: ReadonlySet<string>;
  tunings: WeakMap<QueueMemory, Tuning>;
  tune: ReturnType<typeof tuner>;
  routes: Map<QueueMemory, Routes> | null;
  clients: Clients;
  /** The queues in the order of the last listing, which the next nearly always keeps. */
  order: QueueMemory[];
}

const contexts = new WeakMap<Estate, Context>();

export function contextFor(estate: Estate, ledger: Ledger, policy: Policy, cluster: string): Context {
  const known = contexts.get(estate);
  if (known?.policy === policy && known.ledger === ledger) return known;
  const rules = clusterRules(policy, cluster);
  const off = Object.keys(rules).filter((id) => !rules[id]?.enabled.value);
  const offEverywhere = new Set(off.filter((id) => !policy.queues.some((entry) => entry.rules[id]?.enabled.value)));
  const context = {
    policy,
    ledger,
    fresh: true,
    observeForSeconds: policy.clusters.find(({ name }) => name === cluster)?.observeForSeconds ?? 0,
    clusterRules: rules,
    offEverywhere,
    tunings: new WeakMap(),
    tune: tuner(policy, cluster),
    routes: null,
    clients: clientsOf(estate, null),
    order: [],
  };
  contexts.set(estate, context);
  return context;
}

export function tuningOf(context: Context, memory: QueueMemory): Tuning {
  let tuning = context.tunings.get(memory);
  if (!tuning) context.tunings.set(memory, (tuning = context.tune(memory.queue)));
  return tuning;
}

export const routesOf = (context: Context, memory: QueueMemory): Routes => context.routes?.get(memory) ?? NO_ROUTES;

const shapeOf = ({ deadLettersTo, deadLettersFrom, errorQueues, errorSource }: Routes = NO_ROUTES): string =>
  [deadLettersTo.length, deadLettersFrom.length, errorQueues.length, errorSource !== null].join();

/** Works the routes out anew, and gives the queues whose routes changed. */
export function reroute(context: Context, estate: Estate): QueueMemory[] {
  const before = context.routes ?? new Map<QueueMemory, Routes>();
  const after = findRoutes(estate, (memory) => tuningOf(context, memory).source?.value);
  context.routes = after;
  return [...new Set([...before.keys(), ...after.keys()])].filter((memory) => shapeOf(before.get(memory)) !== shapeOf(after.get(memory)));
}
