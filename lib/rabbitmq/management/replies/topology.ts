import type { Client } from "@/lib/rabbitmq/http/client";
import { hasStatus } from "@/lib/rabbitmq/http/fault";
import { keyOf } from "@/lib/text/keys";
import type { Binding, Exchange, Topology } from "@/lib/rabbitmq/snapshot";
import { fields, name, readRows, text, type Fields } from "./fields";
import { getList } from "./lists";

/** Each policy's definition, by `keyOf` its vhost and name. */
export type Policies = Map<string, Fields>;

export interface TopologyReply {
  topology: Topology;
  policies: Policies;
  /** How many rows the broker had to list. */
  routes: number;
  /** The vhosts on which the user has no permission. Null if not looked for. */
  hiddenVhosts: string[] | null;
}

export async function getTopology(client: Client, findHidden: boolean): Promise<TopologyReply> {
  const vhosts = findHidden ? await getOptionalList(client, "vhosts?disable_stats=true&columns=name") : null;
  const exchanges = await getList(client, "exchanges?disable_stats=true&columns=vhost,name,type,arguments,policy");
  const bindings = await getList(client, "bindings?columns=vhost,source,destination,destination_type,routing_key");
  const named = readRows(await getOptionalList(client, "policies"), readPolicy);
  const policies = new Map(named.map((policy) => [keyOf(policy.vhost, policy.name), policy.definition]));
  const topology = {
    exchanges: readRows(exchanges, (row) => readExchange(row, policies)),
    bindings: readRows(bindings, readBinding),
    mirroringPolicies: named.filter(({ definition }) => "ha-mode" in definition).map(({ definition, ...id }) => id),
  };
  // Every vhost has exchanges, so one that shows none is closed to this user.
  const visible = new Set(topology.exchanges.map(({ vhost }) => vhost));
  const hiddenVhosts = vhosts && readRows(vhosts, (row) => name(row.name)).filter((vhost) => !visible.has(vhost));
  return { topology, policies, routes: exchanges.length + bindings.length, hiddenVhosts };
}

/** Some hosts close these lists. The routes matter more than what they add. */
function getOptionalList(client: Client, path: string): Promise<unknown[]> {
  return getList(client, path).catch((error) => (hasStatus(error, 401, 403, 404) ? [] : Promise.reject(error)));
}

function readPolicy(row: Fields) {
  const [vhost, policyName] = [name(row.vhost), name(row.name)];
  return vhost === null || policyName === null ? null : { vhost, name: policyName, definition: fields(row.definition) };
}

function readExchange(row: Fields, policies: Policies): Exchange | null {
  const [vhost, exchangeName] = [name(row.vhost), text(row.name)];
  if (vhost === null || exchangeName === null) return null;
  const policy = policies.get(keyOf(vhost, name(row.policy) ?? ""));
  const alternateExchange = text(fields(row.arguments)["alternate-exchange"]) ?? text(policy?.["alternate-exchange"]);
  // The default exchange ignores an alternate exchange, although a policy may match it.
  return {
    vhost,
    name: exchangeName,
    type: name(row.type) ?? "unknown",
    alternateExchange: exchangeName ? alternateExchange : null,
  };
}

function readBinding(row: Fields): Binding | null {
  const [vhost, source, destination] = [name(row.vhost), name(row.source), name(row.destination)];
  if (vhost === null || source === null || destination === null) return null;
  const destinationKind = row.destination_type === "exchange" ? "exchange" : "queue";
  return { vhost, source, destination, destinationKind, routingKey: text(row.routing_key) ?? "" };
}
