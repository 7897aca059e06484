/** The items of one span as they first came: all of them, or those that it takes to judge some queues. */
import type { QueueId } from "@/lib/rabbitmq/snapshot";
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

/** The queues, their consumers, these consumers' channels and connections, whoever shares a channel, and the ways in and out. */
function narrowed(blocks: Block[], only: QueueId[]): Catalogue {
  const namesByVhost = new Map<string, Set<string>>();
  for (const { vhost, name } of only) namesByVhost.set(vhost, (namesByVhost.get(vhost) ?? new Set<string>()).add(name));
  const isWanted = (vhost: string, name: string): boolean => namesByVhost.get(vhost)?.has(name) === true;

  const queues = arrivals(blocks, "queues", ({ vhost, name }) => isWanted(vhost, name));
  const consumers = [...arrivals(blocks, "consumers", ({ vhost }) => namesByVhost.has(vhost))];
  const own = consumers.flatMap(([, consumer]) => (isWanted(consumer.vhost, consumer.queue) ? consumer : []));
  const channelNames = new Set(own.map(({ channel }) => channel));
  const connectionNames = new Set(own.map(({ connection }) => connection));

  const exchanges = arrivals(blocks, "exchanges");
  const bindings = [...arrivals(blocks, "bindings", ({ vhost }) => namesByVhost.has(vhost))];
  // Dead letters may pass through these to a queue that is not among the wanted, and are then not lost.
  const onward = new Set([
    ...Array.from(queues.values(), ({ settings }) => settings.deadLetterExchange),
    ...Array.from(exchanges.values(), ({ alternateExchange }) => alternateExchange),
    ...bindings.flatMap(([, { destination, destinationKind }]) => (destinationKind === "exchange" ? destination : [])),
  ]);
  return {
    queues,
    consumers: new Map(
      consumers.filter(([, { vhost, queue, channel }]) => isWanted(vhost, queue) || (channel !== null && channelNames.has(channel))),
    ),
    channels: arrivals(blocks, "channels", ({ name, connection }) => channelNames.has(name) || connectionNames.has(connection)),
    connections: arrivals(blocks, "connections", ({ name }) => connectionNames.has(name)),
    exchanges,
    bindings: new Map(
      bindings.filter(
        ([, { vhost, source, destination, destinationKind }]) =>
          destinationKind === "exchange" || isWanted(vhost, destination) || onward.has(source),
      ),
    ),
  };
}

/** `blocks` are all the span's; they need hold only the arrivals columns. */
export const catalogueOf = (blocks: Block[], only?: QueueId[]): Catalogue =>
  only ? narrowed(blocks, only) : (Object.fromEntries(LISTS.map((name) => [name, arrivals(blocks, name)])) as Catalogue);
