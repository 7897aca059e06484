import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { batches } from "@/lib/store/rows/batches";
import { type Catalogue, catalogueOf } from "./catalogue";
import { type Block, FIRST_ITEM_COLUMN, FRAME_COLUMN, type Frame, LISTS, type Recorded } from "./format";
import { CLUSTER_COLUMN, type ClusterFrame, NOT_ASKED, UNSETTLED_COLUMN } from "./format";
import { fromRuns, itemOfColumn, itemColumn, listOfColumn, swapLists, toBlock } from "./format";
import { type Tokens, parseTokens, patch } from "./patch";

interface List {
  /** The present value of each item, by number. */
  values: unknown[];
  wanted: Set<number> | undefined;
  /** The last listing. `built` is dropped when an item changes. */
  runs: string;
  numbers: number[];
  built: unknown[] | null;
}

export interface Narrowing {
  /** Some queues, with their bindings, their consumers and these consumers' channels and connections. */
  only?: QueueId[];
  /** Keeps what was found of `only` in each finished span, for reading it again: on a large cluster the search is half of the work. */
  catalogues?: Map<number, Catalogue>;
  /** Leaves the overview, the nodes and the links unread, and says instead when the cluster was unsettled. */
  withoutCluster?: boolean;
}

/** Reads one column of one block. */
class Cursor {
  private readonly tokens: Tokens;
  /** The tick of its next patch; -1 after the last. */
  due = 0;

  constructor(text = "") {
    this.tokens = parseTokens(text);
    this.skipGap();
  }

  advance<Value>(before: Value | undefined): Value {
    const after = patch(before, this.tokens) as Value;
    this.skipGap();
    return after;
  }

  private skipGap(): void {
    const { tokens } = this;
    this.due = tokens.next < tokens.list.length ? this.due + (tokens.list[tokens.next++] as number) : -1;
  }
}

interface Cursors extends Record<"frame" | "cluster" | "unsettled", Cursor> {
  items: { list: List; item: number; cursor: Cursor }[];
}

function listOf(items: Map<number, unknown>, isWhole: boolean): List {
  const values = new Array<unknown>(([...items.keys()].at(-1) ?? -1) + 1);
  for (const [number, item] of items) values[number] = item;
  return { values, wanted: isWhole ? undefined : new Set(items.keys()), runs: "", numbers: [], built: null };
}

function listing(list: List, runs: string): unknown[] {
  const { values, wanted } = list;
  if (runs !== list.runs) {
    list.runs = runs;
    list.numbers = fromRuns(runs, wanted);
    list.built = null;
  }
  return (list.built ??= list.numbers.map((number) => values[number]));
}

/** Reads one span, a block at a time and in order. */
export class Decoder {
  private frame: Frame | undefined;
  private cluster: ClusterFrame | undefined;
  private readonly lists: List[];
  /** The one of the two that it has no use for. */
  private readonly skippedColumn: number;

  constructor(catalogue: Catalogue, { only, withoutCluster }: Narrowing = {}) {
    this.skippedColumn = withoutCluster ? CLUSTER_COLUMN : UNSETTLED_COLUMN;
    this.lists = LISTS.map((name) => listOf(catalogue[name], !only || name === "exchanges"));
  }

  /** The columns of the items that it will hand out. */
  itemColumns(): number[] {
    return this.lists.flatMap(({ values, wanted }, list) => [...(wanted ?? values.keys())].map((item) => itemColumn(list, item)));
  }

  wants(column: number): boolean {
    if (column < FIRST_ITEM_COLUMN) return column !== this.skippedColumn;
    return this.lists[listOfColumn(column)]?.wanted?.has(itemOfColumn(column)) ?? true;
  }

  *decode(block: Block): Generator<Recorded> {
    const cursors = this.cursorsIn(block);
    while (cursors.frame.due >= 0) yield this.next(cursors);
  }

  private next({ frame, cluster, unsettled, items }: Cursors): Recorded {
    const tick = frame.due;
    for (const { list, item, cursor } of items) {
      if (cursor.due !== tick) continue;
      list.values[item] = cursor.advance(list.values[item]);
      list.built = null;
    }
    const { now, unasked, snapshot: kept } = (this.frame = frame.advance(this.frame));
    const snapshot = { ...kept };
    if (cluster.due === tick) Object.assign(snapshot, (this.cluster = cluster.advance(this.cluster)));
    for (const name of unasked) snapshot[name] = NOT_ASKED;
    swapLists(snapshot, this.toItems);
    if (unsettled.due !== tick) return { now, snapshot };
    unsettled.advance({});
    return { now, snapshot, unsettled: true };
  }

  private readonly toItems = (list: number, runs: unknown): unknown[] => listing(this.lists[list] as List, runs as string);

  private cursorsIn(block: Block): Cursors {
    const on = (column: number): Cursor => new Cursor(this.wants(column) ? block.get(column) : undefined);
    const items = [...block.keys()]
      .filter((column) => column >= FIRST_ITEM_COLUMN && this.wants(column))
      .map((column) => ({ list: this.lists[listOfColumn(column)] as List, item: itemOfColumn(column), cursor: on(column) }));
    return { frame: on(FRAME_COLUMN), cluster: on(CLUSTER_COLUMN), unsettled: on(UNSETTLED_COLUMN), items };
  }
}

/** Reads back all that one `Encoder` wrote. */
export function* decodeTicks(ticks: string[], only?: QueueId[]): Generator<Recorded> {
  const blocks = [...batches(ticks)].map((batch) => toBlock(batch));
  const decoder = new Decoder(catalogueOf(blocks, only), { only });
  for (const block of blocks) yield* decoder.decode(block);
}
