import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Binding, Topology } from "@/lib/rabbitmq/snapshot";

export interface Inlet {
  exchange: string;
  type: string | null;
  routingKeys: string[];
  /** Exchanges that are bound to this one, or fall back on it. */
  fedBy: string[];
}

export type Neighbour = Pick<QueueView, "cluster" | "vhost" | "name" | "state" | "ready" | "deadLettersPerSecond">;

/** The first few of each, and how many there are. */
export interface Some<Item> {
  total: number;
  items: Item[];
}

export interface Flow {
  /** Null until Thump has read the bindings. */
  inlets: Some<Inlet> | null;
  deadLettersFrom: Some<Neighbour>;
  deadLettersTo: Some<Neighbour>;
}

export const MOST_SHOWN = 5;

export function inletsOf({ vhost, name }: QueueView, { bindings, exchanges }: Topology): Some<Inlet> {
  const into = (kind: Binding["destinationKind"], destination: string): Binding[] =>
    bindings.filter((binding) => binding.destination === destination && binding.destinationKind === kind && binding.vhost === vhost);
  const local = exchanges.filter((exchange) => exchange.vhost === vhost);
  const direct = into("queue", name);
  const sources = [...new Set(direct.map(({ source }) => source))];
  const items = sources.slice(0, MOST_SHOWN).map((exchange) => ({
    exchange,
    type: local.find((known) => known.name === exchange)?.type ?? null,
    routingKeys: direct.flatMap(({ source, routingKey }) => (source === exchange && routingKey ? [routingKey] : [])),
    fedBy: [
      ...new Set([
        ...into("exchange", exchange).map(({ source }) => source),
        ...local.filter(({ alternateExchange }) => alternateExchange === exchange).map((fallingBack) => fallingBack.name),
      ]),
    ],
  }));
  return { total: sources.length, items };
}
