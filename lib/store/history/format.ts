/**
 * History is cut into spans, each readable on its own. Within a span every queue, consumer, channel, connection, exchange and
 * binding is an item with a number, and everything is a column of patches:
 * - the frame: the snapshot, with each list replaced by the numbers of its items;
 * - the cluster: the parts of the snapshot that say nothing of queues, which a replay of one queue need not read;
 * - the ticks at which the cluster was unsettled, which is all that such a replay needs of those parts;
 * - the arrivals of each list: every new item, as a patch on the one before it;
 * - each item: its changes, so one that does not change costs nothing.
 * Stores hold this format, so none of it may change.
 */
import type { Binding, Channel, Connection, Consumer, Exchange, Part, Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import { forEachLine } from "@/lib/store/rows/tail";

/** A snapshot and the time that the engine stepped it at. */
export interface Recorded {
  now: number;
  snapshot: Snapshot;
  /** Only where the cluster's parts were left unread: the engine found that queue totals could not be trusted. */
  unsettled?: true;
}

export interface Items {
  queues: Queue;
  consumers: Consumer;
  channels: Channel;
  connections: Connection;
  exchanges: Exchange;
  bindings: Binding;
}

export type ListName = keyof Items;

export const LISTS: readonly ListName[] = ["queues", "consumers", "channels", "connections", "exchanges", "bindings"];

export type PartName = { [Name in keyof Snapshot]-?: Snapshot[Name] extends Part<unknown> ? Name : never }[keyof Snapshot];

export type ClusterFrame = Pick<Snapshot, "overview" | "nodes" | "links">;

export const NOT_ASKED = Object.freeze({ status: "not-asked" });

export interface Frame extends Recorded {
  /** The parts that were not asked for. `snapshot` keeps their last value, so that they stay cheap to patch. */
  unasked: PartName[];
}

/** Not a column: the chunk that holds the item columns that are too short to compress well alone. */
export const POOL = -1;
export const FRAME_COLUMN = 0;
export const CLUSTER_COLUMN = 14;
export const UNSETTLED_COLUMN = 15;
export const FIRST_ITEM_COLUMN = 16;
export const arrivalsColumn = (list: number): number => 1 + list;
export const isArrivals = (column: number): boolean => column > FRAME_COLUMN && column <= LISTS.length;
export const itemColumn = (list: number, item: number): number => (item + 1) * FIRST_ITEM_COLUMN + list;
export const listOfColumn = (column: number): number => column % FIRST_ITEM_COLUMN;
export const itemOfColumn = (column: number): number => Math.floor(column / FIRST_ITEM_COLUMN) - 1;

/** Swaps each list in a shallow copy of a snapshot: items for their numbers, or back. `list` is an index into `LISTS`. */
export function swapLists(copy: Snapshot, swap: (list: number, held: unknown) => unknown): Snapshot {
  const swapped = swap as <Held>(list: number, held: Held) => Held;
  const { queues, consumers, channels, connections, topology } = copy;
  if (queues.status === "seen") copy.queues = { ...queues, value: { ...queues.value, rows: swapped(0, queues.value.rows) } };
  if (consumers.status === "seen") copy.consumers = { ...consumers, value: swapped(1, consumers.value) };
  if (channels.status === "seen") copy.channels = { ...channels, value: swapped(2, channels.value) };
  if (connections.status === "seen") copy.connections = { ...connections, value: swapped(3, connections.value) };
  if (topology.status === "seen") {
    const { exchanges, bindings } = topology.value;
    copy.topology = { ...topology, value: { ...topology.value, exchanges: swapped(4, exchanges), bindings: swapped(5, bindings) } };
  }
  return copy;
}

/** Item numbers as runs: how far each starts from the end of the last, then its length. */
export function toRuns(numbers: number[]): string {
  const runs: number[] = [];
  let end = 0;
  for (const number of numbers) {
    if (runs.length > 0 && number === end) (runs[runs.length - 1] as number)++;
    else runs.push(number - end, 1);
    end = number + 1;
  }
  return runs.join();
}

export function fromRuns(text: string, only?: ReadonlySet<number>): number[] {
  const runs = JSON.parse(`[${text}]`) as number[];
  const numbers: number[] = [];
  for (let index = 0, end = 0; index < runs.length; index += 2) {
    const start = end + (runs[index] as number);
    end = start + (runs[index + 1] as number);
    if (only && only.size < end - start) numbers.push(...[...only].filter((number) => number >= start && number < end));
    else for (let number = start; number < end; number++) if (!only || only.has(number)) numbers.push(number);
  }
  return numbers;
}

/** Consecutive ticks by column. Each patch comes after the number of ticks since the one before it. */
export type Block = Map<number, string>;

export function toBlock(ticks: string[], keep: (column: number) => boolean = () => true): Block {
  const columns = new Map<number, { tick: number; pieces: string[] }>();
  ticks.forEach((lines, tick) =>
    forEachLine(lines, (column, tokens) => {
      if (!keep(column)) return;
      let entry = columns.get(column);
      if (!entry) columns.set(column, (entry = { tick: 0, pieces: [] }));
      entry.pieces.push(`,${tick - entry.tick}`, tokens);
      entry.tick = tick;
    }),
  );
  return new Map([...columns].map(([column, { pieces }]) => [column, pieces.join("")]));
}
