import type { QueueId } from "@/lib/rabbitmq/snapshot";
import type { Items, ListName } from "./format";

export type Catalogue = { [Name in ListName]: Items[Name][] };

/** The numbers of the items to keep. A list that is left out is kept whole. */
export type Wanted = Partial<Record<ListName, Set<number>>>;

function numbersOf<Item>(items: Item[], keep: (item: Item) => boolean): Set<number> {
  const numbers = new Set<number>();
  items.forEach((item, number) => keep(item) && numbers.add(number));
  return numbers;
}

/** What it takes to judge some queues: their consumers, these consumers' channels and connections, and whoever shares a channel. */
export function narrowTo(only: QueueId[], { queues, consumers, channels, connections }: Catalogue): Wanted {
  const namesByVhost = new Map<string, Set<string>>();
  for (const { vhost, name } of only) namesByVhost.set(vhost, (namesByVhost.get(vhost) ?? new Set<string>()).add(name));
  const isWanted = (vhost: string, name: string) => namesByVhost.get(vhost)?.has(name) === true;

  const own = consumers.filter(({ vhost, queue }) => isWanted(vhost, queue));
  const channelNames = new Set(own.map(({ channel }) => channel));
  const connectionNames = new Set(own.map(({ connection }) => connection));
  return {
    queues: numbersOf(queues, ({ vhost, name }) => isWanted(vhost, name)),
    consumers: numbersOf(
      consumers,
      ({ vhost, queue, channel }) => isWanted(vhost, queue) || (channel !== null && channelNames.has(channel)),
    ),
    channels: numbersOf(channels, ({ name, connection }) => channelNames.has(name) || connectionNames.has(connection)),
    connections: numbersOf(connections, ({ name }) => connectionNames.has(name)),
  };
}
