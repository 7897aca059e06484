/** Infers from the channels, which one cheap request lists, which queues have become active. */
import { addTo } from "@/lib/text/grouping";
import { keyOf } from "@/lib/text/keys";
import type { Channel, Consumer, Queue } from "@/lib/rabbitmq/snapshot";

/** A channel may serve many queues. One delivery is worth reading no more of them than this. */
const READS_A_DELIVERY = 2;
/** How much of a channel's recent traffic is kept at each poll. Channels and queues are counted a poll or two apart, so it may not match yet. */
const RECENT_DECAY = 0.7;

interface Counted {
  total: number;
  /** Deliveries that no queue which was read accounts for. */
  unexplained: number;
  recent: number;
}

const deliveriesOf = ({ deliver, deliverNoAck }: Pick<Channel, "deliver" | "deliverNoAck">): number => (deliver ?? 0) + (deliverNoAck ?? 0);

export class ChannelActivity {
  private consumers: Consumer[] | undefined;
  private queuesOn = new Map<string, string[]>();
  private channelsOf = new Map<string, string[]>();
  private counted: Map<string, Counted> | undefined;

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
    this.counted = new Map();
    for (const channel of channels) {
      const total = deliveriesOf(channel);
      if (total === 0) continue;
      const counted = before?.get(channel.name) ?? { total: before ? 0 : total, unexplained: 0, recent: 0 };
      const rise = Math.max(0, total - counted.total);
      counted.total = total;
      counted.recent = counted.recent * RECENT_DECAY + rise;
      counted.unexplained = Math.max(counted.unexplained, -counted.recent) + rise;
      this.counted.set(channel.name, counted);
    }
  }

  explain(key: string, queue: Queue, before: Queue): void {
    for (const channel of this.channelsOf.get(key) ?? []) {
      const counted = this.counted?.get(channel);
      if (counted) counted.unexplained -= Math.max(0, deliveriesOf(queue.counters) - deliveriesOf(before.counters));
    }
  }

  /** The keys of the queues that may have made the deliveries which are left unexplained. */
  takeSuspects(isHot: (key: string) => boolean): string[] {
    const suspects: string[] = [];
    for (const [channel, counted] of this.counted ?? []) {
      const served = counted.unexplained > 0 ? this.queuesOn.get(channel) : undefined;
      if (!served) continue;
      const quiet = served.filter((key) => !isHot(key));
      const surelyUnexplained = counted.unexplained - (quiet.length < served.length ? counted.recent : 0);
      if (quiet.length > 0 && surelyUnexplained * READS_A_DELIVERY < quiet.length) continue;
      counted.unexplained = 0;
      for (const key of quiet) suspects.push(key);
    }
    return suspects;
  }
}
