import type { Role } from "@/lib/config/policy";
import type { Consumer, Queue } from "@/lib/rabbitmq/snapshot";
import { type Flow, flowBetween, recentFlow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { type Age, ageByFlow } from "@/lib/signals/oldest-age";
import { prefetchCeiling } from "@/lib/signals/prefetch";
import { presentStart } from "@/lib/signals/rates";
import { DAY_SECONDS } from "@/lib/signals/timing";
import { depthOf } from "@/lib/signals/window";
import type { Clients } from "./clients";
import { type Lookups, routesOf } from "./lookups";
import { isDepthOnly, roleOf } from "./role";
import type { Routes } from "./routes";
import type { Sampled } from "./sampling";
import type { QueueState, QueueStates } from "./state";

/** What one poll shows of one queue. */
export interface Observation extends Sampled {
  key: string;
  queue: Queue;
  role: Role;
  routes: Routes;
  /** Its dead letters go to an exchange whose bindings Thump has never seen. */
  hasUnknownRoutes: boolean;
  /** Over the span that gives its present rates, which starts at sample `flowStart`. Null with only one sample. */
  flow: Flow | null;
  flowStart: number;
  /** How long it lay empty and unchanged, and was not sampled, before this poll. */
  idleSeconds: number;
  clients: Clients;
  /** The services that consume it, or last did. */
  services: readonly string[];
  /** Leaves out standbys. */
  activeConsumers: number | null;
  /** Summed prefetch. Infinity is unlimited. */
  ceiling: number | null;
  /** The broker does not count what its consumers take, so only depth can be judged. */
  depthOnly: boolean;
  /** The oldest message's age, if messages leave in the order that they came. */
  ageInOrder: Age;
  brokerVersion: string | null;
}

function countActive({ consumers: count, settings }: Queue, consumers: readonly Consumer[] | null): number | null {
  if (!count || !settings.singleActiveConsumer) return count;
  return Math.max(1, consumers?.filter(({ active }) => active).length ?? 1);
}

export function observationOf(
  state: QueueState,
  sampled: Sampled,
  idleSeconds: number,
  states: QueueStates,
  lookups: Lookups,
): Observation {
  const { key, queue } = state;
  const { activity, sample, consumers, step } = sampled;
  const { clients } = lookups;
  const routes = routesOf(lookups, state);
  const flowStart = presentStart(activity.window.samples);
  const from = activity.window.samples[flowStart];
  return {
    key,
    queue,
    role: roleOf(state, routes, lookups.declared(state).role).role,
    routes,
    hasUnknownRoutes: Boolean(queue.settings.deadLetterExchange) && !lookups.hasTopology,
    activity,
    sample,
    step,
    flow: from && from !== sample ? flowBetween(from, sample) : null,
    flowStart,
    idleSeconds,
    clients,
    services: lookups.servicesOf(key),
    consumers,
    activeConsumers: countActive(queue, consumers),
    ceiling: consumers && prefetchCeiling(consumers, clients.channels, queue.type),
    depthOnly: isDepthOnly(state),
    brokerVersion: states.brokerVersion,
    ageInOrder: ageByFlow(activity.arrivals, activity.window.samples),
  };
}

/** What it held when Thump first connected is still there, and is not getting worse. A backlog that took over a day to build is not. */
export function isAlreadySo({ activity: { inherited }, sample, flow }: Observation): boolean {
  if (!inherited) return false;
  const grown = depthOf(sample) - inherited.depth;
  const byChance = flow?.departed ? SMALLEST_BACKLOG + inherited.depth / 5 : Math.min(10, inherited.depth / 10);
  return grown <= byChance || (grown / ((sample.at - inherited.at) / 1000)) * DAY_SECONDS < inherited.depth;
}

/** Messages are waiting, and none has been done in the last `seconds`. */
export function isAtStandstill({ activity, sample }: Observation, seconds: number): boolean {
  return sample.ready > 0 && recentFlow(activity.window.samples, seconds)?.done === 0;
}
