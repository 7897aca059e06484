/** Fills a poll from the Prometheus plugin, where the management statistics are off or cannot be read. */
import { list } from "@/lib/text/quantities";
import { spot } from "@/lib/rabbitmq/blind-spots";
import { ADD_PLUGIN } from "@/lib/rabbitmq/fixes";
import { readQueue } from "@/lib/rabbitmq/management/replies/queues";
import type { ManagementSource, Parts } from "@/lib/rabbitmq/management/source";
import type { PluginSource } from "@/lib/rabbitmq/prometheus/source";
import { NOT_ASKED, seen, valueOf } from "@/lib/rabbitmq/http/reading";
import type { BlindSpot, BrokerNode, Overview, Part, Queue } from "@/lib/rabbitmq/snapshot";

/** A node is unresponsive only after it has missed more than one scrape. */
const SILENT_MS = 4000;

interface Options {
  /** False while some node's scrape is still on its way. */
  isWhole: boolean;
  addUnlisted: boolean;
}

interface Filled {
  parts: Parts;
  blindSpots: BlindSpot[];
  /** Missing until the scrapes are whole. */
  coversEveryNode?: boolean;
}

export function fallBack(management: ManagementSource, plugin: PluginSource, parts: Parts, { isWhole, addUnlisted }: Options): Filled {
  const nodes = nodesOf(management, plugin, parts.nodes);
  const { scraped, failures } = plugin;
  const knowsNodes = parts.nodes.status === "seen" || (isWhole && scraped.size > 0);
  const withNodes = knowsNodes ? { ...parts, nodes: seen(nodes, "prometheus") } : parts;
  if (!isWhole) return { parts: { ...withNodes, queues: NOT_ASKED, channels: NOT_ASKED, overview: NOT_ASKED }, blindSpots: [] };

  const unscraped = nodes.filter(({ name, state }) => state !== "down" && !scraped.has(name));
  const isUnaccounted = parts.nodes.status !== "seen" && failures.some(({ node }) => !node);
  const everyNode = unscraped.length === 0 && !isUnaccounted && scraped.size > 0;
  // A node that hangs is an alert of its own, and asking its queues for their depth would hang too.
  const isNodesFault = management.nodes.isSlow && nodes.some(({ state }) => state !== "running");
  const coversEveryNode = everyNode || management.nodes.isSlow;
  const blindSpots = isNodesFault ? [] : findBlindSpots(plugin, parts, everyNode ? null : unscraped);
  if (scraped.size === 0) return { parts: withNodes, blindSpots, coversEveryNode };

  const listing = valueOf(parts.queues);
  const known = management.queues.list.value?.byKey ?? new Map<string, Queue>();
  const listed = listing ? known : new Map([...known].map(([key, queue]) => [key, withoutState(queue)]));
  const { rows, hasUnlistedBacklog } = plugin.queues.fill(listed, scraped, { addUnlisted, everyNode });
  if (hasUnlistedBacklog) management.queues.sweeps.hurry();
  const isTooLarge = parts.queues.status === "failed" && parts.queues.problem.kind === "too-large";
  const filled: Parts = {
    ...withNodes,
    overview: seen({ ...overviewOf(management, plugin, parts.overview), ...(everyNode ? plugin.traffic() : {}) }, "prometheus"),
    queues: isTooLarge ? parts.queues : seen({ complete: listing?.complete ?? false, rows }, "prometheus"),
    channels: everyNode ? seen(plugin.channels(), "prometheus") : parts.channels,
  };
  return { parts: filled, blindSpots, coversEveryNode };
}

/** Where the management API cannot tell, a node whose plugin has stopped answering while others answer is taken to be at fault. */
function nodesOf(management: ManagementSource, plugin: PluginSource, listed: Part<BrokerNode[]>): BrokerNode[] {
  const { scraped, failures } = plugin;
  const current = valueOf(listed);
  const states = new Map((current ?? management.nodes.list.value ?? []).map(({ name, state }) => [name, state]));
  for (const name of current ? [] : scraped.keys()) states.set(name, "running");
  const isInDoubt = scraped.size > 0 && (!current || management.nodes.isSlow);
  for (const { node, problem, since } of isInDoubt ? failures : []) {
    if (!node || states.get(node) === "down") continue;
    if (problem.kind === "unreachable") states.set(node, "down");
    else if (problem.kind === "timeout" && Date.now() - since > SILENT_MS) states.set(node, "unresponsive");
  }
  const measured = (name: string) =>
    current?.find((node) => node.name === name && node.memoryBytes !== null && node.state === states.get(name));
  return [...states].map(([name, state]) => measured(name) ?? plugin.node(name, state));
}

function overviewOf(management: ManagementSource, plugin: PluginSource, listed: Part<Overview>): Overview {
  if (listed.status === "seen") return listed.value;
  const [first] = plugin.scraped.values();
  const { version = null, clusterName = null } = first?.scrape ?? {};
  const unknown = {
    queueCount: null,
    connectionCount: null,
    consumerCount: null,
    published: null,
    unroutable: null,
    connectionsOpened: null,
    channelsOpened: null,
  };
  return { version, clusterName, managementUrl: management.addresses.current.target.base, ...unknown };
}

function findBlindSpots(plugin: PluginSource, { queues }: Parts, unscraped: BrokerNode[] | null): BlindSpot[] {
  const spots: BlindSpot[] = [];
  if (queues.status === "failed" && plugin.scraped.size > 0) {
    const message = `${queues.problem.message} Thump falls back on the Prometheus plugin, which knows no queue's settings, consumers or routes.`;
    spots.push({
      ...spot("management-api", { ...queues.problem, message }, "consumers", "connections", "links"),
      hidesQueues: true,
    });
  }
  // A cluster that answers nothing is an alert of its own.
  if (!unscraped || (queues.status === "failed" && spots.length === 0)) return spots;
  const [failure] = plugin.failures;
  const message = failure?.problem.message ?? `No metrics URL leads to ${list(unscraped.map(({ name }) => name))}.`;
  const problem = {
    message: `${message} Without every node's metrics, no message is counted.`,
    fix: failure?.problem.fix ?? ADD_PLUGIN,
  };
  return [...spots, { ...spot("metrics-missing", problem, "counters", "channels"), hidesQueues: true }];
}

/** Keeps a stale queue's identity and settings, and drops its state and counts. */
function withoutState({ vhost, name, type, node, members, settings }: Queue): Queue {
  return { ...(readQueue({ vhost, name, type, node }) as Queue), members, settings };
}
