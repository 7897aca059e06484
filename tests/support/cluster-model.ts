/** A cluster on a virtual clock, for the cluster rules: change its fields, `run` it, and read what the engine said. */
import type { IncidentEvent } from "@/lib/engine/incidents/incident";
import { newState } from "@/lib/engine/state";
import { type Tick, step } from "@/lib/engine/step";
import type { Binding, BlindSpot, BrokerNode, Channel, Link, Part, Problem, Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import { policyOf } from "./config";
import { seededRandom } from "./traffic/random";

type PartName = Exclude<keyof Snapshot, "cluster" | "at" | "blindSpots">;

export interface ModelPublisher {
  label: string;
  routedPerSecond: number;
  unroutablePerSecond: number;
  /** While false its publishes pile up unconfirmed, as far as `window`. */
  confirming: boolean;
  window: number;
  inFlight: number;
  blocked: boolean;
  /** False for channels too short-lived to be listed. */
  listed: boolean;
  channel: Channel;
  countedAt: number;
}

export const GB = 1e9;
export const EVERY_PART: PartName[] = ["overview", "queues", "consumers", "channels", "connections", "nodes", "topology", "links"];
const START = Date.UTC(2026, 0, 5);
const DEFAULTS = policyOf();

const nodeNamed = (name: string): BrokerNode => ({
  ...{ name, state: "running", uptimeSeconds: 86_400, partitionedFrom: [] },
  ...{
    memoryBytes: 0.2 * GB,
    memoryLimitBytes: GB,
    memoryAlarm: false,
    diskFreeBytes: 50 * GB,
    diskFreeLimitBytes: 2 * GB,
    diskAlarm: false,
  },
  ...{ descriptors: 100, descriptorLimit: 10_000 },
});

export class ClusterModel {
  nodes = ["a", "b", "c"].map(nodeNamed);
  queues: Queue[] = [];
  publishers: ModelPublisher[] = [];
  bindings: Binding[] = [];
  exchanges = [{ vhost: "/", name: "shop", type: "direct", alternateExchange: null as string | null }];
  links: Link[] = [];
  /** Null leaves them unlisted. */
  consumers: [] | null = null;
  idleChannels: Channel[] = [];
  beforeEachPoll = (): unknown => undefined;
  blindSpots: BlindSpot[] = [];
  failures: Partial<Record<PartName, Problem>> = {};
  openedPerSecond = { connections: 0, channels: 0 };
  totals = { published: 0, unroutable: 0, connectionsOpened: 50, channelsOpened: 50 };
  statisticsSeconds = 5;
  seconds = 0;
  state = newState("prod");
  /** Copies, each with its time in seconds since the start. */
  events: (IncidentEvent & { seconds: number })[] = [];
  tick!: Tick;
  private readonly random;
  private readonly policy;
  private opened = 0;

  constructor({ config = "", seed = 1 } = {}) {
    this.policy = config ? policyOf(config) : DEFAULTS;
    this.random = seededRandom(seed);
  }

  node = (name: string) => this.nodes.find((node) => node.name === name)!;

  /** An empty queue with a consumer, on node a, or with `members` a quorum queue. */
  queue(name: string, more: Partial<Queue> = {}, settings: Partial<Queue["settings"]> = {}) {
    const queue: Queue = {
      ...{
        vhost: "/",
        name,
        type: more.members ? "quorum" : "classic",
        state: "running",
        node: "a",
        members: null,
        online: more.members ?? null,
      },
      ...{ ready: 0, unacked: 0, readyBytes: 0, consumers: 1, headTimestampSeconds: null },
      counters: { publish: null, deliver: null, deliverNoAck: null, get: null, getNoAck: null, getEmpty: null, ack: null, redeliver: null },
      settings: {
        ...{ durable: true, exclusive: false, autoDelete: false, singleActiveConsumer: false, overflow: "drop-head" },
        ...{ expiresSeconds: null, ttlSeconds: null, maxLength: null, maxLengthBytes: null, deadLetterExchange: null },
        ...{ deadLetterRoutingKey: null, deliveryLimit: null, maxPriority: null, consumerTimeoutSeconds: null, ...settings },
      },
      ...more,
    };
    this.queues.push(queue);
    return queue;
  }

  publisher(label: string, more: Partial<ModelPublisher> = {}) {
    const connection = `10.0.0.7:${40_000 + this.opened++} -> 10.0.0.1:5672`;
    const channel: Channel = {
      ...{ name: `${connection} (1)`, vhost: "/", connection, host: "10.0.0.7", node: "a", consumers: 0, globalPrefetch: 0, unacked: 0 },
      ...{ confirms: true, transactional: false, unconfirmed: 0, publish: null, deliver: null, confirm: null, ack: null, unroutable: null },
    };
    const habits = {
      routedPerSecond: 0,
      unroutablePerSecond: 0,
      confirming: true,
      window: Infinity,
      inFlight: 0,
      blocked: false,
      listed: true,
    };
    const publisher = { label, ...habits, channel, countedAt: this.seconds - this.random.between(0, 5), ...more };
    this.publishers.push(publisher);
    return publisher;
  }

  close(publisher: ModelPublisher) {
    this.publishers = this.publishers.filter((other) => other !== publisher);
  }

  bind(queue: string, routingKey = queue) {
    this.bindings = [...this.bindings, { vhost: "/", source: "shop", destination: queue, destinationKind: "queue", routingKey }];
  }

  unbind(queue: string) {
    this.bindings = this.bindings.filter(({ destination }) => destination !== queue);
  }

  fail(parts: PartName[], kind: Problem["kind"] = "unreachable") {
    for (const part of parts) this.failures[part] = { kind, message: `http://rabbit:15672 failed: ${kind}`, fix: "Check the address." };
  }

  /** Polls about every 5 s. `each` runs before a poll. */
  run(seconds: number, each?: () => void) {
    for (const end = this.seconds + seconds; this.seconds < end;) {
      const elapsed = 5 * (Math.round(this.seconds / 5) + 1) + this.random.between(0, 0.3) - this.seconds;
      this.seconds += elapsed;
      each?.();
      this.beforeEachPoll();
      this.totals.connectionsOpened += this.arrivals(this.openedPerSecond.connections * elapsed);
      this.totals.channelsOpened += this.arrivals(this.openedPerSecond.channels * elapsed);
      for (const publisher of this.publishers) this.count(publisher);
      const snapshot = this.snapshot();
      this.tick = step(this.state, snapshot, { policy: this.policy, silences: [], acknowledgements: [] }, snapshot.at);
      for (const event of this.tick.events) this.events.push({ ...structuredClone(event), seconds: this.seconds });
    }
  }

  /** The rules that are firing, a list for each open incident. */
  open = () => this.tick.incidents.map(({ alerts }) => [...new Set(alerts.filter(({ ended }) => !ended).map(({ rule }) => rule))]);

  /** What woke someone, as "rule severity". */
  pages = () =>
    this.events
      .filter(({ kind, incident }) => (kind === "opened" || kind === "escalated") && incident.quiet === null)
      .map(({ incident }) => `${incident.alerts[0].rule} ${incident.severity}`);

  /** The open alert of a rule. */
  alert = (rule: string) => this.tick.incidents.flatMap(({ alerts }) => alerts).find((alert) => alert.rule === rule && !alert.ended)!;

  /** As on a broker, a channel's figures move in steps that are out of phase with the polls. */
  private count(publisher: ModelPublisher) {
    const seconds = Math.floor((this.seconds - publisher.countedAt) / this.statisticsSeconds) * this.statisticsSeconds;
    if (seconds === 0) return;
    publisher.countedAt += seconds;
    const { channel, confirming, window, inFlight } = publisher;
    const unroutable = this.arrivals(publisher.unroutablePerSecond * seconds);
    const wanted = publisher.blocked ? 0 : unroutable + this.arrivals(publisher.routedPerSecond * seconds);
    const sent = confirming ? wanted : Math.min(wanted, window - channel.unconfirmed!);
    if (sent === 0 && channel.publish === null) return;
    const publish = (channel.publish ?? 0) + sent;
    const confirm = confirming ? Math.max(0, publish - inFlight) : (channel.confirm ?? 0);
    publisher.channel = {
      ...channel,
      publish,
      confirm,
      unconfirmed: publish - confirm,
      unroutable: (channel.unroutable ?? 0) + unroutable,
    };
    this.totals.published += sent;
    this.totals.unroutable += unroutable;
  }

  private arrivals(mean: number) {
    if (mean > 30) return Math.round(mean + Math.sqrt(6 * mean) * (this.random.between(0, 1) - this.random.between(0, 1)));
    let arrived = 0;
    if (mean > 0) for (let time = this.random.gap(); time < mean; time += this.random.gap()) arrived++;
    return arrived;
  }

  snapshot(): Snapshot {
    const at = START + Math.round(this.seconds * 1000);
    const part = <T>(name: PartName, value: T): Part<T> => {
      const problem = this.failures[name];
      return problem ? { status: "failed", at, problem } : { status: "seen", at, source: "management", value };
    };
    const listed = this.publishers.filter((publisher) => publisher.listed);
    const about = { version: "4.2.5", clusterName: "prod", managementUrl: "http://rabbit:15672" };
    const connectionOf = ({ label, blocked, channel: { connection, vhost, host, node } }: ModelPublisher) =>
      ({ name: connection!, vhost, label, host, user: "app", node, protocol: "amqp-0-9-1", blocked }) as const;
    return {
      cluster: "prod",
      at,
      overview: part("overview", { ...about, queueCount: this.queues.length, connectionCount: listed.length, ...this.totals }),
      queues: part("queues", { complete: true, rows: this.queues.map((queue) => ({ ...queue })) }),
      consumers: this.failures.consumers || this.consumers ? part("consumers", []) : { status: "not-asked" },
      channels: part("channels", listed.map(({ channel }) => channel).concat(this.idleChannels)),
      connections: part("connections", listed.map(connectionOf)),
      nodes: part(
        "nodes",
        this.nodes.map((node) => ({ ...node })),
      ),
      topology: part("topology", { exchanges: this.exchanges, bindings: this.bindings, mirroringPolicies: [] }),
      links: part("links", this.links),
      blindSpots: this.blindSpots,
    };
  }
}
