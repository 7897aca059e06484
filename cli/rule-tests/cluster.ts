/** The nodes, links and publisher around a test's queues, for the rules on the whole cluster. */
import type { BrokerNode, Channel, Connection, Part, Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import type { BrokerChange, RuleTest } from "./schema";

const GIGABYTE = 1e9;
const DISK_LIMIT_BYTES = 2 * GIGABYTE;
const DESCRIPTOR_LIMIT = 10_000;
const PUBLISHER = { name: "publisher", vhost: "/", host: "publisher" };

const HEALTHY: Required<Omit<BrokerChange, "at">> = {
  reachable: true,
  down: [],
  partitioned: [],
  memory: 0.2,
  disk_free: 100 * GIGABYTE,
  descriptors: 0.01,
  unroutable: 0,
  connections_opened: 0,
  confirms: true,
  links_down: [],
};

export class ModelCluster {
  private now = HEALTHY;
  private readonly totals = { unroutable: 0, opened: 0, confirmed: 0 };
  private readonly links: string[];

  constructor(private readonly test: RuleTest) {
    this.links = [...new Set(test.broker.flatMap(({ links_down = [] }) => links_down))];
  }

  apply(change: BrokerChange): void {
    this.now = { ...this.now, ...change };
  }

  private get isBlocked(): boolean {
    return this.now.memory >= 1 || this.now.disk_free <= DISK_LIMIT_BYTES;
  }

  advance(seconds: number): void {
    if (!this.isBlocked) this.totals.unroutable += this.now.unroutable * seconds;
    this.totals.opened += this.now.connections_opened * seconds;
  }

  /** Memory, disk and descriptors change on the first node only. */
  private node(name: string, index: number): BrokerNode {
    const { down, partitioned } = this.now;
    const { memory, disk_free, descriptors } = index === 0 ? this.now : HEALTHY;
    return {
      name,
      state: down.includes(name) ? "down" : "running",
      uptimeSeconds: 86_400,
      memoryBytes: memory * GIGABYTE,
      memoryLimitBytes: GIGABYTE,
      memoryAlarm: memory >= 1,
      diskFreeBytes: disk_free,
      diskFreeLimitBytes: DISK_LIMIT_BYTES,
      diskAlarm: disk_free <= DISK_LIMIT_BYTES,
      descriptors: Math.round(descriptors * DESCRIPTOR_LIMIT),
      descriptorLimit: DESCRIPTOR_LIMIT,
      partitionedFrom: this.test.nodes.filter((other) => partitioned.includes(other) !== partitioned.includes(name)),
    };
  }

  /** A classic queue lives on one node, and the others on all. */
  private placed(queue: Queue): Queue {
    const { nodes, queues } = this.test;
    const home = queues.find(({ name, vhost }) => name === queue.name && vhost === queue.vhost)?.node ?? nodes[0] ?? null;
    const members = queue.type === "classic" ? null : nodes;
    const online = (members ?? nodes.filter((name) => name === home)).filter((name) => !this.now.down.includes(name));
    const isUp = online.length > (members?.length ?? 1) / 2;
    const figures = isUp ? {} : { state: members ? ("minority" as const) : ("down" as const), ready: null, unacked: null, consumers: null };
    return { ...queue, node: (isUp && !online.includes(home ?? "") && online[0]) || home, members, online: members && online, ...figures };
  }

  private publisher(routed: number): { channel: Channel; connection: Connection } {
    const unroutable = Math.floor(this.totals.unroutable);
    const publish = routed + unroutable;
    if (this.now.confirms) this.totals.confirmed = publish;
    const { confirmed } = this.totals;
    const node = this.test.nodes.find((name) => !this.now.down.includes(name)) ?? null;
    const consuming = { consumers: 0, globalPrefetch: 0, unacked: 0, deliver: null, ack: null };
    const publishing = { confirms: true, transactional: false, unconfirmed: publish - confirmed, publish, confirm: confirmed, unroutable };
    return {
      channel: { ...PUBLISHER, connection: PUBLISHER.name, node, ...consuming, ...publishing },
      connection: { ...PUBLISHER, label: PUBLISHER.name, user: null, node, protocol: "amqp-0-9-1", blocked: this.isBlocked },
    };
  }

  /** A snapshot of the queues alone, with the rest filled in. */
  around(snapshot: Snapshot): Snapshot {
    const { at, queues, channels } = snapshot;
    const problem = { kind: "unreachable", message: "The broker does not answer.", fix: "Check the broker." } as const;
    const part = <Value>(value: Value): Part<Value> =>
      this.now.reachable ? { status: "seen", at, source: "management", value } : { status: "failed", at, problem };
    const rows = queues.status === "seen" ? queues.value.rows : [];
    const { channel, connection } = this.publisher(rows.reduce((sum, { counters }) => sum + (counters.publish ?? 0), 0));
    const opened = Math.floor(this.totals.opened);
    const counts = { queueCount: rows.length, connectionCount: 1, consumerCount: null, connectionsOpened: opened, channelsOpened: opened };
    const link = (name: string) => ({
      kind: "shovel" as const,
      vhost: "/",
      name,
      queue: null,
      up: !this.now.links_down.includes(name),
      reason: null,
    });
    return {
      ...snapshot,
      overview: part({
        version: null,
        clusterName: null,
        managementUrl: "",
        published: channel.publish,
        unroutable: channel.unroutable,
        ...counts,
      }),
      queues: part({ complete: true, rows: rows.map((row) => this.placed(row)) }),
      consumers: this.now.reachable ? snapshot.consumers : part([]),
      channels: part([...(channels.status === "seen" ? channels.value : []), channel]),
      connections: part([connection]),
      nodes: part(this.test.nodes.map((name, index) => this.node(name, index))),
      links: part(this.links.map(link)),
    };
  }
}
