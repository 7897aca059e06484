import type { Client } from "@/lib/rabbitmq/http/client";
import type { Overview } from "@/lib/rabbitmq/snapshot";
import { type Fields, fields, figure, name, readRows, unroutable, parseJson } from "./fields";

export interface OverviewReply {
  overview: Overview;
  /** Ready and unacked, in all queues together. */
  depth: number | null;
  statisticsOff: boolean;
  /** With rates_mode = none the broker gives depths but counts no messages. */
  countersOff: boolean;
  /** Where the nodes' Prometheus plugins listen. The broker says so only while its statistics are on. */
  pluginPorts: PluginPort[];
}

export interface PluginPort {
  node: string;
  scheme: string;
  port: number;
}

function readPluginPort(listener: Fields): PluginPort | null {
  const [node, port, scheme] = [
    name(listener.node),
    figure(listener.port),
    /^(https?)\/prometheus$/.exec(name(listener.protocol) ?? "")?.[1],
  ];
  return node && port && scheme ? { node, scheme, port } : null;
}

const COLUMNS =
  "rabbitmq_version,management_version,cluster_name,disable_stats,rates_mode,object_totals,queue_totals,message_stats,churn_rates";

export function getOverview(client: Client): Promise<OverviewReply> {
  return client.get(`/api/overview?columns=${COLUMNS},listeners.node,listeners.protocol,listeners.port`, (body) => {
    const reply = fields(parseJson(body));
    if (!COLUMNS.split(",").some((column) => column in reply)) return undefined;
    const [totals, stats, churn] = [fields(reply.object_totals), fields(reply.message_stats), fields(reply.churn_rates)];
    return {
      overview: {
        version: name(reply.rabbitmq_version) ?? name(reply.management_version),
        clusterName: name(reply.cluster_name),
        managementUrl: client.target.base,
        queueCount: figure(totals.queues),
        connectionCount: figure(totals.connections),
        consumerCount: figure(totals.consumers),
        published: figure(stats.publish),
        unroutable: unroutable(stats),
        connectionsOpened: figure(churn.connection_created),
        channelsOpened: figure(churn.channel_created),
      },
      depth: figure(fields(reply.queue_totals).messages),
      statisticsOff: reply.disable_stats === true,
      countersOff: reply.rates_mode === "none",
      pluginPorts: readRows(Array.isArray(reply.listeners) ? reply.listeners : [], readPluginPort),
    };
  });
}

/** The user's tags. The node answers this by itself, however sick its peers are. */
export function getOwnTags(client: Client): Promise<string[]> {
  return client.get("/api/whoami", (body) =>
    String(fields(parseJson(body)).tags ?? "")
      .split(",")
      .filter(Boolean),
  );
}
