/** What the channels, which are all read in one cheap request, tell of their queues: which have begun to work, and which are fine. */
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";
import type { Channel, Consumer, Queue } from "@/lib/rabbitmq/snapshot";

/** A channel may serve many queues. One delivery is worth reading no more of them than this. */
const READS_A_DELIVERY = 2;
/** Channels and queues are counted a poll or two apart, so that much of a channel's recent traffic proves nothing. */
const LATELY_KEPT = 0.7;
const FRESH_MS = 7500;

interface Counted {
  total: number;
  /** Deliveries that no queue which was read accounts for. */
  unexplained: number;
  lately: number;
  acked: number;
  /** Since the last reading it has been given messages, and has acked them all. */
  keepsUp: boolean;
}

const deliveriesOf = ({ deliver, deliverNoAck }: Pick<Channel, "deliver" | "deliverNoAck">): number => (deliver ?? 0) + (deliverNoAck ?? 0);

export class Stirrings {
  private consumers: Consumer[] | undefined;
  private queuesOn = new Map<string, string[]>();
  private channelsOf = new Map<string, string[]>();
  private counted: Map<string, Counted> | undefined;
  private countedAt = 0;

  /** Gives the keys of the queues whose number of consumers has changed. */
  takeConsumers(consumers: Consumer[]): string[] {
    if (consumers === this.consumers) return [];
    const before = this.consumers && this.channelsOf;
    [this.consumers, this.queuesOn, this.channelsOf] = [consumers, new Map(), new Map()];
    for (const { vhost, queue, channel } of consumers) {
      const key = keyOf(vhost, queue);
      addTo(this.channelsOf, key, channel ?? "");
      if (channel !== null) addTo(this.queuesOn, channel, key);
    }
    const keys = before ? new Set([...before.keys(), ...this.channelsOf.keys()]) : [];
    return [...keys].filter((key) => before?.get(key)?.length !== this.channelsOf.get(key)?.length);
  }

  takeChannels(channels: Channel[]): void {
    const before = this.counted;
    [this.counted, this.countedAt] = [new Map(), Date.now()];
    for (const channel of channels) {
      const total = deliveriesOf(channel);
      if (total === 0) continue;
      const counted = before?.get(channel.name) ?? { total: before ? 0 : total, unexplained: 0, lately: 0, acked: 0, keepsUp: false };
      const rise = Math.max(0, total - counted.total);
      counted.keepsUp = channel.unacked === 0 && rise > 0 && (channel.ack ?? 0) - counted.acked === rise;
      counted.total = total;
      counted.acked = channel.ack ?? 0;
      counted.lately = counted.lately * LATELY_KEPT + rise;
      counted.unexplained = Math.max(counted.unexplained, -counted.lately) + rise;
      this.counted.set(channel.name, counted);
    }
  }

  /** Consumers that finish all they are given and hold nothing have no backlog behind them, and are neither hung nor rejecting. */
  vouchesFor(key: string): boolean {
    const channels = Date.now() - this.countedAt < FRESH_MS ? this.channelsOf.get(key) : undefined;
    return channels?.every((channel) => this.counted?.get(channel)?.keepsUp) ?? false;
  }

  explain(key: string, queue: Queue, before: Queue): void {
    for (const channel of this.channelsOf.get(key) ?? []) {
      const counted = this.counted?.get(channel);
      if (counted) counted.unexplained -= Math.max(0, deliveriesOf(queue.counters) - deliveriesOf(before.counters));
    }
  }

  /** The keys of the queues that may have made the deliveries which are left unexplained. */
  takeSuspects(isFollowed: (key: string) => boolean): string[] {
    const suspects: string[] = [];
    for (const [channel, counted] of this.counted ?? []) {
      const served = counted.unexplained > 0 ? this.queuesOn.get(channel) : undefined;
      if (!served) continue;
      const quiet = served.filter((key) => !isFollowed(key));
      const beyondDoubt = counted.unexplained - (quiet.length < served.length ? counted.lately : 0);
      if (quiet.length > 0 && beyondDoubt * READS_A_DELIVERY < quiet.length) continue;
      counted.unexplained = 0;
      for (const key of quiet) suspects.push(key);
    }
    return suspects;
  }
}
