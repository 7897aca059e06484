/** A stand-in for the management API of an estate of any size, in which each queue has a binding and a consumer with its own channel. */
import { setTimeout as sleep } from "node:timers/promises";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { startReceiver } from "@/tests/support/receiver";
import { simulatedApi } from "@/tests/support/simulated-api";

const MOST_BUSY = 200;

/** Up to 200 of the queues are busy, and one in ten of those falls behind. */
export async function startEstateApi(size: number) {
  const broker = new SimulatedBroker({ cluster: "rabbitmq", startAt: Date.now() });
  const busy = Math.min(size, MOST_BUSY);
  const answer = simulatedApi(broker, size - busy);
  const busyQueues = Array.from({ length: busy }, (_, index) =>
    broker
      .declare({ name: `service-${index}.work` })
      .set({ publishPerSecond: 20, consumers: 1, perConsumerPerSecond: index % 10 ? 40 : 10 }),
  );
  const server = await startReceiver(({ url }) => {
    const seconds = Math.floor((Date.now() - broker.now) / 1000);
    if (seconds > 0) broker.advance(seconds);
    server.requests.length = 0;
    return answer(url);
  });
  return { url: server.url, stop: server.stop, busyQueues, troubledQueue: "service-0.work", healthyQueue: "service-1.work" };
}

/** Waits until the Thump at `url` has opened an incident on one of the queues that fall behind. */
export async function firstIncident(url: string): Promise<{ id: string; cluster: string }> {
  for (let seconds = 0; seconds < 180; seconds++) {
    const { items } = await (await fetch(`${url}/api/v1/incidents`)).json();
    const found = items.find(({ alerts }) => alerts[0].subject.kind === "queue");
    if (found) return found;
    await sleep(1000);
  }
  throw new Error("No queue's incident opened.");
}

export async function worstService(url: string): Promise<{ cluster: string; name: string }> {
  const { items } = await (await fetch(`${url}/api/v1/services?limit=1`)).json();
  return { cluster: items[0].cluster, name: items[0].name };
}
