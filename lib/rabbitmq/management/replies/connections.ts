import type { Channel, Connection } from "@/lib/rabbitmq/snapshot";
import { fields, figure, host, name, unroutable, type Fields } from "./fields";
import { UNCACHED } from "./lists";

const CHANNEL_COUNTERS = ["publish", "confirm", "deliver", "deliver_no_ack", "ack", "drop_unroutable", "return_unroutable"];
const CHANNEL_COLUMNS = [
  "name,vhost,node,connection_details.name,connection_details.peer_host,consumer_count,global_prefetch_count",
  "messages_unacknowledged,confirm,transactional,messages_unconfirmed",
  ...CHANNEL_COUNTERS.map((counter) => `message_stats.${counter}`),
];
const CONNECTION_COLUMNS = [
  "name,vhost,node,user,peer_host,protocol,state,user_provided_name,client_properties",
  "channels,channel_max,timeout,connected_at,recv_oct,send_oct",
];

export const CHANNELS_PATH = `channels?columns=${CHANNEL_COLUMNS}&${UNCACHED}`;
export const CONNECTIONS_PATH = `connections?columns=${CONNECTION_COLUMNS}&${UNCACHED}`;

const PROTOCOLS: [RegExp, Connection["protocol"]][] = [
  [/^(AMQP|Direct) 0/, "amqp-0-9-1"],
  [/AMQP 1/, "amqp-1-0"],
  [/MQTT/, "mqtt"],
  [/STOMP/, "stomp"],
  [/stream/i, "stream"],
];

export function readChannel(row: Fields): Channel | null {
  const [channelName, vhost] = [name(row.name), name(row.vhost)];
  if (channelName === null || vhost === null) return null;
  const [connection, stats] = [fields(row.connection_details), fields(row.message_stats)];
  return {
    name: channelName,
    vhost,
    connection: name(connection.name),
    host: host(connection.peer_host),
    node: name(row.node),
    consumers: figure(row.consumer_count),
    // 4.x has no such field, since it has no such cap.
    globalPrefetch: row.global_prefetch_count === undefined ? 0 : figure(row.global_prefetch_count),
    unacked: figure(row.messages_unacknowledged),
    confirms: row.confirm === true,
    transactional: row.transactional === true,
    unconfirmed: figure(row.messages_unconfirmed),
    publish: figure(stats.publish),
    confirm: figure(stats.confirm),
    deliver: figure(stats.deliver),
    deliverNoAck: figure(stats.deliver_no_ack),
    ack: figure(stats.ack),
    unroutable: unroutable(stats),
  };
}

export function readConnection(row: Fields): Connection | null {
  const [connectionName, vhost] = [name(row.name), name(row.vhost)];
  if (connectionName === null || vhost === null) return null;
  const properties = fields(row.client_properties);
  const protocol = name(row.protocol) ?? "";
  return {
    name: connectionName,
    vhost,
    label: name(row.user_provided_name) ?? name(properties.connection_name) ?? name(properties.client_id),
    host: host(row.peer_host),
    user: name(row.user),
    node: name(row.node),
    protocol: PROTOCOLS.find(([pattern]) => pattern.test(protocol))?.[1] ?? "other",
    blocked: row.state === "blocked",
    product: name(properties.product),
    // py-amqp, which Celery uses, has a key of its own.
    version: name(properties.version) ?? name(properties.product_version),
    channels: figure(row.channels),
    channelMax: figure(row.channel_max),
    heartbeatSeconds: figure(row.timeout),
    connectedAt: figure(row.connected_at),
    bytesFromClient: figure(row.recv_oct),
    bytesToClient: figure(row.send_oct),
  };
}
