/** Asks for queues one by one, each with its consumers. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { hasStatus } from "@/lib/rabbitmq/http/fault";
import { type Reading, valueOf } from "@/lib/rabbitmq/http/reading";
import { CONSUMER_COLUMNS, readConsumer } from "@/lib/rabbitmq/management/replies/consumers";
import { fields, parseJson, readRows } from "@/lib/rabbitmq/management/replies/fields";
import { type Detail, queueQuery, readQueue } from "@/lib/rabbitmq/management/replies/queues";
import type { Addresses } from "@/lib/rabbitmq/management/schedule/addresses";
import type { TopologyWatch } from "@/lib/rabbitmq/management/schedule/topology-watch";
import type { Consumer, Queue, QueueId } from "@/lib/rabbitmq/snapshot";

const AT_ONCE = 4;
/** No request is started later than this into a batch. */
const BATCH_MS = 2500;
const SHARE = { least: 0.1, step: 0.1 };

const WITH_CONSUMERS = CONSUMER_COLUMNS.map((column) => `consumer_details.${column}`);

type Wanted = { key: string; queue: QueueId };

export interface NamedResult {
  rows: Map<string, Queue>;
  consumers: Map<string, Consumer[]>;
  /** Queues that the broker did not find: deleted, or behind a proxy that rewrites the vhost's name. */
  notFound: string[];
  /** Some were not read, for an error or for want of time. */
  fellShort: boolean;
}

const emptyResult = (fellShort: boolean): NamedResult => ({ rows: new Map(), consumers: new Map(), notFound: [], fellShort });

export class NamedReads {
  /** The share of the budget to use. It halves when the broker cannot keep up, and recovers in steps. */
  share = 1;
  private readonly batch: Reading<NamedResult>;
  private wanted: Wanted[] = [];
  private query = "";

  constructor(
    addresses: Addresses,
    private readonly routing: TopologyWatch,
  ) {
    this.batch = addresses.reading((client) => this.ask(client));
  }

  async read(deadline: number, wanted: Wanted[], detail: Detail): Promise<NamedResult> {
    [this.wanted, this.query] = [wanted, queueQuery(detail, WITH_CONSUMERS)];
    const isWanted = wanted.length > 0;
    if (!isWanted && !this.batch.isWaiting) this.adjust(false);
    return valueOf(await this.batch.read(deadline, isWanted)) ?? emptyResult(isWanted);
  }

  private async ask(client: Client): Promise<NamedResult> {
    const [result, left, until] = [emptyResult(false), this.wanted.toReversed(), Date.now() + BATCH_MS];
    const lane = async () => {
      for (let next; Date.now() < until && !result.fellShort && (next = left.pop());)
        await this.askFor(client, next, result).catch(() => (result.fellShort = true));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, lane));
    result.fellShort ||= left.length > 0;
    this.adjust(result.fellShort);
    return result;
  }

  private adjust(fellShort: boolean): void {
    this.share = fellShort ? Math.max(SHARE.least, this.share / 2) : Math.min(1, this.share + SHARE.step);
  }

  private async askFor(client: Client, { key, queue: { vhost, name } }: Wanted, result: NamedResult): Promise<void> {
    const path = `/api/queues/${encodeURIComponent(vhost)}/${encodeURIComponent(name)}?${this.query}`;
    const row = fields(
      await client.get(path, parseJson).catch((error) => (hasStatus(error, 400, 401, 403, 404) ? null : Promise.reject(error))),
    );
    const queue = readQueue(row, this.routing.topology.value?.policies);
    if (queue?.vhost !== vhost || queue.name !== name) return void result.notFound.push(key);
    result.rows.set(key, queue);
    if (Array.isArray(row.consumer_details) && queue.type !== "stream")
      result.consumers.set(key, readRows(row.consumer_details, readConsumer));
  }
}
