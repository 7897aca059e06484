import type { Consumer } from "@/lib/rabbitmq/snapshot";
import { celeryWorkerOf } from "./client-names";

/**
 * Celery workers hold countdown tasks unacked, under a channel-wide prefetch that RabbitMQ 4.2 enforces but does not show.
 * What gives them away is that they listen for commands on the same connection.
 */
export function celeryConnections(consumers: readonly Consumer[] | null): Set<string | null> {
  const connections = new Set<string | null>();
  for (const { queue, connection } of consumers ?? []) if (connection !== null && celeryWorkerOf(queue)) connections.add(connection);
  return connections;
}
