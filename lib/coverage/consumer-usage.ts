import type { QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";

interface Tally {
  /** Active ones, as last listed. */
  consumers: number;
  /** Sightings of a consumer's channel, those in which it held a message, and how many it held in all. */
  seen: number;
  busy: number;
  held: number;
  /** The same from the queue's own row, which counts as a sighting of each consumer. */
  seenInRow: number;
  heldInRow: number;
}

/** Estimates, by queue, for what share of the time a consumer holds a message. */
export class ConsumerUsage {
  private readonly tallies = new Map<string, Tally>();
  private tallyOfChannel = new Map<string | null, Tally>();

  add({ consumers, channels, queues }: Snapshot): void {
    if (consumers.status === "seen") {
      this.tallyOfChannel = new Map();
      for (const tally of this.tallies.values()) tally.consumers = 0;
      for (const { channel, vhost, queue } of consumers.value.filter(({ active }) => active)) {
        const key = queueKey({ vhost, name: queue });
        const tally = this.tallies.get(key) ?? { consumers: 0, seen: 0, busy: 0, held: 0, seenInRow: 0, heldInRow: 0 };
        tally.consumers++;
        this.tallies.set(key, tally);
        this.tallyOfChannel.set(channel, tally);
      }
    }
    for (const { name, unacked, consumers: sharing } of channels.status === "seen" ? channels.value : []) {
      const tally = this.tallyOfChannel.get(name);
      if (!tally || unacked === null || sharing !== 1) continue;
      tally.seen++;
      tally.busy += Math.sign(unacked);
      tally.held += unacked;
    }
    for (const row of queues.status === "seen" ? queues.value.rows : []) {
      const tally = this.tallies.get(queueKey(row));
      if (!tally?.consumers || row.unacked === null) continue;
      tally.seenInRow += tally.consumers;
      tally.heldInRow += row.unacked;
    }
  }

  /**
   * Never 0 or 1, which a few polls cannot show. The queue's row is sampled at other moments than the channels, so it doubles the
   * evidence, though it gives only how many are held. In a single-server queue the odds of being busy are in proportion to that.
   */
  busyShare(queue: QueueId): number | null {
    const tally = this.tallies.get(queueKey(queue));
    if (!tally?.seen) return null;
    const { seen, busy, held, seenInRow, heldInRow } = tally;
    const correction = held > 0 ? (held + heldInRow) / (seen + seenInRow) / (held / seen) : 1;
    const odds = (correction * (busy + 0.5)) / (seen - busy + 0.5);
    return odds / (1 + odds);
  }
}
