/** The management API of a simulated broker, padded with quiet queues that each have a binding and a consumer on a channel of its own. */
import { managementBlindSpots } from "@/lib/rabbitmq/blind-spots";
import type { Client } from "@/lib/rabbitmq/http/client";
import { Fault } from "@/lib/rabbitmq/http/fault";
import { ManagementSource } from "@/lib/rabbitmq/management/source";
import type { Watched } from "@/lib/rabbitmq/poller";
import type { Channel, Consumer, Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import type { SimulatedBroker } from "@/lib/simulator/broker";
import { seenIn } from "./broker-polls";
import { manyQueueNames } from "./many-queues";

const NODE = "rabbit@a";

const depthsJson = ({ vhost, name, type, state, settings, ready, unacked }: Queue) => ({
  ...{ vhost, name, type, state, node: NODE, durable: true, exclusive: settings.exclusive },
  arguments: { "x-dead-letter-exchange": settings.deadLetterExchange, "x-dead-letter-routing-key": settings.deadLetterRoutingKey },
  ...{ messages_ready: ready, messages_unacknowledged: unacked },
});

function queueJson(queue: Queue) {
  const { publish, deliver, ack, redeliver } = queue.counters;
  return Object.assign(depthsJson(queue), { consumers: queue.consumers, message_stats: { publish, deliver, ack, redeliver } });
}

const consumerJson = ({ vhost, queue, tag, channel, host, prefetch }: Consumer) => ({
  ...{ queue: { vhost, name: queue }, consumer_tag: tag, prefetch_count: prefetch, ack_required: true },
  channel_details: { name: channel, connection_name: channel, peer_host: host },
});

const channelJson = ({ vhost, name, host, unacked, deliver, ack }: Channel) => ({
  ...{ vhost, name, consumer_count: 1, messages_unacknowledged: unacked, message_stats: { deliver, ack } },
  connection_details: { name, peer_host: host },
});

const bindingJson = ({ vhost, name }: Queue) => ({
  vhost,
  source: "events",
  destination: name,
  destination_type: "queue",
  routing_key: name,
});

/** Each list as the rows that a snapshot gives it. */
const LISTS = {
  queues: ({ queues }: Snapshot) => seenIn(queues).rows.map(queueJson),
  depths: ({ queues }: Snapshot) => seenIn(queues).rows.map(depthsJson),
  bindings: ({ queues }: Snapshot) => seenIn(queues).rows.map(bindingJson),
  consumers: ({ consumers }: Snapshot) => seenIn(consumers).map(consumerJson),
  channels: ({ channels }: Snapshot) => seenIn(channels).map(channelJson),
  connections: ({ channels }: Snapshot) =>
    seenIn(channels).map(({ vhost, name, host }) => ({ vhost, name, peer_host: host, protocol: "AMQP 0-9-1", state: "running" })),
};

export function simulatedApi(broker: SimulatedBroker, quietQueues: number) {
  const names = manyQueueNames(quietQueues);
  const quiet = names.map((name) => broker.declare({ name }).set({ consumers: 1 }));
  for (const queue of quiet) queue.advance(1);
  const padding = broker.snapshot();
  // The quiet ones never change, so they leave the model and stay on as text.
  for (const queue of quiet) broker.delete(queue);
  const padded = new Map(Object.entries(LISTS).map(([list, rows]) => [list, JSON.stringify(rows(padding)).slice(1, -1)]));
  let taken: Snapshot | undefined;

  function answer(url: string): { status: number; body: string } {
    const { pathname, searchParams } = new URL(url, "http://simulated");
    const [resource, ...id] = pathname.split("/").slice(2).map(decodeURIComponent);
    const snapshot = (taken = taken?.at === broker.now ? taken : broker.snapshot());
    const { rows } = seenIn(snapshot.queues);
    const json = (body: unknown) => ({ status: body ? 200 : 404, body: JSON.stringify(body ?? {}) });
    if (resource === "queues" && id.length === 2) {
      const from = [snapshot, padding].find(({ queues }) => seenIn(queues).rows.some(({ name }) => name === id[1]));
      const queue = from && queueJson(seenIn(from.queues).rows.find(({ name }) => name === id[1])!);
      const own = from && seenIn(from.consumers).filter((consumer) => consumer.queue === id[1]);
      return json(queue && { ...queue, consumer_details: own!.map(consumerJson) });
    }
    const list = searchParams.has("enable_queue_totals") ? "depths" : resource!;
    if (list in LISTS) {
      const own = JSON.stringify(LISTS[list](snapshot)).slice(1, -1);
      return { status: 200, body: `[${[own, padded.get(list)].filter(Boolean).join()}]` };
    }
    const consumers = seenIn(snapshot.consumers).length + quietQueues;
    const others = {
      overview: () => ({
        rabbitmq_version: "4.2.0",
        object_totals: { queues: rows.length + quietQueues, consumers, connections: consumers },
        queue_totals: { messages: rows.reduce((sum, { ready, unacked }) => sum + ready! + unacked!, 0) },
      }),
      nodes: () => [{ name: NODE, running: true, uptime: broker.now, mem_used: 9e8, mem_limit: 4e9 }],
      whoami: () => ({ name: "guest", tags: ["monitoring"] }),
      vhosts: () => [{ name: "/" }],
      exchanges: () => [{ vhost: "/", name: "events", type: "topic" }],
    };
    return json(others[resource!]?.() ?? []);
  }
  return answer;
}

/** Polls in this process. `Date.now` must follow the broker's clock. */
export function simulatedPoller(answer: (url: string) => { status: number; body: string } | Promise<{ status: number; body: string }>) {
  const client: Client = {
    target: { base: "http://rabbit", service: "management" },
    async get(path, read) {
      const { status, body } = await answer(path);
      if (status !== 200) throw new Fault({ kind: "broker-error", message: `It answered ${status}.`, fix: "" }, status);
      return read(Buffer.from(body))!;
    },
    abortAll() {},
  };
  const source = new ManagementSource([client]);
  return async (cluster: string, watched?: Watched): Promise<Snapshot> => {
    const parts = await source.read(Date.now() + 3800, "depths", watched);
    return { cluster, at: Date.now(), ...parts, blindSpots: managementBlindSpots(source, parts) };
  };
}
