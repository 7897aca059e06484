import type { Client } from "@/lib/rabbitmq/http/client";
import { keyOf } from "@/lib/text/keys";
import type { Consumer, Queue } from "@/lib/rabbitmq/snapshot";
import { fields, figure, host, name, readRows, seconds, text, type Fields } from "./fields";
import { getList, parseList } from "./lists";

export const CONSUMER_COLUMNS = [
  ...["queue", "consumer_tag", "prefetch_count", "ack_required", "active", "activity_status", "consumer_timeout"],
  ...["channel_details.name", "channel_details.connection_name", "channel_details.peer_host"],
];

/** The tag under which a stream-protocol subscription shows among the other consumers. */
const STREAM_TAG = "stream.subid-";

/** The reply is mostly the same as last time. The list is then the same array too, which spares those who index or store it. */
export function createConsumerList(): (client: Client) => Promise<Consumer[]> {
  let last: { body: Buffer; consumers: Consumer[] } | undefined;
  return (client) =>
    client.get(`/api/consumers?columns=${CONSUMER_COLUMNS}`, (body) => {
      if (!last?.body.equals(body)) last = { body, consumers: readRows(parseList(body), readConsumer) };
      return last.consumers;
    });
}

/** Needs the rabbitmq_stream_management plugin. */
export async function getStreamConsumers(client: Client): Promise<Consumer[]> {
  return readRows(await getList(client, "stream/consumers"), (row) => {
    const { name: connection_name, peer_host } = fields(row.connection_details);
    const tag = `${STREAM_TAG}${figure(row.subscription_id)}`;
    const consumer = readConsumer({
      ...row,
      consumer_tag: tag,
      ack_required: false,
      channel_details: { connection_name, peer_host },
    });
    return consumer && { ...consumer, lag: figure(row.offset_lag) };
  });
}

export const usesStreamProtocol = (consumer: Consumer): boolean => consumer.tag.startsWith(STREAM_TAG);

/** Keeps the consumers of only those queues whose every consumer is listed. A part of them would give a wrong total prefetch. */
export function ofFullyListedQueues(consumers: Consumer[], queues: Map<string, Queue>): Consumer[] {
  const listed = new Map<string, number>();
  for (const key of consumers.map(({ vhost, queue }) => keyOf(vhost, queue))) listed.set(key, (listed.get(key) ?? 0) + 1);
  return consumers.filter(({ vhost, queue }) => listed.get(keyOf(vhost, queue)) === queues.get(keyOf(vhost, queue))?.consumers);
}

export function readConsumer(row: Fields): Consumer | null {
  const [queue, channel] = [fields(row.queue), fields(row.channel_details)];
  const [vhost, queueName] = [name(queue.vhost), name(queue.name)];
  if (vhost === null || queueName === null) return null;
  return {
    vhost,
    queue: queueName,
    tag: text(row.consumer_tag) ?? "",
    channel: name(channel.name),
    connection: name(channel.connection_name),
    host: host(channel.peer_host),
    prefetch: figure(row.prefetch_count),
    manualAck: row.ack_required !== false,
    // 3.10 calls every consumer of a stream inactive, with the status "up".
    active: row.active !== false || row.activity_status === "up",
    lag: null,
    timeoutSeconds: seconds(figure(row.consumer_timeout)),
  };
}
