/** What rules declare that they need, and how each is checked. No rule checks for missing data itself. */
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { takesFailures } from "@/lib/engine/observe/queue/role";
import type { Data } from "@/lib/rabbitmq/snapshot";
import { type NoBreach, type Verdict, unknown } from "./verdict";

interface Check<Facts> {
  has(facts: Facts): boolean;
  /** The reason for the `unknown` verdict when it has not. */
  lacks: string;
  /** What a blind spot calls it, where one can hide it. */
  data?: Data;
}

const UNCOUNTED = "the broker does not count what its consumers take";

export const QUEUE_NEEDS = {
  flow: { has: ({ flow }) => flow !== null, lacks: "too few samples" },
  accounts: {
    has: ({ activity: { accounts } }) => accounts.balances !== null || !(accounts.wasLeaving.total || accounts.wasLeaving.held),
    lacks: "its accounts have not caught up after a break in the counters",
  },
  "consumer-count": { has: ({ queue }) => queue.consumers !== null, lacks: "the broker gave no consumer count", data: "consumer-counts" },
  consumers: { has: ({ consumers }) => consumers !== null, lacks: "the broker did not list consumers", data: "consumers" },
  channels: {
    has: ({ queue, clients }) => queue.consumers === 0 || clients.from.channels !== null,
    lacks: "the broker did not list channels",
    data: "channels",
  },
  counters: { has: ({ depthOnly }) => !depthOnly, lacks: UNCOUNTED, data: "counters" },
  // On a dead-letter or error queue the failures are its arrivals, which depth alone shows.
  "failure-counts": { has: ({ depthOnly, role }) => !depthOnly || takesFailures(role), lacks: UNCOUNTED, data: "counters" },
  routes: { has: ({ hasUnknownRoutes }) => !hasUnknownRoutes, lacks: "the broker has not listed its bindings", data: "topology" },
} satisfies Record<string, Check<QueueFacts>>;

export const CLUSTER_NEEDS = {
  answers: { has: ({ reachability }) => reachability.unreachableSince === null, lacks: "the broker cannot be reached" },
  overview: { has: ({ reachability }) => reachability.overviewCurrent, lacks: "the broker gives no overview", data: "overview" },
  nodes: { has: ({ nodes }) => nodes.current, lacks: "the broker does not list its nodes", data: "nodes" },
  "node-figures": {
    has: ({ nodes }) => nodes.all.some(({ node }) => node.memoryBytes !== null),
    lacks: "the nodes gave no figures",
    data: "node-figures",
  },
  queues: { has: ({ availability }) => availability.current, lacks: "the broker does not list its queues" },
  channels: { has: ({ publishers }) => publishers.current, lacks: "the broker does not list its channels", data: "channels" },
  connections: {
    has: ({ publishers }) => publishers.blockedCurrent,
    lacks: "the broker does not list its connections",
    data: "connections",
  },
  links: { has: ({ links }) => links.current, lacks: "the broker does not list its shovels and federation links", data: "links" },
  settled: { has: ({ unsettled }) => !unsettled, lacks: "the cluster's totals have not settled" },
} satisfies Record<string, Check<ClusterFacts>>;

export type QueueNeed = keyof typeof QUEUE_NEEDS;
export type ClusterNeed = keyof typeof CLUSTER_NEEDS;

export interface Needs<Need extends string> {
  /** Without any of these the verdict is unknown. */
  needs: readonly Need[];
  /** It can breach without these, but sees less. An alert that was raised with one does not recover while that one is missing. */
  uses?: readonly Need[];
}

/** What the evaluators know of a rule's own alert on a subject. */
export interface AlertStatus {
  /** Null while it is pending. */
  fired: object | null;
  /** It has recovered, and is open only because it is flapping. A new breach is pending, and has to fire as a first one does. */
  keptOpen?: "clear" | "pending";
  /** Those of the rule's `uses` that were missing at its last breach. */
  lacked?: readonly string[];
}

export const isFiring = (alert: AlertStatus | undefined): boolean => Boolean(alert?.fired && !alert.keptOpen);

type Checks<Need extends string, Facts> = Record<Need, Check<Facts>>;

/** The verdict on a rule that lacks something that it needs. */
export function unmetNeed<Need extends string, Facts>(checks: Checks<Need, Facts>, { needs }: Needs<Need>, facts: Facts): NoBreach | null {
  for (const need of needs) if (!checks[need].has(facts)) return unknown(checks[need].lacks);
  return null;
}

export const missingUses = <Need extends string, Facts>(checks: Checks<Need, Facts>, { uses = [] }: Needs<Need>, facts: Facts): Need[] =>
  uses.filter((need) => !checks[need].has(facts));

/** Turns what looks like recovery into `unknown` where the evidence behind the alert has gone missing. */
export function unlessEvidenceLost<Need extends string, Facts, Description>(
  verdict: Verdict<Description>,
  checks: Checks<Need, Facts>,
  missing: readonly Need[],
  alert: AlertStatus | undefined,
): Verdict<Description> {
  if (!alert || verdict.kind === "breach" || verdict.kind === "unknown") return verdict;
  const lost = missing.find((need) => !alert.lacked?.includes(need));
  return lost ? unknown(checks[lost].lacks) : verdict;
}

export const dataBehind = <Need extends string, Facts>(checks: Checks<Need, Facts>, needs: readonly Need[] = []): Data[] =>
  needs.flatMap((need) => checks[need].data ?? []);
