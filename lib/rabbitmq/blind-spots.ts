/** What Thump cannot see although the broker answers, and how to mend it. */
import { list, plural } from "@/lib/text/quantities";
import { problemOf } from "./http/fault";
import { ADD_PLUGIN, IN_BROKER_CONFIG, enablePlugin, grantMonitoring, grantVhosts } from "./fixes";
import type { ManagementSource, Parts } from "./management/source";
import type { BlindSpot, Data, Problem } from "./snapshot";

const MERELY_SLOW_MS = 30_000;

export function spot(id: string, { message, fix }: Pick<Problem, "message" | "fix">, ...missing: Data[]): BlindSpot {
  return { id, message, fix, hidesQueues: missing.includes("queues"), missing };
}

function hiddenQueues({ addresses, queues, routing, isRestricted }: ManagementSource): Pick<Problem, "message" | "fix"> | null {
  const { target } = addresses.current;
  const user = `The user ${JSON.stringify(target.username)}`;
  if (queues.coverage.hidden) {
    const { count, vhosts } = queues.coverage.hidden;
    const where = vhosts.length > 0 ? `the vhost${vhosts.length > 1 ? "s" : ""} ${list(vhosts)}` : "their vhost";
    return {
      message: `${user} cannot see ${plural(count, "queue")}, for want of a permission on ${where}.`,
      fix: grantVhosts(target, vhosts),
    };
  }
  // No queue is missed if the broker has none yet, or if the user lacks the monitoring tag and so is not told of other vhosts.
  const vhosts = routing.topology.value?.hiddenVhosts ?? [];
  if (!routing.seesNoVhost || queues.count > 0 || (vhosts.length === 0 && !isRestricted)) return null;
  return { message: `${user} has no permission on any vhost, and so can see no queue.`, fix: grantVhosts(target, vhosts) };
}

export function managementBlindSpots(source: ManagementSource, parts: Parts): BlindSpot[] {
  const { overview, nodes, queues, clients, routing, isRestricted } = source;
  if (overview.trouble && overview.trouble.problem.kind !== "broker-error") return [];
  const { target } = source.addresses.current;
  const sweepTrouble = queues.list.trouble;
  const spots: BlindSpot[] = [];

  if (parts.queues.status === "failed" && parts.queues.problem.kind === "too-large")
    spots.push(spot("too-large", parts.queues.problem, "queues"));
  else if (queues.list.value?.fault) spots.push(spot("partial-listing", problemOf(queues.list.value.fault), "queues"));
  else if (parts.queues.status === "seen" && sweepTrouble && Date.now() - sweepTrouble.since > MERELY_SLOW_MS)
    spots.push(spot("partial-listing", sweepTrouble.problem, "queues"));
  const hidden = hiddenQueues(source);
  if (hidden) spots.push(spot("hidden-queues", hidden, "queues"));
  if (isRestricted) {
    const message = `The user ${JSON.stringify(target.username)} lacks the monitoring tag, so nodes, links and other users' clients are hidden.`;
    const fix = grantMonitoring(target, source.tags.value);
    spots.push(spot("restricted-user", { message, fix }, "nodes", "links", "consumers", "channels", "connections"));
  }
  if (clients.consumers.lacksStreamLag) {
    const message = "The broker does not say how far its stream consumers lag.";
    spots.push(spot("stream-lag", { message, fix: enablePlugin("rabbitmq_stream_management") }));
  }
  const { consumers, channels, connections } = clients;
  const readings = {
    overview,
    nodes: nodes.list,
    consumers: consumers.list,
    channels,
    connections,
    topology: routing.topology,
    links: routing.links,
  };
  for (const part of Object.keys(readings) as (keyof typeof readings)[]) {
    const { problem, since = 0 } = readings[part].trouble ?? {};
    if (!problem || (isRestricted && problem.kind === "denied")) continue;
    if (problem.kind !== "timeout" || Date.now() - since > MERELY_SLOW_MS) spots.push(spot(part, problem, part));
  }
  return spots;
}

/** With the statistics off and no Prometheus plugin to fall back on, Thump sees only depths. */
export function statisticsBlindSpots({ overview }: ManagementSource, hasPlugin: boolean): BlindSpot[] {
  const { statisticsOff, countersOff } = overview.value ?? {};
  if (statisticsOff && hasPlugin) {
    const message = "The broker's management statistics are off, and the Prometheus plugin does not list consumers or connections.";
    const fix = `To see them, remove management_agent.disable_metrics_collector and management.disable_stats from ${IN_BROKER_CONFIG}.`;
    return [spot("no-client-lists", { message, fix }, "consumers", "connections")];
  }
  if (statisticsOff) {
    const message =
      "The broker's management statistics are off and there is no Prometheus plugin to fall back on, so Thump sees only each queue's depth.";
    const missing: Data[] = ["counters", "consumer-counts", "consumers", "channels", "connections", "overview", "node-figures"];
    return [{ ...spot("statistics-off", { message, fix: ADD_PLUGIN }, ...missing), hidesQueues: true }];
  }
  if (!countersOff || hasPlugin) return [];
  const message = "The broker counts no messages, since its management.rates_mode is none, so Thump judges by depth.";
  return [spot("counters-off", { message, fix: `Set management.rates_mode = basic in ${IN_BROKER_CONFIG}.` }, "counters", "channels")];
}
