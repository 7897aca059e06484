import type { Consumer } from "@/lib/rabbitmq/snapshot";
import { celeryWorkerOf } from "./client-names";

/**
 * Celery workers hold countdown tasks unacked, under a channel-wide prefetch that RabbitMQ 4.2 enforces but does not show.
 * What gives them away is that they listen for commands on the same connection.
 */
export function celeryConnections(consumers: readonly Consumer[] | null): Map<string | null, string> {
  const workers = new Map<string | null, string>();
  for (const { queue, connection } of consumers ?? []) {
    const worker = celeryWorkerOf(queue);
    if (connection !== null && worker) workers.set(connection, worker);
  }
  return workers;
}
