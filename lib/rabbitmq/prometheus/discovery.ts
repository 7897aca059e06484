/** Finds each node's Prometheus plugin, at the port that the overview lists, on the node's own host or on one that the user named. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@/lib/rabbitmq/http/client";
import { until } from "@/lib/rabbitmq/http/reading";
import { getNodes } from "@/lib/rabbitmq/management/replies/nodes";
import type { PluginPort } from "@/lib/rabbitmq/management/replies/overview";
import type { BrokerNode } from "@/lib/rabbitmq/snapshot";
import { SLOWEST_STATISTICS_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { getIdentity } from "./scrape";

const LOOK_AGAIN_MS = 300_000;
const ANSWER_MS = 4000;
const COMPARE_EVERY_MS = 1000;
const MOST_LAG_SECONDS = SLOWEST_STATISTICS_SECONDS + STATISTICS_LAG_SECONDS;

interface Options {
  /** The hosts of the management URLs. */
  hosts: string[];
  /** A client that sends no credentials. */
  clientFor(url: string): Client;
  management(): Client;
  onFound(clients: Client[]): void;
}

export class PluginDiscovery {
  /** By node. */
  private found = new Map<string, Client>();
  private last = { at: -Infinity, ports: "", isOver: true };
  private readonly trying = new Set<Client>();
  private readonly closing = new AbortController();

  constructor(private readonly options: Options) {}

  /** Looks in the background when the ports or the running nodes change, and now and then anyway. */
  follow(pluginPorts: PluginPort[], nodes: BrokerNode[]): void {
    const running = nodes.filter(({ state }) => state !== "down");
    // A node that has only just started gives no uptime to check its plugin by.
    if (running.some(({ uptimeSeconds }) => uptimeSeconds === null)) return;
    const names = running.map(({ name }) => name).sort();
    const listed = pluginPorts.filter(({ node }) => names.includes(node));
    const ports = String([names, listed.map(({ node, port }) => `${node}:${port}`).sort()]);
    if (!this.last.isOver || (ports === this.last.ports && Date.now() - this.last.at < LOOK_AGAIN_MS)) return;
    this.last = { at: Date.now(), ports, isOver: false };
    const away = nodes.filter(({ state }) => state === "down").map(({ name }) => name);
    void this.search(listed, names, away).finally(() => (this.last.isOver = true));
  }

  close(): void {
    this.closing.abort();
    for (const client of this.trying) client.abortAll();
  }

  private async search(listed: PluginPort[], names: string[], away: string[]): Promise<void> {
    const { hosts, clientFor, onFound } = this.options;
    const urlOf = ({ scheme, port }: PluginPort, host: string) => `${scheme}://${host}:${port}`;
    // A node's own host comes first, since a named one may be a load balancer.
    const own = listed.map((port) => urlOf(port, port.node.replace(/.*@/s, "")));
    const urls = new Set([...own, ...listed.flatMap((port) => hosts.map((host) => urlOf(port, host)))]);
    const inUse = [...this.found.values()];
    const clients = [...urls].map(clientFor).map((made) => inUse.find(({ target }) => target.base === made.target.base) ?? made);
    for (const client of clients) this.trying.add(client);
    const nodes = await Promise.all(clients.map((client) => this.nodeAt(client).catch(() => undefined)));
    // A message is counted on its channel's node, so some nodes' figures without the rest are of no use.
    const isWhole = names.every((name) => nodes.includes(name));
    // A node that is down keeps its address, so that no poll goes without counts when it returns.
    this.found = new Map([...this.found].filter(([name]) => isWhole && away.includes(name)));
    for (const name of isWhole ? names : []) this.found.set(name, clients[nodes.indexOf(name)] as Client);
    const kept = [...this.found.values()];
    for (const client of clients) if (!kept.includes(client)) client.abortAll();
    this.trying.clear();
    if (!this.closing.signal.aborted) onFound(kept);
  }

  /**
   * Which node of this cluster answers there, if any. Names do not tell, since two copies of one set-up share them. But the management
   * API repeats the very uptimes that the plugin gives, to the millisecond, a round of statistics later. Now and then it skips one.
   */
  private async nodeAt(client: Client): Promise<string | undefined> {
    const uptimesGiven = new Set<number>();
    for (const endsAt = Date.now() + MOST_LAG_SECONDS * 1000; Date.now() < endsAt;) {
      const nodes = await getNodes(this.options.management());
      const { node, uptimeSeconds = NaN } = (await until(Date.now() + ANSWER_MS, getIdentity(client))) ?? {};
      const knownSeconds = nodes.find(({ name }) => name === node)?.uptimeSeconds ?? NaN;
      if (!node || this.found.get(node) === client || uptimesGiven.add(uptimeSeconds).has(knownSeconds)) return node;
      if (!(uptimeSeconds > knownSeconds && uptimeSeconds < knownSeconds + MOST_LAG_SECONDS)) return undefined;
      await sleep(COMPARE_EVERY_MS, undefined, { signal: this.closing.signal });
    }
    return undefined;
  }
}
