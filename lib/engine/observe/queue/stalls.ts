/** Tracks how long a queue's consumers, together and channel by channel, hold messages without acking. */
import type { Channel, Consumer } from "@/lib/rabbitmq/snapshot";
import { newAckStall, trackAckStall } from "@/lib/signals/ack-stall";
import { waitOfLastTaken } from "@/lib/signals/oldest-age";
import { SHORTEST_STALL_SECONDS, SUSTAINED_SECONDS } from "@/lib/signals/timing";
import { type Sample, sureSeconds } from "@/lib/signals/window";
import type { Clients } from "./clients";
import type { Activity, ChannelStall } from "./state";

/** The stalls that an ack ended in one poll. */
export interface EndedStalls {
  /** Those that are known to be one consumer's. */
  count: number;
  longestSeconds: number;
}

/** Of the queue as a whole or of any one channel, whose statistics can come well after the queue's. */
export function longestStallSeconds({ stall, channelStalls }: Activity): number {
  return channelStalls.reduce((most, { seconds }) => Math.max(most, seconds), stall.seconds);
}

export function trackStalls(
  activity: Activity,
  sample: Sample,
  seconds: number,
  consumers: readonly Consumer[] | null,
  clients: Clients,
): EndedStalls {
  const ended = { count: 0, longestSeconds: 0 };
  const waitedSeconds = waitOfLastTaken(activity.arrivals, sample);
  activity.sameConsumersSeconds += seconds;
  for (const stall of activity.channelStalls) stall.unreadSeconds += seconds;
  if (consumers?.some(({ connection }) => clients.celery.has(connection))) activity.holdsScheduledWork = true;
  // While either listing fails the stalls stand as they were, and catch up when it returns.
  if (consumers && (clients.from.channels || consumers.length === 0))
    sample.busySeconds = (sample.busySeconds ?? 0) + trackChannels(activity, consumers, clients, waitedSeconds, ended);

  const stalledSeconds = trackAckStall(activity.stall, sample, seconds, waitedSeconds);
  if (stalledSeconds === null) return ended;
  // The time between one consumer's ack and another's does not show how long either takes.
  if (sample.unacked === 0 || activity.channelStalls.every(({ channel }) => clients.sharedChannels.has(channel))) ended.count++;
  ended.longestSeconds = Math.max(ended.longestSeconds, stalledSeconds);
  return ended;
}

/** Gives the time for which the channels that serve this queue alone have been busy since their last reading, added up. */
function trackChannels(
  activity: Activity,
  consumers: readonly Consumer[],
  { channels, sharedChannels, from }: Clients,
  waitedSeconds: number | null,
  ended: EndedStalls,
): number {
  const before = activity.channelStalls;
  const stalls: ChannelStall[] = [];
  let busySeconds = 0;
  let byName: Map<string, ChannelStall> | undefined;

  for (const { channel: name, manualAck } of consumers) {
    const channel = name === null || !manualAck ? undefined : channels.get(name);
    if (!channel || channel.unacked === null) continue;
    const progress = { acked: channel.ack ?? 0, delivered: channel.deliver ?? 0, unacked: channel.unacked };
    // Channels nearly always come in the same order, so the search is seldom needed.
    let stall = before[stalls.length];
    if (stall?.channel !== channel.name) stall = (byName ??= new Map(before.map((each) => [each.channel, each]))).get(channel.name);
    if (!stall) {
      const joined = activity.window.samples.length > 2;
      if (joined) activity.sameConsumersSeconds = 0;
      stalls.push(Object.assign(newAckStall(progress, joined), firstReading(channel, from.channelsAt)));
      continue;
    }
    stalls.push(stall);
    if (stall.readAt === from.channelsAt) continue;
    const { unreadSeconds } = stall;
    if (stall.globalPrefetch && (channel.globalPrefetch ?? 0) > stall.globalPrefetch) activity.holdsScheduledWork = true;
    stall.readAt = from.channelsAt;
    stall.unreadSeconds = 0;
    stall.globalPrefetch = channel.globalPrefetch;
    stall.ackPerSecond = Math.max(0, progress.acked - stall.acked) / unreadSeconds;
    stall.recentAcks = (stall.recentAcks ?? 0) * Math.exp(-unreadSeconds / SUSTAINED_SECONDS) + stall.ackPerSecond * unreadSeconds;
    if (progress.acked !== stall.acked) stall.deliveredAtAck = progress.delivered;
    const isOwn = !sharedChannels.has(channel.name);
    if (isOwn && stall.holding && progress.unacked > 0) busySeconds += sureSeconds(unreadSeconds);
    const stalledSeconds = trackAckStall(stall, progress, unreadSeconds, waitedSeconds);
    stall.steadySeconds = stall.seconds < SHORTEST_STALL_SECONDS ? (stall.steadySeconds ?? 0) + unreadSeconds : 0;
    if (stalledSeconds === null || !isOwn) continue;
    ended.count++;
    ended.longestSeconds = Math.max(ended.longestSeconds, stalledSeconds);
  }
  if (stalls.length < before.length) activity.sameConsumersSeconds = 0;
  activity.channelStalls = stalls;
  return busySeconds;
}

const firstReading = ({ name, globalPrefetch, deliver }: Channel, readAt: number) => ({
  channel: name,
  readAt,
  unreadSeconds: 0,
  ackPerSecond: null,
  globalPrefetch,
  deliveredAtAck: deliver ?? 0,
});
