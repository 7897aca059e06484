import type { Role } from "@/lib/config/policy";
import type { Consumer, Queue } from "@/lib/rabbitmq/snapshot";
import { type Failure, type FailureShare, failureShare, thresholdOver } from "@/lib/signals/failure-share";
import { type Flow, flowBetween, steadyStart } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import type { Age } from "@/lib/signals/oldest-age";
import { prefetchCeiling } from "@/lib/signals/prefetch";
import { type Sample, depthOf } from "@/lib/signals/window";
import { oldestAge } from "./age";
import type { Clients } from "@/lib/engine/observe/queue/clients";
import type { Move } from "@/lib/engine/observe/queue/sampling";
import type { Situation } from "./learn";
import { type Limits, limitsOf } from "./limits";
import type { Activity, QueueState } from "@/lib/engine/observe/queue/state";
import { isOnlyPolled, roleOf } from "@/lib/engine/observe/queue/role";
import type { Routes } from "@/lib/engine/observe/queue/routes";
import type { Tuning } from "@/lib/engine/rules/resolved-config";

/** All that a rule may know of a queue. */
export interface QueueFacts {
  queue: Queue;
  role: Role;
  routes: Routes;
  activity: Activity;
  sample: Sample;
  /** Over the shortest recent span with enough traffic, which starts at sample `flowStart`. Null with only one sample. */
  flow: Flow | null;
  flowStart: number;
  clients: Clients;
  consumers: readonly Consumer[] | null;
  /** Leaves out standbys. */
  activeConsumers: number | null;
  /** Infinity is unlimited. */
  ceiling: number | null;
  /** The broker does not count what its consumers take, so only depth can be judged. */
  depthOnly: boolean;
  age: Age;
  limits: Limits;
  situation: Situation;
}

/** Counters are kept by channel, and only AMQP 0-9-1 and STOMP consumers have one. */
export function isDepthOnly(queue: Queue, consumers: readonly Consumer[] | null): boolean {
  const { type, consumers: count, counters } = queue;
  if (type === "stream") return true;
  if (!count || isOnlyPolled(queue)) return false;
  return (counters.deliver === null && counters.deliverNoAck === null) || (consumers ?? []).some(({ channel }) => channel === null);
}

function countActive({ consumers: count, settings }: Queue, consumers: readonly Consumer[] | null): number | null {
  if (!count || !settings.singleActiveConsumer) return count;
  return Math.max(1, consumers?.filter(({ active }) => active).length ?? 1);
}

export function factsOf(memory: QueueState, { look, activity, sample, ageInOrder }: Move, routes: Routes, tuning: Tuning): QueueFacts {
  const { queue } = memory;
  const { consumers, clients, situation } = look;
  const { role } = roleOf(memory, routes, tuning.role);
  const flowStart = steadyStart(activity.window.samples);
  const from = activity.window.samples[flowStart];
  const facts: QueueFacts = {
    queue,
    role,
    routes,
    activity,
    sample,
    flow: from && from !== sample ? flowBetween(from, sample) : null,
    flowStart,
    clients,
    consumers,
    activeConsumers: countActive(queue, consumers),
    ceiling: consumers && prefetchCeiling(consumers, clients.channels, queue.type),
    depthOnly: isDepthOnly(queue, consumers),
    age: ageInOrder,
    limits: limitsOf(queue, activity, role, tuning.rules, sample.at),
    situation,
  };
  facts.age = oldestAge(facts, ageInOrder);
  return facts;
}

/** Until a queue's normal share is known, only one that is hardly normal anywhere counts. Drops never get that benefit. */
const UNLEARNED_THRESHOLD = 0.2;

export interface FailureBar {
  /** The least share that can count as raised. A configured baseline or threshold replaces the learned one. */
  floor: number;
  baseline?: number | null;
  threshold?: number | null;
  firing?: boolean;
}

/** How often messages fail in this way, against what is normal here. Null where that cannot be counted. */
export function failuresOf({ activity, flow, flowStart, depthOnly }: QueueFacts, failure: Failure, bar: FailureBar): FailureShare | null {
  if (!flow || depthOnly) return null;
  const learned = activity.habits.failures?.[failure];
  const baseline = bar.baseline ?? learned?.mean ?? 0;
  const known = typeof bar.baseline === "number" || failure === "dropped" || Boolean(learned?.seconds);
  const threshold = bar.threshold ?? thresholdOver(baseline, known ? bar.floor : UNLEARNED_THRESHOLD);
  const found = failureShare(activity.window.samples, flowStart, flow, failure, Math.min(baseline, threshold), threshold);
  if (bar.firing && found.lingers) found.raised = true;
  return found;
}

const DAY_SECONDS = 86_400;

/** What it held when Thump first connected is still there, and it is not getting worse. A pile that took over a day to build is not. */
export function isAlreadySo({ activity: { inherited }, sample, flow }: QueueFacts): boolean {
  if (!inherited) return false;
  const grown = depthOf(sample) - inherited.depth;
  const byChance = flow?.departed ? SMALLEST_BACKLOG + inherited.depth / 5 : Math.min(10, inherited.depth / 10);
  return grown <= byChance || (grown / ((sample.at - inherited.at) / 1000)) * DAY_SECONDS < inherited.depth;
}
