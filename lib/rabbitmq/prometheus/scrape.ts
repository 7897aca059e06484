/** Fetches one node's page of metrics. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { type Labels, hasEscapes, readLabels } from "./exposition";

export interface Scrape {
  node: string;
  version: string | null;
  clusterName: string | null;
  page: Buffer;
  escaped: boolean;
}

/** What is wanted of the plugin: only the queues' counts, or all that it can give in place of the management statistics. */
export type Extent = "counts" | "everything";

const QUEUES = "queue_coarse_metrics queue_consumer_count";
const BESIDES = "node_coarse_metrics node_metrics connection_churn_metrics channel_metrics channel_exchange_metrics";
/** From 4.0 the node totals each queue's counters. Before, they are per channel, and go when it closes. */
const COUNTERS = {
  totalled: "queue_delivery_metrics queue_exchange_metrics",
  perChannel: "channel_queue_metrics channel_queue_exchange_metrics",
};
/** This family gives bytes and the head's timestamp, but takes twenty lines a queue. */
const SIZES = { family: "queue_metrics", mostQueues: 1000 };

/** The node's version and its number of queues, from an earlier scrape, decide what to ask for. */
export async function getScrape(
  client: Client,
  extent: Extent,
  known: { version: string | null; queues: number } | undefined,
): Promise<Scrape> {
  const get = (families: string) => client.get(`/metrics/detailed?family=${families.replaceAll(" ", "&family=")}`, readScrape);
  const { version, queues } = known ?? versionAndSize(await get("queue_consumer_count"));
  const families = [QUEUES, COUNTERS[version?.startsWith("3.") ? "perChannel" : "totalled"]];
  if (extent === "everything") families.push(BESIDES, ...(queues <= SIZES.mostQueues ? [SIZES.family] : []));
  return get(families.join(" "));
}

/** Which node an address leads to, and that node's uptime at its last round of statistics. */
export async function getIdentity(client: Client): Promise<{ node: string; uptimeSeconds: number }> {
  const { node, page } = await client.get("/metrics/detailed?family=node_metrics", readScrape);
  return { node, uptimeSeconds: Number(/^rabbitmq_detailed_erlang_uptime_seconds (\S+)/m.exec(page.toString())?.[1]) };
}

const versionAndSize = ({ version, page }: Scrape) => ({ version, queues: page.toString().split("_queue_consumers{").length - 1 });

/** These two lines come at the end. */
function infoLine(page: Buffer, metric: string): string {
  const at = page.lastIndexOf(`\n${metric}{`);
  return at < 0 ? "" : (/\{.*\}/.exec(page.toString("utf8", at, at + 2000))?.[0] ?? "");
}

function readScrape(page: Buffer): Scrape | undefined {
  const build = infoLine(page, "rabbitmq_build_info");
  const escaped = hasEscapes(build);
  const labels: Labels = { ...readLabels(build, escaped), ...readLabels(infoLine(page, "rabbitmq_identity_info"), escaped) };
  const { rabbitmq_node: node, rabbitmq_version: version = null, rabbitmq_cluster: clusterName = null } = labels;
  return node ? { node, version, clusterName, page, escaped } : undefined;
}
