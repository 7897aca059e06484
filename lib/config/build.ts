/** Turns checked values into what the rest of Thump uses, giving each its file and line. */
import { hash } from "node:crypto";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { ReceiverConfig } from "./config";
import { DEFAULT_CLUSTER, environmentAddresses, isOff } from "./environment";
import { type Located, type Path, child, closestTo } from "./located";
import { toOAuthClient } from "./oauth";
import { withOwners } from "./ownership";
import type { Policy, QueueEntry } from "./policy";
import { toOverrides } from "./rules-schema";
import type { TypedCluster, TypedConfig } from "./schema";
import type { Vocabulary } from "./vocabulary";
import type { Secrets } from "./secrets";
import type { Environment } from "./variables";

export type OpenConfig = Omit<TypedConfig, "receivers" | "heartbeat_url">;

const clustersOf = ({ clusters }: OpenConfig): TypedCluster[] => (clusters.length > 0 ? clusters : [{ observe_for: 0, rules: {} }]);

function toEntry({ rules, ...labels }: TypedConfig["queues"][number], node: Located): QueueEntry {
  const located = Object.entries(labels).map(([key, value]) => [key, { value, origin: (child(node, key) ?? node).origin }]);
  return { ...Object.fromEntries(located), rules: toOverrides(rules, node) };
}

export function toPolicy(typed: OpenConfig, root: Located, receivers: Policy["receivers"]): Policy {
  const { include, poll_interval, history, clusters, rules, queues, ...others } = typed;
  const nodeOf = (index: number): Located => closestTo(root, ["queues", index]);
  const entries = queues.map((entry, index) => toEntry(entry, nodeOf(index)));
  return {
    ...others,
    rules: toOverrides(rules, root),
    clusters: clustersOf(typed).map((cluster, index) => ({
      name: cluster.name ?? DEFAULT_CLUSTER,
      rules: toOverrides(cluster.rules, closestTo(root, ["clusters", index])),
      observeForSeconds: cluster.observe_for,
    })),
    queues: withOwners(entries, root.origin.file, (index) => nodeOf(index).origin.file),
    receivers,
  };
}

export function toConnections(typed: OpenConfig, root: Located, env: Environment, secrets: Secrets): ClusterConnection[] {
  return clustersOf(typed).map((cluster, index) => {
    const { name = DEFAULT_CLUSTER, url, metrics_url, username, password, password_file, oauth, tls, proxy } = cluster;
    const read = (path: string | undefined, ...keys: Path): string | undefined =>
      path && secrets.readFile(path, closestTo(root, ["clusters", index, ...keys]));
    const fromEnvironment = environmentAddresses(env);
    // RABBITMQ_METRICS_URL can only mean the one cluster there is, or the one at RABBITMQ_URL.
    const takesMetrics = !url || typed.clusters.length === 1;
    const metricsUrls = metrics_url ?? (takesMetrics ? fromEnvironment.metricsUrls : []);
    return {
      name,
      urls: url ?? fromEnvironment.urls,
      ...(!url && fromEnvironment.isDefaultUrl && { isDefaultUrl: true }),
      metricsUrls: isOff(metricsUrls) ? [] : metricsUrls,
      findsPlugin: metricsUrls.length === 0,
      username,
      password: password ?? read(password_file, "password_file"),
      oauth: oauth && toOAuthClient(oauth),
      tls: tls && {
        ca: read(tls.ca_file, "tls", "ca_file"),
        cert: read(tls.cert_file, "tls", "cert_file"),
        key: read(tls.key_file, "tls", "key_file"),
        serverName: tls.server_name,
        verify: tls.verify,
      },
      proxy,
    };
  });
}

/** Receivers with one address may differ in other settings, such as mentions, so all but the first are told apart by name. */
export function withDestinations(receivers: Omit<ReceiverConfig, "destination">[], { receivers: kinds }: Vocabulary): ReceiverConfig[] {
  const taken = new Set<string>();
  return receivers.map((receiver) => {
    const { name, kind, settings } = receiver;
    const address = hash("sha256", JSON.stringify([kind, kinds[kind]?.address(settings)])).slice(0, 12);
    const destination = taken.has(address) ? `${address} ${name}` : address;
    taken.add(address);
    return { ...receiver, destination };
  });
}
