/** What the environment sets up with no file. An empty variable counts as unset. */
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import type { ReceiverConfig } from "./config";
import type { ConfigProblem } from "./problem";
import type { Vocabulary } from "./vocabulary";
import { httpUrl, readSwitch } from "./values";
import type { Environment } from "./variables";

export const DEFAULT_CLUSTER = "rabbitmq";
/** In place of the Prometheus plugin's addresses, this forbids Thump to look for it. */
export const isOff = (addresses: string[]): boolean => readSwitch(addresses.join()) === false;
const DEFAULT_URL = "http://guest:guest@localhost:15672";

/** A comma before an `@` is part of a password, unless a new URL starts after it. */
export function splitAddresses(text: string | undefined): string[] {
  const urls = (text ?? "").split(/,\s*(?=https?:\/\/)/i).flatMap((url) => {
    const hosts = url.lastIndexOf("@") + 1;
    const [first, ...rest] = url.slice(hosts).split(",");
    return [url.slice(0, hosts) + first, ...rest];
  });
  return urls.map((url) => url.trim()).filter(Boolean);
}

export function environmentAddresses(env: Environment): Pick<ClusterConnection, "urls" | "isDefaultUrl" | "metricsUrls"> {
  const typed = env.RABBITMQ_URL?.trim();
  return { urls: splitAddresses(typed || DEFAULT_URL), isDefaultUrl: !typed, metricsUrls: splitAddresses(env.RABBITMQ_METRICS_URL) };
}

const RECEIVER_VARIABLES = { SLACK_WEBHOOK_URL: "slack", THUMP_WEBHOOK_URL: "webhook" };

/** Each is named after its kind. One that the file already has, by name or by URL, is left out. */
export function environmentReceivers(
  env: Environment,
  kinds: Vocabulary["receivers"],
  inFile: (name: string, url: string) => boolean,
  problems: ConfigProblem[],
): Omit<ReceiverConfig, "destination">[] {
  return Object.entries(RECEIVER_VARIABLES).flatMap(([variable, kind]) => {
    const url = env[variable]?.trim();
    if (!url || inFile(kind, url)) return [];
    const result = kinds[kind]?.schema.safeParse({ url });
    if (result?.success) return [{ name: kind, kind, settings: result.data }];
    problems.push({ origin: null, message: `${variable} ${result?.error.issues[0]?.message}` });
    return [];
  });
}

export function publicUrl(env: Environment, problems: ConfigProblem[]): string | null {
  if (!env.THUMP_PUBLIC_URL?.trim()) return null;
  const { data, error } = httpUrl.safeParse(env.THUMP_PUBLIC_URL);
  if (error) problems.push({ origin: null, message: `THUMP_PUBLIC_URL ${error.issues[0]?.message}` });
  return data?.replace(/\/+$/, "") ?? null;
}
