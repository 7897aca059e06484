/** The broker gives no lag for those who read a stream over AMQP 0-9-1. It is what has been appended since they last kept up, less their acks. */
import type { Channel, Consumer, Queue } from "@/lib/rabbitmq/snapshot";

export interface StreamReaders {
  at: number;
  /** The stream's publish counter and retained messages at that time. */
  published: number;
  retained: number;
  byChannel: Record<string, StreamReader>;
}

export interface StreamReader {
  acked: number;
  /** At least this many, the ones that it holds included. */
  behind: number;
  /** It holds all that its prefetch allows. Otherwise it has been sent all there is. */
  isFull: boolean;
  /** How long it has been full and acked nothing. */
  stoppedSeconds: number;
}

export function trackStreamReaders(
  before: StreamReaders | null,
  queue: Queue,
  consumers: readonly Consumer[],
  { channels, sharedChannels }: { channels: ReadonlyMap<string, Channel>; sharedChannels: ReadonlySet<string> },
  at: number,
): StreamReaders {
  const [published, retained] = [queue.counters.publish ?? 0, queue.ready ?? before?.retained ?? 0];
  // Publishers on the stream protocol have no counter.
  const appended = before ? Math.max(0, published > 0 ? published - before.published : retained - before.retained) : 0;
  const byChannel: StreamReaders["byChannel"] = {};
  for (const { channel: name, prefetch } of consumers) {
    if (name === null || !prefetch || sharedChannels.has(name)) continue;
    const { unacked = null, ack } = channels.get(name) ?? {};
    const known = before?.byChannel[name];
    if (unacked === null) {
      if (known) byChannel[name] = known;
      continue;
    }
    const [acked, isFull] = [ack ?? 0, unacked >= prefetch];
    const isStopped = before && isFull && known?.acked === acked;
    byChannel[name] = {
      acked,
      behind: Math.max(unacked, isFull && known ? known.behind + appended - (acked - known.acked) : 0),
      isFull,
      stoppedSeconds: isStopped ? known.stoppedSeconds + (at - before.at) / 1000 : 0,
    };
  }
  return { at, published, retained, byChannel };
}

/** As the broker gives it, or else as estimated. Null where it is neither. */
export function lagOfReader({ lag, channel }: Consumer, readers: StreamReaders | null): number | null {
  const reader = channel === null ? undefined : readers?.byChannel[channel];
  return lag ?? (reader ? (reader.isFull ? reader.behind : 0) : null);
}
