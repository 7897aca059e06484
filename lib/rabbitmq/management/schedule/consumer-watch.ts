/** Each queue's consumers: the broker's whole list, updated from the queues that were read by name and with stream lag. */
import { addTo } from "@/lib/text/grouping";
import { isDeepStrictEqual } from "node:util";
import { hasStatus } from "@/lib/rabbitmq/http/fault";
import { keyOf } from "@/lib/text/keys";
import { type Reading, seen, valueOf } from "@/lib/rabbitmq/http/reading";
import type { Channel, Consumer, Overview, Part } from "@/lib/rabbitmq/snapshot";
import type { Addresses } from "./addresses";
import { type Due, dueOnChange } from "./budget";
import { createConsumerList, getStreamConsumers, usesStreamProtocol } from "@/lib/rabbitmq/management/replies/consumers";

const QUIET_MS = 18_000;

function groupByQueue(consumers: Consumer[]): Map<string, Consumer[]> {
  const byQueue = new Map<string, Consumer[]>();
  for (const consumer of consumers) {
    const key = keyOf(consumer.vhost, consumer.queue);
    addTo(byQueue, key, consumer);
  }
  return byQueue;
}

export class ConsumerWatch {
  readonly list: Reading<Consumer[]>;
  /** There are stream-protocol consumers, but not the plugin that gives their lag. */
  lacksStreamLag = false;
  private readonly streams: Reading<Consumer[] | null>;
  private readonly isDue: Due;
  private current: Consumer[] = [];
  /** Made from `current` when first needed. */
  private byQueue: Map<string, Consumer[]> | null = null;
  private withLag: Consumer[] | null = null;

  constructor(addresses: Addresses) {
    this.list = addresses.reading(createConsumerList());
    this.isDue = dueOnChange(this.list, QUIET_MS, "usual");
    this.streams = addresses.reading(async (client) => {
      const consumers = await getStreamConsumers(client).catch((error) => (hasStatus(error, 400, 404, 406) ? null : Promise.reject(error)));
      this.lacksStreamLag = consumers === null;
      return consumers;
    });
  }

  /** The list changes only when a consumer comes or goes, which the last `channels` show even if the count stays. Pass what this gives to `conclude`. */
  async read(deadline: number, overview: Overview | undefined, channels: Channel[] | undefined): Promise<Part<Consumer[]>> {
    const consuming = channels?.flatMap(({ name, consumers }) => (consumers ? name : []));
    const totals = `${consuming ?? overview?.channelsOpened} ${overview?.consumerCount}`;
    const listed = await this.list.read(deadline, this.isDue(totals, typeof overview?.consumerCount !== "number"));
    if (listed.status === "seen") [this.current, this.byQueue] = [listed.value, null];
    const hasStreams = !this.list.trouble && this.current.some(usesStreamProtocol);
    this.lacksStreamLag &&= hasStreams;
    this.withLag = hasStreams ? (valueOf(await this.streams.read(deadline)) ?? null) : null;
    return listed;
  }

  /** `ofQueues` holds the consumers of the queues that this poll has read by name. */
  conclude(listed: Part<Consumer[]>, ofQueues: Map<string, Consumer[]> | undefined): Part<Consumer[]> {
    if (listed.status === "failed" || this.list.trouble || !this.list.value) return listed;
    const isAmended = ofQueues !== undefined && this.amend(ofQueues);
    if (this.withLag) return seen([...this.current.filter((consumer) => !usesStreamProtocol(consumer)), ...this.withLag]);
    return isAmended ? seen(this.current) : listed;
  }

  private amend(ofQueues: Map<string, Consumer[]>): boolean {
    let isAmended = false;
    for (const [key, own] of ofQueues) {
      this.byQueue ??= groupByQueue(this.current);
      if (isDeepStrictEqual(own, this.byQueue.get(key) ?? [])) continue;
      this.byQueue.set(key, own);
      isAmended = true;
    }
    if (isAmended) this.current = [...(this.byQueue?.values() ?? [])].flat();
    return isAmended;
  }
}
