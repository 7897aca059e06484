import { type QueueOptions, TrafficQueue } from "./queue";
import { World } from "./world";

export type Traffic = Awaited<ReturnType<typeof startTraffic>>;

/**
 * Seeded AMQP traffic that knows the truth about its queues. Each publisher and consumer has a connection of its own.
 *
 *     const traffic = await startTraffic(broker.amqpUrl);
 *     const orders = await traffic.queue("orders", { type: "quorum" });
 *     const publisher = await orders.publisher({ perSecond: 20 });
 *     const consumer = await orders.consumer({ prefetch: 10, workMs: 25 });
 *     consumer.hang();
 *     orders.truth.oldestAgeSeconds;
 *     traffic.stop();
 */
export async function startTraffic(amqpUrl: string, seed = 1) {
  const world = new World(amqpUrl, seed);
  const admin = await world.connect("provisioning");
  return {
    queue: (name: string, options: QueueOptions = {}) => new TrafficQueue(world, admin, name, options).declare(),
    wait: world.wait,
    brokerVersion: admin.brokerVersion,
    /** Whether the traffic ran as asked. */
    health: () => ({ longestStallMs: world.longestStallMs, dropped: world.dropped }),
    /** Ends the flow of messages, and leaves the clients connected. */
    pause: () => world.pause(),
    /** Cuts every connection at once. */
    stop: () => world.stop(),
  };
}
