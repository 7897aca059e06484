/** Reads the queues of a plan. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { hasStatus } from "@/lib/rabbitmq/http/fault";
import type { Addresses } from "@/lib/rabbitmq/management/schedule/addresses";
import { CONSUMER_COLUMNS, readConsumer } from "@/lib/rabbitmq/management/replies/consumers";
import { fields, readRows } from "@/lib/rabbitmq/management/replies/fields";
import type { Layout } from "@/lib/rabbitmq/management/schedule/topology-watch";
import { getPage } from "@/lib/rabbitmq/management/replies/lists";
import { type Detail, queueQuery, readQueue, readQueues } from "@/lib/rabbitmq/management/replies/queues";
import { type Reading, valueOf } from "@/lib/rabbitmq/http/reading";
import type { Consumer, Queue } from "@/lib/rabbitmq/snapshot";
import type { Followed } from "./hot-set";
import type { Plan } from "./plan";

const AT_ONCE = 4;
/** No request is started later than this into a round. */
const ROUND_MS = 2000;
const SHARE = { least: 0.1, step: 0.1 };

const WITH_CONSUMERS = CONSUMER_COLUMNS.map((column) => `consumer_details.${column}`);

export interface Chosen {
  rows: Map<string, Queue>;
  consumers: Map<string, Consumer[]>;
  /** The broker, or a proxy that mangles a vhost's name, does not know these. */
  notFound: string[];
  /** Some were not read, for an error or for want of time. */
  fellShort: boolean;
}

export const noneChosen = (): Chosen => ({ rows: new Map(), consumers: new Map(), notFound: [], fellShort: false });

export class ChosenQueues {
  /** The part of the budget to use. It halves when the broker cannot keep up, and creeps back. */
  share = 1;
  readonly round: Reading<Chosen>;
  private wanted: { plan: Plan; detail: Detail } | undefined;

  constructor(
    addresses: Addresses,
    private readonly layout: Layout,
  ) {
    this.round = addresses.reading((client) => this.ask(client));
  }

  async read(deadline: number, plan: Plan, detail: Detail): Promise<Chosen> {
    this.wanted = { plan, detail };
    const isWanted = plan.byName.length + plan.inPage.length > 0;
    if (!isWanted && !this.round.isWaiting) this.adjust(false);
    return valueOf(await this.round.read(deadline, isWanted)) ?? { ...noneChosen(), fellShort: isWanted };
  }

  private async ask(client: Client): Promise<Chosen> {
    const chosen = noneChosen();
    if (!this.wanted) return chosen;
    const { plan, detail } = this.wanted;
    const query = queueQuery(detail, WITH_CONSUMERS);
    const requests = plan.byName.map((followed) => () => this.askByName(client, followed, query, chosen)).reverse();
    if (plan.pattern) requests.push(() => this.askInPage(client, plan, queueQuery(detail), chosen));
    const until = Date.now() + ROUND_MS;
    const lane = async () => {
      while (requests.length > 0 && Date.now() < until && !chosen.fellShort)
        await requests
          .pop()?.()
          .catch(() => (chosen.fellShort = true));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, lane));
    chosen.fellShort ||= requests.length > 0;
    this.adjust(chosen.fellShort);
    return chosen;
  }

  private adjust(fellShort: boolean): void {
    this.share = fellShort ? Math.max(SHARE.least, this.share / 2) : Math.min(1, this.share + SHARE.step);
  }

  private async askByName(client: Client, { key, queue: { vhost, name } }: Followed, query: string, chosen: Chosen): Promise<void> {
    const path = `/api/queues/${encodeURIComponent(vhost)}/${encodeURIComponent(name)}?${query}`;
    const row = fields(
      await client.get<unknown>(path, JSON.parse).catch((error) => (hasStatus(error, 400, 401, 403, 404) ? null : Promise.reject(error))),
    );
    const queue = readQueue(row, this.layout.topology.value?.policies);
    if (queue?.vhost !== vhost || queue.name !== name) return void chosen.notFound.push(key);
    chosen.rows.set(key, queue);
    if (Array.isArray(row.consumer_details) && queue.type !== "stream")
      chosen.consumers.set(key, readRows(row.consumer_details, readConsumer));
  }

  /** An empty `sort` spares the broker from sorting every queue. */
  private async askInPage(client: Client, { inPage, pattern }: Plan, query: string, chosen: Chosen): Promise<void> {
    const { items } = await getPage(client, `queues?${query}&sort=&use_regex=true&name=${encodeURIComponent(pattern ?? "")}`, 1);
    const { byKey } = readQueues({ rows: items }, this.layout.topology.value?.policies);
    for (const { key } of inPage) {
      const queue = byKey.get(key);
      if (queue) chosen.rows.set(key, queue);
      else chosen.notFound.push(key);
    }
  }
}
