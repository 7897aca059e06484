/** Which of a broker's rows it takes to judge some of its queues. */
import type { Binding, Channel, Connection, Consumer, Exchange, Queue, QueueId } from "@/lib/rabbitmq/snapshot";
import { celeryWorkerOf } from "./client-names";

export type IsWanted = (vhost: string, name: string) => boolean;

interface ClientFilters {
  consumer(row: Consumer): boolean;
  channel(row: Channel): boolean;
  connection(row: Connection): boolean;
}

export function oneOf(queues: QueueId[]): IsWanted {
  const namesByVhost = new Map<string, Set<string>>();
  for (const { vhost, name } of queues) namesByVhost.set(vhost, (namesByVhost.get(vhost) ?? new Set<string>()).add(name));
  return (vhost, name) => namesByVhost.get(vhost)?.has(name) === true;
}

/** Their consumers, these consumers' connections and channels, whoever shares a channel, and what shows a connection to be Celery's. */
export function clientFilters(isWanted: IsWanted, consumers: Iterable<Consumer>): ClientFilters {
  const own = [...consumers].filter(({ vhost, queue }) => isWanted(vhost, queue));
  const [channels, connections] = [new Set(own.map(({ channel }) => channel)), new Set(own.map(({ connection }) => connection))];
  return {
    consumer: ({ vhost, queue, channel, connection }) =>
      isWanted(vhost, queue) ||
      (channel !== null && channels.has(channel)) ||
      (connections.has(connection) && Boolean(celeryWorkerOf(queue))),
    channel: ({ name, connection }) => channels.has(name) || connections.has(connection),
    connection: ({ name }) => connections.has(name),
  };
}

/** The ways into and out of `queues`. */
export function bindingFilter(queues: Queue[], exchanges: Exchange[], bindings: Binding[]): (binding: Binding) => boolean {
  const isWanted = oneOf(queues);
  // Dead letters may pass through these to a queue that is not among the wanted, and are then not lost.
  const onward = new Set([
    ...queues.map(({ settings }) => settings.deadLetterExchange),
    ...exchanges.map(({ alternateExchange }) => alternateExchange),
    ...bindings.flatMap(({ destination, destinationKind }) => (destinationKind === "exchange" ? destination : [])),
  ]);
  return ({ vhost, source, destination, destinationKind }) =>
    destinationKind === "exchange" || isWanted(vhost, destination) || onward.has(source);
}
