/** Makes the requests of a `Plan`: some queues by name, and others in one filtered page. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { hasStatus } from "@/lib/rabbitmq/http/fault";
import type { Addresses } from "@/lib/rabbitmq/management/schedule/addresses";
import { CONSUMER_COLUMNS, readConsumer } from "@/lib/rabbitmq/management/replies/consumers";
import { fields, readRows } from "@/lib/rabbitmq/management/replies/fields";
import type { TopologyWatch } from "@/lib/rabbitmq/management/schedule/topology-watch";
import { getPage } from "@/lib/rabbitmq/management/replies/lists";
import { type Detail, queueQuery, readQueue, readQueues } from "@/lib/rabbitmq/management/replies/queues";
import { type Reading, valueOf } from "@/lib/rabbitmq/http/reading";
import type { Consumer, Queue } from "@/lib/rabbitmq/snapshot";
import type { HotQueue } from "./hot-set";
import type { Plan } from "./plan";

const AT_ONCE = 4;
/** No request is started later than this into a round. */
const ROUND_MS = 2000;
const SHARE = { least: 0.1, step: 0.1 };

const WITH_CONSUMERS = CONSUMER_COLUMNS.map((column) => `consumer_details.${column}`);

export interface PlanResult {
  rows: Map<string, Queue>;
  consumers: Map<string, Consumer[]>;
  /** Queues that the broker did not find: deleted, or behind a proxy that rewrites the vhost's name. */
  notFound: string[];
  /** Some were not read, for an error or for want of time. */
  fellShort: boolean;
}

export const emptyResult = (): PlanResult => ({ rows: new Map(), consumers: new Map(), notFound: [], fellShort: false });

export class PlannedReads {
  /** The share of the budget to use. It halves when the broker cannot keep up, and recovers in steps. */
  share = 1;
  readonly round: Reading<PlanResult>;
  private wanted: { plan: Plan; detail: Detail } | undefined;

  constructor(
    addresses: Addresses,
    private readonly routing: TopologyWatch,
  ) {
    this.round = addresses.reading((client) => this.ask(client));
  }

  async read(deadline: number, plan: Plan, detail: Detail): Promise<PlanResult> {
    this.wanted = { plan, detail };
    const isWanted = plan.byName.length + plan.inPage.length > 0;
    if (!isWanted && !this.round.isWaiting) this.adjust(false);
    return valueOf(await this.round.read(deadline, isWanted)) ?? { ...emptyResult(), fellShort: isWanted };
  }

  private async ask(client: Client): Promise<PlanResult> {
    const result = emptyResult();
    if (!this.wanted) return result;
    const { plan, detail } = this.wanted;
    const query = queueQuery(detail, WITH_CONSUMERS);
    const requests = plan.byName.map((hot) => () => this.askByName(client, hot, query, result)).reverse();
    if (plan.pattern) requests.push(() => this.askInPage(client, plan, queueQuery(detail), result));
    const until = Date.now() + ROUND_MS;
    const lane = async () => {
      while (requests.length > 0 && Date.now() < until && !result.fellShort)
        await requests
          .pop()?.()
          .catch(() => (result.fellShort = true));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, lane));
    result.fellShort ||= requests.length > 0;
    this.adjust(result.fellShort);
    return result;
  }

  private adjust(fellShort: boolean): void {
    this.share = fellShort ? Math.max(SHARE.least, this.share / 2) : Math.min(1, this.share + SHARE.step);
  }

  private async askByName(client: Client, { key, queue: { vhost, name } }: HotQueue, query: string, result: PlanResult): Promise<void> {
    const path = `/api/queues/${encodeURIComponent(vhost)}/${encodeURIComponent(name)}?${query}`;
    const row = fields(
      await client.get<unknown>(path, JSON.parse).catch((error) => (hasStatus(error, 400, 401, 403, 404) ? null : Promise.reject(error))),
    );
    const queue = readQueue(row, this.routing.topology.value?.policies);
    if (queue?.vhost !== vhost || queue.name !== name) return void result.notFound.push(key);
    result.rows.set(key, queue);
    if (Array.isArray(row.consumer_details) && queue.type !== "stream")
      result.consumers.set(key, readRows(row.consumer_details, readConsumer));
  }

  /** An empty `sort` spares the broker from sorting every queue. */
  private async askInPage(client: Client, { inPage, pattern }: Plan, query: string, result: PlanResult): Promise<void> {
    const { items } = await getPage(client, `queues?${query}&sort=&use_regex=true&name=${encodeURIComponent(pattern ?? "")}`, 1);
    const { byKey } = readQueues({ rows: items }, this.routing.topology.value?.policies);
    for (const { key } of inPage) {
      const queue = byKey.get(key);
      if (queue) result.rows.set(key, queue);
      else result.notFound.push(key);
    }
  }
}
