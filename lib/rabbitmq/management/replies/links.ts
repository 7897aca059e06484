/** Shovels and federation links. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { hasStatus } from "@/lib/rabbitmq/http/fault";
import { keyOf } from "@/lib/text/keys";
import type { Link } from "@/lib/rabbitmq/snapshot";
import { name, readRows, type Fields } from "./fields";
import { getList } from "./lists";

const LOOK_FOR_PLUGIN_MS = 120_000;

export function createLinkList(): (client: Client, before: Link[] | undefined) => Promise<Link[]> {
  const absentUntil = new Map<string, number>();

  async function ofPlugin(client: Client, path: string): Promise<unknown[]> {
    if (Date.now() < (absentUntil.get(path) ?? 0)) return [];
    return getList(client, path).catch((error) => {
      if (!hasStatus(error, 400, 404, 406)) throw error;
      absentUntil.set(path, Date.now() + LOOK_FOR_PLUGIN_MS);
      return [];
    });
  }

  return async (client, before = []) => {
    // A shovel names its source only while it runs.
    const sources = new Map(before.map((link) => [keyOf(link.vhost, link.name), link.queue]));
    const shovels = readRows(await ofPlugin(client, "shovels"), (row) => readShovel(row, sources));
    return [...shovels, ...readRows(await ofPlugin(client, "federation-links"), readFederationLink)];
  };
}

function readShovel(row: Fields, sources: Map<string, string | null>): Link | null {
  // A shovel from the broker's config file has no vhost.
  const [vhost, shovelName, state] = [name(row.vhost) ?? "/", name(row.name), name(row.state)];
  if (shovelName === null || state === null) return null;
  const queue = name(row.src_queue) ?? sources.get(keyOf(vhost, shovelName)) ?? null;
  const up = state !== "starting" && state !== "terminated";
  return { kind: "shovel", vhost, name: shovelName, queue, up, reason: up ? null : withoutSecrets(name(row.reason) ?? state) };
}

function readFederationLink(row: Fields): Link | null {
  const [vhost, upstream, status, queue] = [name(row.vhost), name(row.upstream), name(row.status), name(row.queue)];
  if (vhost === null || upstream === null || status === null) return null;
  const up = status === "running";
  const linkName = `${queue ?? name(row.exchange) ?? "?"} from ${upstream}`;
  return { kind: "federation", vhost, name: linkName, queue, up, reason: up ? null : withoutSecrets(name(row.error) ?? status) };
}

/** A reason is an Erlang term, which can hold the link's URI or its whole connection record. */
function withoutSecrets(reason: string): string {
  const [beforeRecord = ""] = reason.split(/amqp_params|password/, 1);
  return beforeRecord
    .slice(0, 2000)
    .replace(/:\/\/[^\s"]*@/g, "://")
    .replace(/\s+/g, " ")
    .slice(0, 200);
}
