/** The items of one span as they first came: all of them, or those that it takes to judge some queues. */
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { bindingFilter, clientFilters, oneOf } from "@/lib/signals/narrowing";
import { type Block, type Items, LISTS, type ListName, arrivalsColumn } from "./format";
import { parseTokens, patchInPlace } from "./patch";

/** By number. */
export type Catalogue = { [Name in ListName]: Map<number, Items[Name]> };

function arrivals<Name extends ListName>(blocks: Block[], name: Name, keep?: (item: Items[Name]) => boolean): Map<number, Items[Name]> {
  const kept = new Map<number, Items[Name]>();
  let [item, number]: [Items[Name] | undefined, number] = [undefined, 0];
  for (const block of blocks) {
    const tokens = parseTokens(block.get(arrivalsColumn(LISTS.indexOf(name))) ?? "");
    // Each comes after its tick, which is of no use here.
    for (; ++tokens.next < tokens.list.length; number++) {
      item = patchInPlace(item, tokens) as Items[Name];
      if (!keep || keep(item)) kept.set(number, { ...item });
    }
  }
  return kept;
}

const filtered = <Item>(items: Map<number, Item>, keep: (item: Item) => boolean): Map<number, Item> =>
  new Map([...items].filter(([, item]) => keep(item)));

function narrowed(blocks: Block[], only: QueueId[]): Catalogue {
  const [isWanted, vhosts] = [oneOf(only), new Set(only.map(({ vhost }) => vhost))];
  const queues = arrivals(blocks, "queues", ({ vhost, name }) => isWanted(vhost, name));
  const consumers = arrivals(blocks, "consumers", ({ vhost }) => vhosts.has(vhost));
  const exchanges = arrivals(blocks, "exchanges");
  const bindings = arrivals(blocks, "bindings", ({ vhost }) => vhosts.has(vhost));
  const clients = clientFilters(isWanted, consumers.values());
  return {
    queues,
    consumers: filtered(consumers, clients.consumer),
    channels: arrivals(blocks, "channels", clients.channel),
    connections: arrivals(blocks, "connections", clients.connection),
    exchanges,
    bindings: filtered(bindings, bindingFilter([...queues.values()], [...exchanges.values()], [...bindings.values()])),
  };
}

/** `blocks` are all the span's; they need hold only the arrivals columns. */
export const catalogueOf = (blocks: Block[], only?: QueueId[]): Catalogue =>
  only ? narrowed(blocks, only) : (Object.fromEntries(LISTS.map((name) => [name, arrivals(blocks, name)])) as Catalogue);
