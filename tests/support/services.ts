/** Gives the simulated broker's consumers named connections, and adds publishers, so that there are services to find. */
import { timeline } from "./timeline";

export const LOAD = { publishPerSecond: 10, consumers: 2, perConsumerPerSecond: 10, prefetch: 5 };

const connectionOn = (port: number) => `10.0.0.7:${port} -> 10.0.0.1:5672`;

interface Publisher {
  label: string;
  port: number;
  /** Its count of publishes is theirs, since it began. */
  queues: { row(): { counters: { publish: number | null } } }[];
  before: number;
  channels: number;
}

/** Changes snapshots. `labels` gives each queue's service; the nth consumers of all a service's queues share a connection. */
export function namedClients(labels: Record<string, string>) {
  let ports = 50_000;
  const clients = {
    labels,
    version: "1.2.0",
    /** Raise one to have that service reconnect. */
    generations: Object.create(null) as Record<string, number>,
    publishers: [] as Publisher[],
    publish(label: string, ...queues: Publisher["queues"]) {
      const publisher = { label, port: ports++, queues, before: totalOf(queues), channels: 1 };
      clients.publishers.push(publisher);
      return publisher;
    },
    close: (publisher: Publisher) => void (clients.publishers = clients.publishers.filter((other) => other !== publisher)),
    distort(snapshot) {
      const connections = new Map();
      const connect = (name: string, label: string) =>
        connections.set(name, {
          ...{ name, label, vhost: "/", host: "10.0.0.7", user: "app", node: null, protocol: "amqp-0-9-1", blocked: false },
          ...{ product: "Pika", version: clients.version, channelMax: 2047 },
        });
      const seen: Record<string, number> = {};
      for (const consumer of snapshot.consumers.value ?? []) {
        const label = labels[consumer.queue];
        if (!label) continue;
        const replica = (seen[consumer.queue] = (seen[consumer.queue] ?? 0) + 1);
        const port = 10_000 + Object.values(labels).indexOf(label) * 1000 + (clients.generations[label] ?? 0) * 100 + replica;
        const channel = snapshot.channels.value.find(({ name }) => name === consumer.channel);
        consumer.connection = channel.connection = connectionOn(port);
        connect(consumer.connection, label.replace("*", String(port)));
      }
      for (const { label, port, queues, before, channels } of clients.publishers) {
        const connection = connectionOn(port);
        connect(connection, label);
        for (let number = 1; number <= channels; number++)
          snapshot.channels.value.push({
            ...{ name: `${connection} (${number})`, vhost: "/", connection, host: "10.0.0.7", node: null, consumers: 0, globalPrefetch: 0 },
            ...{
              unacked: 0,
              confirms: false,
              transactional: false,
              unconfirmed: 0,
              confirm: null,
              deliver: null,
              ack: null,
              unroutable: null,
            },
            publish: number === 1 ? totalOf(queues) - before : null,
          });
      }
      snapshot.connections = { status: "seen", at: snapshot.at, source: "management", value: [...connections.values()] };
      return snapshot;
    },
  };
  return clients;
}

const totalOf = (queues: Publisher["queues"]) => queues.reduce((sum, queue) => sum + (queue.row().counters.publish ?? 0), 0);

/** The queues that `labels` names, each with `LOAD`. */
export function servicesTimeline(labels: Record<string, string>, options = {}) {
  const watch = timeline(options);
  const clients = namedClients(labels);
  watch.distort = clients.distort;
  watch.keepViews = false;
  const queues = Object.fromEntries(Object.keys(labels).map((name) => [name, watch.broker.declare({ name }).set(LOAD)]));
  return { watch, clients, queues };
}
