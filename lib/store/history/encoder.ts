import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { FRAME_COLUMN, type Frame, type Items, LISTS, type ListName, type PartName, type Recorded } from "./format";
import { CLUSTER_COLUMN, type ClusterFrame, NOT_ASKED, UNSETTLED_COLUMN, arrivalsColumn, itemColumn, swapLists, toRuns } from "./format";
import { diff } from "./patch";

/** The fields that make an item the same one. Readers rely on a consumer's queue, channel and connection never changing. */
const KEYS: { [Name in ListName]: (keyof Items[Name])[] } = {
  queues: ["name", "vhost"],
  consumers: ["tag", "queue", "vhost", "channel", "connection"],
  channels: ["name"],
  connections: ["name"],
  exchanges: ["name", "vhost"],
  bindings: ["destination", "source", "routingKey", "vhost"],
};

type Row = Record<string, unknown>;

interface Item {
  number: number;
  row: Row;
  listedAtTick: number;
  /** Another with the same key: a listing that is read in pages can hold a row twice. */
  twin: Item | undefined;
  /** What followed it when it was last listed. */
  next: Item | undefined;
}

interface List {
  index: number;
  key: string[];
  items: Map<string, Item>;
  /** What the last listing began with. */
  next: Item | undefined;
  count: number;
  longest: number;
  sweptAtTick: number;
  lastArrival: Row | null;
}

/** A reader starts at the start of a span, so this bounds the work to reach any moment. */
const MOST_PATCHES = 2_000_000;
const MOST_DEPARTED_ITEMS = 20_000;
/** An item that has not been listed for this long is let go. Should it come back, it is a new one. */
const FORGET_AFTER_TICKS = 180;

/** A patch that changes nothing in an object. */
const SAME = ",0";

/** To add to a tick's text once the engine has found the cluster unsettled. */
export const UNSETTLED_LINE = `\n${UNSETTLED_COLUMN}${SAME}`;

/** Writes one span. It keeps the objects that it is given, so they must not be changed afterwards. */
export class Encoder {
  ticks = 0;
  private patches = 0;
  private last: { whole: Snapshot; frame: Frame; cluster: ClusterFrame } | undefined;
  private readonly lists = LISTS.map((name, index): List => ({
    index,
    key: KEYS[name],
    items: new Map(),
    next: undefined,
    count: 0,
    longest: 0,
    sweptAtTick: 0,
    lastArrival: null,
  }));

  /** Whether it is time for a new span. A reader holds every item of one, those that came and went too. */
  get full(): boolean {
    return this.patches >= MOST_PATCHES || this.lists.some(({ count, longest }) => count > 2 * longest + MOST_DEPARTED_ITEMS);
  }

  /** The text of one tick. */
  encode({ now, snapshot }: Recorded): string {
    const lines: string[] = [];
    const whole = swapLists({ ...snapshot }, (list, rows) => this.encodeList(this.lists[list] as List, rows as Row[], lines));
    const unasked = this.fillUnasked(whole);
    const cluster = { overview: whole.overview, nodes: whole.nodes, links: whole.links };
    const frame = { now, unasked, snapshot: { ...whole, overview: NOT_ASKED, nodes: NOT_ASKED, links: NOT_ASKED } };
    lines.push(FRAME_COLUMN + (diff(this.last?.frame, frame) || SAME), CLUSTER_COLUMN + (diff(this.last?.cluster, cluster) || SAME));
    this.last = { whole, frame, cluster };
    this.patches += lines.length;
    this.ticks++;
    return lines.join("\n");
  }

  private fillUnasked(snapshot: Snapshot): PartName[] {
    const last = this.last?.whole;
    if (!last) return [];
    const names = Object.keys(snapshot) as PartName[];
    const unasked = names.filter((name) => snapshot[name]?.status === "not-asked");
    for (const name of unasked) Object.assign(snapshot, { [name]: last[name] ?? null });
    return unasked;
  }

  private encodeList(list: List, rows: Row[], lines: string[]): string {
    list.longest = Math.max(list.longest, rows.length);
    let previous: Item | List = list;
    const numbers = rows.map((row) => {
      // Most rows follow the one that they followed before, which saves looking them up.
      const item: Item = previous.next && this.isRowOf(previous.next, row, list) ? previous.next : this.itemFor(list, row, lines);
      previous.next = item;
      previous = item;
      const changes = diff(item.row, row);
      if (changes) lines.push(itemColumn(list.index, item.number) + changes);
      item.row = row;
      item.listedAtTick = this.ticks;
      return item.number;
    });
    if (this.ticks - list.sweptAtTick >= FORGET_AFTER_TICKS) this.forgetDeparted(list);
    return toRuns(numbers);
  }

  private forgetDeparted(list: List): void {
    for (const [key, item] of list.items) {
      if (item.listedAtTick > list.sweptAtTick || item.twin) continue;
      list.items.delete(key);
      item.next = undefined;
    }
    list.sweptAtTick = this.ticks;
  }

  private isRowOf(item: Item, row: Row, { key }: List): boolean {
    return item.listedAtTick !== this.ticks && (item.row === row || key.every((field) => item.row[field] === row[field]));
  }

  private itemFor(list: List, row: Row, lines: string[]): Item {
    const key = JSON.stringify(list.key.map((field) => row[field]));
    const first = list.items.get(key);
    let item = first;
    while (item?.listedAtTick === this.ticks) item = item.twin;
    if (item) return item;
    lines.push(arrivalsColumn(list.index) + (diff(list.lastArrival, row) || SAME));
    list.lastArrival = row;
    item = { number: list.count++, row, listedAtTick: this.ticks, twin: first, next: undefined };
    list.items.set(key, item);
    return item;
  }
}
