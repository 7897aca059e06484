import { addTo } from "@/lib/text/grouping";
import type { Binding, Exchange, Queue, Topology } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "./queue-key";

function grouped(bindings: Binding[], nameOf: (binding: Binding) => string): Map<string, Binding[]> {
  const groups = new Map<string, Binding[]>();
  for (const binding of bindings) {
    const key = queueKey({ vhost: binding.vhost, name: nameOf(binding) });
    addTo(groups, key, binding);
  }
  return groups;
}

const hasWildcard = (pattern: string): boolean => /(^|\.)[*#](\.|$)/.test(pattern);

/** Word by word, keeping every place in the key that the pattern could have reached. */
function topicMatches(pattern: string, routingKey: string): boolean {
  const words = routingKey.split(".");
  let reached = [0];
  for (const part of pattern.split(".")) {
    const [first] = reached;
    if (first === undefined) return false;
    if (part === "#") reached = Array.from({ length: words.length + 1 - first }, (_, skipped) => first + skipped);
    else reached = reached.filter((at) => at < words.length && (part === "*" || part === words[at])).map((at) => at + 1);
  }
  return reached.includes(words.length);
}

interface Router {
  exchange: Exchange;
  bindings: Binding[];
  exact: Map<string, Binding[]>;
  patterns: Binding[];
}

type Routing = (queue: Queue, deadLetterExchange: string) => string[];

function indexRoutes(topology: Topology): Routing {
  const exchanges = new Map(topology.exchanges.map((exchange) => [queueKey(exchange), exchange]));
  const bySource = grouped(topology.bindings, ({ source }) => source);
  const byQueue = grouped(
    topology.bindings.filter(({ destinationKind }) => destinationKind === "queue"),
    ({ destination }) => destination,
  );
  const routers = new Map<Exchange, Router>();

  function routerFor(exchange: Exchange): Router {
    const known = routers.get(exchange);
    if (known) return known;
    const bindings = bySource.get(queueKey(exchange)) ?? [];
    const patterns = exchange.type === "topic" ? bindings.filter(({ routingKey }) => hasWildcard(routingKey)) : [];
    const router = { exchange, bindings, exact: grouped(bindings, ({ routingKey }) => routingKey), patterns };
    routers.set(exchange, router);
    return router;
  }

  function matching({ exchange: { type, vhost }, bindings, exact, patterns }: Router, keys: string[] | null): Binding[] {
    if (keys === null || (type !== "direct" && type !== "topic")) return bindings;
    return keys.flatMap((name) => [
      ...(exact.get(queueKey({ vhost, name })) ?? []),
      ...patterns.filter(({ routingKey }) => topicMatches(routingKey, name)),
    ]);
  }

  function reach(vhost: string, name: string, keys: string[] | null, passed: Set<string>): string[] {
    if (name === "") return keys ?? [];
    const exchange = exchanges.get(queueKey({ vhost, name }));
    if (!exchange || passed.has(name)) return [];
    passed.add(name);
    const found = matching(routerFor(exchange), keys).flatMap(({ destination, destinationKind }) =>
      destinationKind === "queue" ? [destination] : reach(vhost, destination, keys, passed),
    );
    return found.length > 0 || exchange.alternateExchange === null ? found : reach(vhost, exchange.alternateExchange, keys, passed);
  }

  /** A dead letter keeps the key that it was published with, which only exact bindings give away. */
  function keysInto(queue: Queue): string[] | null {
    const bindings = byQueue.get(queueKey(queue)) ?? [];
    const isExact = ({ vhost, source, routingKey }: Binding): boolean => {
      const type = exchanges.get(queueKey({ vhost, name: source }))?.type;
      return type === "direct" || (type === "topic" && !hasWildcard(routingKey));
    };
    return bindings.every(isExact) ? [queue.name, ...bindings.map(({ routingKey }) => routingKey)] : null;
  }

  return (queue, deadLetterExchange) => {
    const { deadLetterRoutingKey } = queue.settings;
    const keys = deadLetterRoutingKey === null ? keysInto(queue) : [deadLetterRoutingKey];
    return [...new Set(reach(queue.vhost, deadLetterExchange, keys, new Set()))];
  };
}

/** A replay is given the same two lists for as long as nothing in them changes. */
const indexed = new WeakMap<Binding[], { exchanges: Exchange[]; routing: Routing }>();

/** Names the queues which a queue's dead letters can reach. Where that is in doubt, it counts them all. */
export function deadLetterTargets(topology: Topology, queue: Queue): string[] {
  const { deadLetterExchange } = queue.settings;
  if (deadLetterExchange === null) return [];
  const { exchanges, bindings } = topology;
  let index = indexed.get(bindings);
  if (index?.exchanges !== exchanges) indexed.set(bindings, (index = { exchanges, routing: indexRoutes(topology) }));
  return index.routing(queue, deadLetterExchange);
}
