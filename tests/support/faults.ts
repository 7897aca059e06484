/** For each rule, a way to make it fire. */
import { ClusterModel, GB } from "./cluster-model";
import { timeline } from "./timeline";

export const STEADY = { publishPerSecond: 60, consumers: 4, perConsumerPerSecond: 20, prefetch: 20 };

export interface QueueFault {
  rule: string;
  name: string;
  /** Config of the queue `orders`, by rule. */
  rules?: Record<string, unknown>;
  declare?: object;
  load?: object;
  /** Changes each snapshot once the fault has begun. `seconds` counts from then. */
  distort?(snapshot, seconds: number): void;
}

const toDead = { deadLetterTo: "orders.dead" };
const overload = { publishPerSecond: 160 };

/** Makes some of the messages that the first consumer has acked stay unacked. */
export function holdBack({ queues, channels }, messages: number) {
  const [[queue], [channel]] = [queues.value.rows, channels.value];
  for (const holder of [queue, channel]) holder.unacked += messages;
  for (const counters of [queue.counters, channel]) counters.ack -= messages;
}

/** Puts the consumers on other channels for each attempt. */
export function reopenChannels({ consumers, channels }, attempt: number) {
  for (const consumer of consumers.value) consumer.channel += ` (${attempt})`;
  for (const channel of channels.value) channel.name += ` (${attempt})`;
}

export const QUEUE_FAULTS: QueueFault[] = [
  { rule: "no-consumers", name: "all consumers leave", load: { consumers: 0 } },
  { rule: "stuck-consumer", name: "all consumers hang", load: { hung: 4 } },
  { rule: "stuck-consumer", name: "one of four consumers hangs", load: { hung: 1, perConsumerPerSecond: 40 } },
  { rule: "redelivery-loop", name: "a message is requeued for ever", load: { requeuePerSecond: 10 } },
  { rule: "message-loss", name: "rejects have nowhere to go", load: { rejectShare: 0.25 } },
  { rule: "message-loss", name: "max-length drops the head", declare: { settings: { maxLength: 100 } }, load: overload },
  { rule: "dead-letter-rate", name: "rejects rise", declare: toDead, load: { rejectShare: 0.25 } },
  { rule: "dead-letter-rate", name: "failures go to an error queue", load: { errorShare: 0.25, errorQueue: "orders_error" } },
  {
    rule: "min-consumers",
    name: "a consumer leaves",
    rules: { "min-consumers": { warning: 4 } },
    load: { consumers: 3, perConsumerPerSecond: 40 },
  },
  { rule: "depth-growth", name: "consumers slow down", load: { perConsumerPerSecond: 3 } },
  {
    rule: "depth-growth",
    name: "a stream's reader falls behind",
    declare: { type: "stream" },
    distort(snapshot, seconds) {
      for (const consumer of snapshot.consumers.value) Object.assign(consumer, { channel: null, lag: seconds * 60 });
    },
  },
  {
    rule: "stream-reader-stopped",
    name: "a stream's readers hang",
    declare: { type: "stream" },
    distort(snapshot) {
      for (const channel of snapshot.channels.value) channel.unacked = STEADY.prefetch;
    },
  },
  { rule: "near-limit", name: "it fills up", declare: { settings: { maxLength: 40_000 } }, load: overload },
  { rule: "oldest-age", name: "work waits", rules: { "oldest-age": { warning: "20s" } }, load: overload },
  {
    rule: "oldest-age",
    name: "one consumer keeps a message",
    rules: { "oldest-age": { warning: "40s" } },
    load: { hung: 1, perConsumerPerSecond: 40 },
  },
  {
    rule: "unacked-saturation",
    name: "consumers are full",
    rules: { "unacked-saturation": { warning: "90%", for: "30s" } },
    load: overload,
  },
  {
    rule: "retry-rate",
    name: "consumers publish every message again",
    load: { publishPerSecond: 140 },
    distort(snapshot, seconds) {
      for (const channel of snapshot.channels.value) channel.publish = seconds * 20;
    },
  },
  {
    rule: "unacked-leak",
    name: "5% of messages are never acked",
    load: { prefetch: 0, perConsumerPerSecond: 200 },
    distort: (snapshot, seconds) => holdBack(snapshot, seconds * 3),
  },
  {
    rule: "consumer-timeout",
    name: "a Celery worker holds a countdown task",
    rules: { "consumer-timeout": { warning: "5%" } },
    load: { publishPerSecond: 0 },
    distort(snapshot) {
      holdBack(snapshot, 1);
      snapshot.consumers.value.push({ ...snapshot.consumers.value[0], queue: "celery@web-1.celery.pidbox", channel: null });
    },
  },
  {
    rule: "job-cut-off",
    name: "jobs outlast the consumer timeout",
    declare: { settings: { consumerTimeoutSeconds: 50 } },
    load: { hung: 4 },
    distort(snapshot, seconds) {
      const attempt = Math.floor(seconds / 60);
      reopenChannels(snapshot, attempt);
      const { counters } = snapshot.queues.value.rows[0];
      Object.assign(counters, { deliver: counters.deliver + attempt * 80, redeliver: attempt * 80 });
    },
  },
  { rule: "depth", name: "it gets deep", rules: { depth: { critical: 500 } }, load: overload },
  { rule: "queue-silent", name: "nothing arrives", rules: { "queue-silent": { for: "1m" } }, load: { publishPerSecond: 0 } },
];

/** `orders` after five healthy minutes, as its fault begins. `also` may change each snapshot further. */
export function beginQueueFault(fault: QueueFault, { seed = 1, rules = {} } = {}) {
  const config = JSON.stringify({ queues: [{ match: "orders", rules: { ...fault.rules, ...rules } }] });
  const watch = timeline({ seed, config });
  const orders = watch.broker.declare({ name: "orders", ...fault.declare }).set(STEADY);
  for (const name of ["orders.dead", "orders_error"]) watch.broker.declare({ name });
  watch.run(300);
  orders.set(fault.load ?? {});
  const run = { watch, orders, also: (snapshot) => void snapshot };
  watch.distort = (snapshot) => {
    fault.distort?.(snapshot, watch.seconds - 300);
    run.also(snapshot);
    return snapshot;
  };
  return run;
}

export interface ClusterFault {
  rule: string;
  config?: string;
  /** It does not last, so its alert ends after a fixed time. */
  isOverAtOnce?: true;
  /** Sets the healthy cluster up, and gives what breaks it. */
  prepare(cluster: ClusterModel): () => unknown;
}

const link = { kind: "shovel", vhost: "/", name: "to-backup", queue: null, up: false, reason: null } as const;
const hiding = { id: "hidden-queues", message: "12 queues are hidden", fix: "Grant a permission.", hidesQueues: true };

export const CLUSTER_FAULTS: ClusterFault[] = [
  {
    rule: "cluster-unreachable",
    prepare: (cluster) => () => cluster.fail(["overview", "queues", "consumers", "channels", "connections", "nodes", "topology", "links"]),
  },
  { rule: "partition", prepare: (cluster) => () => (cluster.node("a").partitionedFrom = ["b"]) },
  { rule: "node-down", prepare: (cluster) => () => (cluster.node("b").state = "down") },
  { rule: "node-resources", prepare: (cluster) => () => Object.assign(cluster.node("a"), { memoryAlarm: true, memoryBytes: GB }) },
  {
    rule: "publishers-blocked",
    prepare:
      (cluster, shop = cluster.publisher("shop", { routedPerSecond: 20 })) =>
      () =>
        (shop.blocked = true),
  },
  {
    rule: "queue-unavailable",
    prepare: (cluster) => {
      cluster.queue("orders", { node: "b" });
      return () => (cluster.node("b").state = "down");
    },
  },
  {
    rule: "quorum-at-risk",
    prepare: (cluster) => {
      cluster.queue("orders", { members: ["a", "b", "c"] });
      return () => (cluster.node("b").state = "down");
    },
  },
  { rule: "blind-spot", prepare: (cluster) => () => cluster.blindSpots.push(hiding) },
  {
    rule: "confirms-stalled",
    prepare:
      (cluster, shop = cluster.publisher("shop", { routedPerSecond: 20 })) =>
      () =>
        (shop.confirming = false),
  },
  { rule: "link-down", prepare: (cluster) => () => (cluster.links = [link]) },
  {
    rule: "unroutable",
    prepare: (cluster) => {
      const shop = cluster.publisher("shop", { routedPerSecond: 20 });
      cluster.queue("orders");
      cluster.bind("orders");
      return () => [cluster.unbind("orders"), Object.assign(shop, { routedPerSecond: 0, unroutablePerSecond: 20 })];
    },
  },
  {
    rule: "connection-churn",
    prepare: (cluster) => {
      cluster.publisher("shop", { routedPerSecond: 20 });
      return () => (cluster.openedPerSecond.connections = 20);
    },
  },
  {
    rule: "queue-expiry",
    prepare: (cluster) => {
      const orders = cluster.queue("orders");
      return () => Object.assign(orders, { ready: 121, consumers: 0, settings: { ...orders.settings, expiresSeconds: 900 } });
    },
  },
  {
    rule: "restart-loss",
    isOverAtOnce: true,
    prepare: (cluster) => {
      const orders = cluster.queue("orders", { ready: 121, consumers: 0 });
      return () => {
        const startedAt = cluster.seconds + 3;
        orders.ready = 0;
        cluster.beforeEachPoll = () => (cluster.node("a").uptimeSeconds = cluster.seconds - startedAt);
      };
    },
  },
  {
    rule: "channel-leak",
    prepare: (cluster) => {
      const { channel } = cluster.publisher("shop", { routedPerSecond: 20 });
      cluster.consumers = [];
      let leaked = 0;
      const leak = () => cluster.idleChannels.push(...Array.from({ length: 10 }, () => ({ ...channel, name: `leaked ${leaked++}` })));
      return () => (cluster.beforeEachPoll = leak);
    },
  },
  {
    rule: "connection-leak",
    prepare: (cluster) => {
      cluster.consumers = [];
      return () => (cluster.beforeEachPoll = () => Array.from({ length: 10 }, () => cluster.publisher("shop")));
    },
  },
  {
    rule: "publisher-gone",
    prepare: (cluster) => {
      const [shop, orders] = [cluster.publisher("shop", { routedPerSecond: 5 }), cluster.queue("orders")];
      cluster.consumers = [];
      cluster.beforeEachPoll = () => {
        const { publish } = shop.channel;
        orders.counters = { ...orders.counters, publish, deliver: publish, ack: publish };
      };
      return () => cluster.close(shop);
    },
  },
  {
    rule: "queue-missing",
    config: "queues: [{ match: orders, rules: { queue-missing: on } }]",
    prepare: (cluster) => {
      cluster.queue("orders");
      return () => (cluster.queues = []);
    },
  },
];

/** A cluster after five healthy minutes, as its fault begins. */
export function beginClusterFault({ config = "", prepare }: ClusterFault, { seed = 1, off = "" } = {}) {
  const cluster = new ClusterModel({ seed, config: `${config}\n${off && `rules: { ${off}: off }`}` });
  const begin = prepare(cluster);
  cluster.run(300);
  begin();
  return cluster;
}
