import type { Policy, RuleOverrides } from "@/lib/config/policy";
import { clusterRules } from "@/lib/config/resolve";
import type { AlertState } from "@/lib/engine/incidents/alert-state";
import { type Clients, clientsOf } from "./clients";
import type { QueueStates, QueueState } from "./state";
import { NO_ROUTES, type Routes, findRoutes } from "./routes";
import { type Tuning, tuner } from "@/lib/engine/rules/resolved-config";

/** What follows from the config and the topology. It is worked out again at will, so it is no part of the state. */
export interface Context {
  policy: Policy;
  alertState: AlertState;
  /** Just made: the config or the saved alerts are new, so every queue's view is out of date. */
  fresh: boolean;
  observeForSeconds: number;
  clusterRules: RuleOverrides;
  /** Rules that are off for the cluster, and that no queue entry switches on again. */
  offEverywhere: ReadonlySet<string>;
  tunings: WeakMap<QueueState, Tuning>;
  tune: ReturnType<typeof tuner>;
  routes: Map<QueueState, Routes> | null;
  clients: Clients;
  /** The queues in the order of the last listing, which the next nearly always keeps. */
  order: QueueState[];
}

const contexts = new WeakMap<QueueStates, Context>();

export function contextFor(queueStates: QueueStates, alertState: AlertState, policy: Policy, cluster: string): Context {
  const known = contexts.get(queueStates);
  if (known?.policy === policy && known.alertState === alertState) return known;
  const rules = clusterRules(policy, cluster);
  const off = Object.keys(rules).filter((id) => !rules[id]?.enabled.value);
  const offEverywhere = new Set(off.filter((id) => !policy.queues.some((entry) => entry.rules[id]?.enabled.value)));
  const context = {
    policy,
    alertState,
    fresh: true,
    observeForSeconds: policy.clusters.find(({ name }) => name === cluster)?.observeForSeconds ?? 0,
    clusterRules: rules,
    offEverywhere,
    tunings: new WeakMap(),
    tune: tuner(policy, cluster),
    routes: null,
    clients: clientsOf(queueStates, null),
    order: [],
  };
  contexts.set(queueStates, context);
  return context;
}

export function tuningOf(context: Context, memory: QueueState): Tuning {
  let tuning = context.tunings.get(memory);
  if (!tuning) context.tunings.set(memory, (tuning = context.tune(memory.queue)));
  return tuning;
}

export const routesOf = (context: Context, memory: QueueState): Routes => context.routes?.get(memory) ?? NO_ROUTES;

const shapeOf = ({ deadLettersTo, deadLettersFrom, errorQueues, errorSource }: Routes = NO_ROUTES): string =>
  [deadLettersTo.length, deadLettersFrom.length, errorQueues.length, errorSource !== null].join();

/** Works the routes out anew, and gives the queues whose routes changed. */
export function reroute(context: Context, queueStates: QueueStates): QueueState[] {
  const before = context.routes ?? new Map<QueueState, Routes>();
  const after = findRoutes(queueStates, (memory) => tuningOf(context, memory).source?.value);
  context.routes = after;
  return [...new Set([...before.keys(), ...after.keys()])].filter((memory) => shapeOf(before.get(memory)) !== shapeOf(after.get(memory)));
}
