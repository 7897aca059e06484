import type { Client } from "@/lib/rabbitmq/http/client";
import type { BrokerNode } from "@/lib/rabbitmq/snapshot";
import { figure, name, names, readRows, seconds, type Fields } from "./fields";
import { getList } from "./lists";

const COLUMNS = "name,running,uptime,mem_used,mem_limit,mem_alarm,disk_free,disk_free_limit,disk_free_alarm,fd_used,fd_total,partitions";

export async function getNodes(client: Client): Promise<BrokerNode[]> {
  return readRows(await getList(client, `nodes?columns=${COLUMNS}`), readNode);
}

/** Names and states only. Slow while a node hangs, but it does answer. */
export async function getMembers(client: Client): Promise<BrokerNode[]> {
  return readRows(await getList(client, "nodes?disable_stats=true"), readNode);
}

export function nodeWithoutFigures(nodeName: string, state: BrokerNode["state"]): BrokerNode {
  return { name: nodeName, state, ...readFigures({}) };
}

function readNode(row: Fields): BrokerNode | null {
  const nodeName = name(row.name);
  if (!nodeName) return null;
  // A node that is down keeps its last figures for a while.
  return row.running === false ? nodeWithoutFigures(nodeName, "down") : { name: nodeName, state: "running", ...readFigures(row) };
}

function readFigures(row: Fields): Omit<BrokerNode, "name" | "state"> {
  return {
    uptimeSeconds: seconds(figure(row.uptime)),
    memoryBytes: figure(row.mem_used),
    memoryLimitBytes: figure(row.mem_limit) || null,
    memoryAlarm: row.mem_alarm === true,
    diskFreeBytes: figure(row.disk_free),
    diskFreeLimitBytes: figure(row.disk_free_limit),
    diskAlarm: row.disk_free_alarm === true,
    descriptors: figure(row.fd_used),
    descriptorLimit: figure(row.fd_total) || null,
    partitionedFrom: names(row.partitions) ?? [],
  };
}

/** The cheapest request that the broker passes on to one node and no other. It hangs if that node does. */
export function probeNode(client: Client, nodeName: string): Promise<"running" | "down"> {
  const path = `/api/auth/attempts/${encodeURIComponent(nodeName)}?disable_stats=true`;
  return client.get(path, (body) => (body.includes("not_available") ? "down" : "running"));
}
