/** Falls back on the Prometheus plugin while the management statistics are off or cannot be read. */
import { list } from "@/lib/text/quantities";
import { spot } from "@/lib/rabbitmq/blind-spots";
import { ADD_PLUGIN } from "@/lib/rabbitmq/fixes";
import { readQueue } from "@/lib/rabbitmq/management/replies/queues";
import type { ManagementSource, Parts } from "@/lib/rabbitmq/management/source";
import type { PluginSource } from "@/lib/rabbitmq/prometheus/source";
import { NOT_ASKED, seen, valueOf } from "@/lib/rabbitmq/http/reading";
import type { BlindSpot, BrokerNode, Overview, Part, Queue } from "@/lib/rabbitmq/snapshot";

/** The engine loses its rates at each switch of source, so the management API must fail for more than one poll first. */
const SWITCH_AFTER_MS = 8000;
/** A node is unresponsive only after it has missed more than one scrape. */
const SILENT_MS = 4000;

export class Fallback {
  /** Whether the plugin gave figures for every running node, when last needed. */
  coversEveryNode = true;
  blindSpots: BlindSpot[] = [];
  private failingSince: number | null = null;
  private hasSeenQueues = false;

  constructor(
    private readonly management: ManagementSource,
    private readonly plugin: PluginSource,
  ) {}

  get isNeeded(): boolean {
    if (!this.plugin.hasAddresses) return false;
    const { statisticsOff, countersOff } = this.management.overview.value ?? {};
    if (statisticsOff || countersOff) return true;
    return this.failingSince !== null && (!this.hasSeenQueues || Date.now() - this.failingSince >= SWITCH_AFTER_MS);
  }

  observe({ queues }: Parts): void {
    this.blindSpots = [];
    if (queues.status === "not-asked") return;
    this.hasSeenQueues ||= queues.status === "seen";
    this.failingSince = queues.status === "failed" && queues.problem.kind !== "too-large" ? (this.failingSince ?? Date.now()) : null;
  }

  /** `isWhole` is false while some node's scrape is still on its way. */
  fill(parts: Parts, isWhole: boolean): Parts {
    const nodes = this.nodes(parts.nodes);
    const { scraped, failures } = this.plugin;
    const knowsNodes = parts.nodes.status === "seen" || (isWhole && scraped.size > 0);
    const withNodes = knowsNodes ? { ...parts, nodes: seen(nodes, "prometheus") } : parts;
    if (!isWhole) return { ...withNodes, queues: NOT_ASKED, channels: NOT_ASKED, overview: NOT_ASKED };

    const unscraped = nodes.filter(({ name, state }) => state !== "down" && !scraped.has(name));
    const isUnaccounted = parts.nodes.status !== "seen" && failures.some(({ node }) => !node);
    const everyNode = unscraped.length === 0 && !isUnaccounted && scraped.size > 0;
    // A node that hangs is an alert of its own, and asking its queues for their depth would hang too.
    const isNodesFault = this.management.nodes.isSlow && nodes.some(({ state }) => state !== "running");
    this.coversEveryNode = everyNode || this.management.nodes.isSlow;
    this.blindSpots = isNodesFault ? [] : this.findBlindSpots(parts, everyNode ? null : unscraped);
    if (scraped.size === 0) return withNodes;

    const listing = valueOf(parts.queues);
    const known = this.management.queues.list.value?.byKey ?? new Map<string, Queue>();
    const listed = listing ? known : new Map([...known].map(([key, queue]) => [key, withoutState(queue)]));
    const { rows, hasUnlistedBacklog } = this.plugin.queues.fill(listed, scraped, { addUnlisted: !this.hasSeenQueues, everyNode });
    if (hasUnlistedBacklog) this.management.queues.sweeps.hurry();
    const isTooLarge = parts.queues.status === "failed" && parts.queues.problem.kind === "too-large";
    return {
      ...withNodes,
      overview: seen({ ...this.overview(parts.overview), ...(everyNode ? this.plugin.traffic() : {}) }, "prometheus"),
      queues: isTooLarge ? parts.queues : seen({ complete: listing?.complete ?? false, rows }, "prometheus"),
      channels: everyNode ? seen(this.plugin.channels(), "prometheus") : parts.channels,
    };
  }

  /** Where the management API cannot tell, a node whose plugin has stopped answering while others answer is taken to be at fault. */
  private nodes(listed: Part<BrokerNode[]>): BrokerNode[] {
    const { scraped, failures } = this.plugin;
    const current = valueOf(listed);
    const states = new Map((current ?? this.management.nodes.list.value ?? []).map(({ name, state }) => [name, state]));
    for (const name of current ? [] : scraped.keys()) states.set(name, "running");
    const isInDoubt = scraped.size > 0 && (!current || this.management.nodes.isSlow);
    for (const { node, problem, since } of isInDoubt ? failures : []) {
      if (!node || states.get(node) === "down") continue;
      if (problem.kind === "unreachable") states.set(node, "down");
      else if (problem.kind === "timeout" && Date.now() - since > SILENT_MS) states.set(node, "unresponsive");
    }
    const measured = (name: string) =>
      current?.find((node) => node.name === name && node.memoryBytes !== null && node.state === states.get(name));
    return [...states].map(([name, state]) => measured(name) ?? this.plugin.node(name, state));
  }

  private overview(listed: Part<Overview>): Overview {
    if (listed.status === "seen") return listed.value;
    const [first] = this.plugin.scraped.values();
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
    return { version, clusterName, managementUrl: this.management.addresses.current.target.base, ...unknown };
  }

  private findBlindSpots({ queues }: Parts, unscraped: BrokerNode[] | null): BlindSpot[] {
    const spots: BlindSpot[] = [];
    if (queues.status === "failed" && this.plugin.scraped.size > 0) {
      const message = `${queues.problem.message} Thump falls back on the Prometheus plugin, which knows no queue's settings, consumers or routes.`;
      spots.push({
        ...spot("management-api", { ...queues.problem, message }, "consumers", "connections", "links"),
        hidesQueues: true,
      });
    }
    // A cluster that answers nothing is an alert of its own.
    if (!unscraped || (queues.status === "failed" && spots.length === 0)) return spots;
    const [failure] = this.plugin.failures;
    const message = failure?.problem.message ?? `No metrics URL leads to ${list(unscraped.map(({ name }) => name))}.`;
    const problem = {
      message: `${message} Without every node's metrics, no message is counted.`,
      fix: failure?.problem.fix ?? ADD_PLUGIN,
    };
    return [...spots, { ...spot("metrics-missing", problem, "counters", "channels"), hidesQueues: true }];
  }
}

/** Keeps a stale queue's identity and settings, and drops its state and counts. */
function withoutState({ vhost, name, type, node, members, settings }: Queue): Queue {
  return { ...(readQueue({ vhost, name, type, node }) as Queue), members, settings };
}
