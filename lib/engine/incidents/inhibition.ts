/**
 * The only place where one rule gives way to another. A target waits while its source is pending, and joins the source's incident
 * once that fires. A source that is switched off, clear or unknown inhibits nothing.
 */
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { linkName } from "@/lib/engine/observe/cluster/links";
import { within } from "@/lib/engine/observe/cluster/nodes";
import { longestStallSeconds } from "@/lib/engine/observe/queue/stalls";
import { type LocalSubject, queueSubject, subjectKey } from "@/lib/engine/rules/subject";
import type { Measure } from "@/lib/engine/rules/verdict";
import { ROLLING_DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";

interface Inhibition {
  sources: readonly string[];
  targets: readonly string[];
}

/** Between the rules of one queue. The target waits for as long as the source is pending. */
interface OnOneQueue extends Inhibition {
  when(facts: QueueFacts, target: Measure): boolean;
  /** It waits while the source fires too, since it would come and go with each turn of the same fault. */
  whileFiring?: true;
}

/** From a cluster rule. The target waits only briefly for a pending source, since it may be trouble of its own. */
interface FromCluster extends Inhibition {
  when?(source: LocalSubject, target: LocalSubject, facts: ClusterFacts): boolean;
  /** Where `when` errs towards grouping: whether the source plainly caused a target that began at `since`. */
  plainly?(target: LocalSubject, since: number, facts: ClusterFacts): boolean;
}

/** A polled queue is without consumers most of the time, and is growing only if it does so from one visit to the next. */
const absenceCoversRise = ({ role, activity: { presence, rise } }: QueueFacts): boolean =>
  role !== "polled" || (presence.absence?.seconds ?? 0) >= rise.seconds / 2;

const stallCoversRise = ({ activity: { stall, rise } }: QueueFacts): boolean =>
  stall.seconds > 0 && stall.seconds >= rise.seconds - rise.unsureSeconds - STATISTICS_LAG_SECONDS * 1.5;

/** What a consumer takes while it acks nothing piles up as a leak does. */
const stallCoversLeak = ({ activity }: QueueFacts): boolean =>
  2 * longestStallSeconds(activity) >= (activity.unackedFloor?.seconds ?? Infinity);

const isOnlyForecast = ({ value, limit }: Measure): boolean => (value ?? 0) < (limit ?? 0);

/** The sources know best how long consumers may be away, or at work on one message. */
const ON_ONE_QUEUE: readonly OnOneQueue[] = [
  { sources: ["no-consumers"], targets: ["depth-growth"], when: absenceCoversRise },
  { sources: ["stuck-consumer"], targets: ["depth-growth"], when: stallCoversRise },
  { sources: ["retry-rate", "unacked-leak"], targets: ["depth-growth"], when: () => true },
  { sources: ["stuck-consumer"], targets: ["unacked-leak"], when: stallCoversLeak, whileFiring: true },
  { sources: ["job-cut-off"], targets: ["stuck-consumer"], when: ({ activity }) => (activity.cutOff?.times ?? 0) > 1, whileFiring: true },
  { sources: ["stream-reader-stopped"], targets: ["depth-growth"], when: () => true },
  { sources: ["no-consumers"], targets: ["near-limit"], when: (facts, target) => absenceCoversRise(facts) && isOnlyForecast(target) },
  { sources: ["stuck-consumer"], targets: ["near-limit"], when: (facts, target) => stallCoversRise(facts) && isOnlyForecast(target) },
];

/** What a queue shows when its consumers have been cut off. */
const OF_LOST_CONSUMERS = [
  "job-cut-off",
  "no-consumers",
  "min-consumers",
  "depth-growth",
  "depth",
  "oldest-age",
  "near-limit",
  "unacked-saturation",
];
/** What a queue shows when it does not work, or has only just started to again. */
const OF_STOPPED_QUEUE = [...OF_LOST_CONSUMERS, "stuck-consumer", "redelivery-loop", "queue-silent", "queue-missing"];
/** What follows when publishes are held up. Consumers that publish as they work stop too. */
const OF_HELD_PUBLISHES = ["confirms-stalled", "queue-silent", "stuck-consumer", "unacked-saturation", "oldest-age"];
/** What follows from an alarm: clients that time out reconnect, and shovels are publishers too. */
const OF_BLOCKING = [...OF_HELD_PUBLISHES, "publishers-blocked", "publisher-gone", "connection-churn", "link-down"];
const OF_NODE_LOSS = ["node-down", "partition", "cluster-unreachable", "blind-spot", "queue-unavailable", "quorum-at-risk"];
/** A node's clients lose their connections, and its transient queues and their bindings go with it. */
const OF_NODE_CHANGE = [...OF_STOPPED_QUEUE, "confirms-stalled", "publisher-gone", "connection-churn", "unroutable", "link-down"];

const sameVhost = (source: LocalSubject, target: LocalSubject): boolean => source.vhost === target.vhost;
const sameQueue = (source: LocalSubject, target: LocalSubject): boolean => sameVhost(source, target) && source.name === target.name;

function followsNodeChange(_source: LocalSubject, target: LocalSubject, facts: ClusterFacts): boolean {
  const { nodes, now } = facts;
  return (
    nodes.all.some(({ node }) => node.state === "unresponsive") ||
    within(ROLLING_DEPLOY_SECONDS, nodes.changedAt, now) ||
    livesOnLostNode(target, facts)
  );
}

/** A node's clients are cut off at once, and that shows as soon as the statistics have settled. */
function beganWithNodeChange(target: LocalSubject, since: number, facts: ClusterFacts): boolean {
  const changes = [facts.nodes.changedAt, ...facts.nodes.all.flatMap(({ leftAt, changedAt }) => [leftAt, changedAt])];
  return livesOnLostNode(target, facts) || changes.some((at) => at !== null && Math.abs(since - at) <= (ROLLING_DEPLOY_SECONDS / 4) * 1000);
}

function livesOnLostNode(target: LocalSubject, { nodes, queueStates }: ClusterFacts): boolean {
  const home = queueStates.queues[subjectKey(target)]?.queue.node;
  return nodes.all.some(({ node, lostAt }) => lostAt !== null && node.name === home);
}

const isQueueOfLink = (source: LocalSubject, target: LocalSubject, { links }: ClusterFacts): boolean =>
  sameVhost(source, target) &&
  (links.all ?? []).some(({ link }) => link.vhost === source.vhost && linkName(link) === source.name && link.queue === target.name);

const isStarvedBy = (source: LocalSubject, target: LocalSubject, { services }: ClusterFacts): boolean =>
  services.departures.some(
    ({ service, starved }) => service === source.name && starved?.some((queue) => sameQueue(queueSubject(queue), target)),
  );

function lostBindingsTogether(source: LocalSubject, target: LocalSubject, { routes }: ClusterFacts): boolean {
  const [first, second] = [source, target].map(
    ({ vhost, name }) => routes.lost.findLast((binding) => binding.vhost === vhost && binding.destination === name)?.missedAt,
  );
  return first === undefined || second === undefined || Math.abs(first - second) < 60_000;
}

const FROM_CLUSTER: readonly FromCluster[] = [
  { sources: ["cluster-unreachable"], targets: ["blind-spot", "node-down", "partition"] },
  { sources: ["partition", "node-down"], targets: OF_NODE_LOSS },
  { sources: ["partition", "node-down"], targets: OF_NODE_CHANGE, when: followsNodeChange, plainly: beganWithNodeChange },
  {
    sources: ["node-resources"],
    targets: ["node-resources", ...OF_BLOCKING],
    when: (_source, _target, { nodes, now }) => within(60, nodes.alarmAt, now),
  },
  { sources: ["publishers-blocked"], targets: OF_BLOCKING },
  { sources: ["queue-unavailable"], targets: ["queue-unavailable", "quorum-at-risk"] },
  { sources: ["queue-unavailable"], targets: ["confirms-stalled"], when: sameVhost },
  { sources: ["queue-unavailable"], targets: OF_STOPPED_QUEUE, when: sameQueue },
  { sources: ["quorum-at-risk"], targets: ["quorum-at-risk"] },
  { sources: ["confirms-stalled"], targets: ["confirms-stalled"] },
  { sources: ["confirms-stalled"], targets: ["queue-silent"], when: sameVhost },
  { sources: ["publisher-gone"], targets: ["queue-silent"], when: isStarvedBy },
  { sources: ["link-down"], targets: [...OF_LOST_CONSUMERS, "queue-silent"], when: isQueueOfLink },
  { sources: ["queue-expiry"], targets: [...OF_LOST_CONSUMERS, "queue-missing"], when: sameQueue },
  { sources: ["restart-loss"], targets: ["restart-loss"] },
  { sources: ["unroutable"], targets: ["queue-silent", "queue-missing"], when: sameQueue },
  { sources: ["unroutable"], targets: ["unroutable"], when: lostBindingsTogether },
];

export const inhibitsOnQueue = (source: string, isFiring: boolean, target: string, facts: QueueFacts, measure: Measure): boolean =>
  ON_ONE_QUEUE.some(
    ({ sources, targets, when, whileFiring }) =>
      sources.includes(source) && targets.includes(target) && (!isFiring || whileFiring) && when(facts, measure),
  );

export const canInhibitAcrossCluster = (rule: string): boolean => FROM_CLUSTER.some(({ sources }) => sources.includes(rule));

interface RuleOnSubject {
  rule: string;
  subject: LocalSubject;
}

export const inhibitsAcrossCluster = (source: RuleOnSubject, target: RuleOnSubject, facts: ClusterFacts): boolean =>
  FROM_CLUSTER.some(
    ({ sources, targets, when }) =>
      sources.includes(source.rule) && targets.includes(target.rule) && (when?.(source.subject, target.subject, facts) ?? true),
  );

/** Whether these sources inhibit the target only because it came soon after them. */
export function isCoincident(sources: RuleOnSubject[], target: RuleOnSubject, since: number, facts: ClusterFacts): boolean {
  const rows = FROM_CLUSTER.filter(
    (row) =>
      row.targets.includes(target.rule) &&
      sources.some(({ rule, subject }) => row.sources.includes(rule) && (row.when?.(subject, target.subject, facts) ?? true)),
  );
  return rows.length > 0 && !rows.some(({ plainly }) => plainly?.(target.subject, since, facts) ?? true);
}
