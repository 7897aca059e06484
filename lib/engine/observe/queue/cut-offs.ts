/** Tracks consumers that lose their channel while they hold a message, which then starts again from the beginning. */
import type { Consumer } from "@/lib/rabbitmq/snapshot";
import { type Attempt, SHORTEST_ATTEMPT_SECONDS, cutOffOf } from "@/lib/signals/attempts";
import { DEPLOY_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import type { Sample } from "@/lib/signals/window";
import { type Clients, clientName } from "./clients";
import { longestStallSeconds } from "./stalls";
import type { Activity } from "./state";

interface Holders {
  consumers: readonly Consumer[];
  clients: Clients;
  timeoutSeconds: number | null;
}

/** The channel with the most unacked messages. */
export function fullestConsumer(consumers: readonly Consumer[], { channels }: Clients): Consumer | undefined {
  const held = ({ channel }: Consumer): number => channels.get(channel ?? "")?.unacked ?? 0;
  return consumers.reduce<Consumer | undefined>((most, one) => (most && held(most) >= held(one) ? most : one), undefined);
}

function longestHold(activity: Activity, consumers: readonly Consumer[], clients: Clients): [Consumer | undefined, number] {
  const { holdsScheduledWork, unackedFloor, channelStalls } = activity;
  if (holdsScheduledWork && unackedFloor) return [fullestConsumer(consumers, clients), unackedFloor.seconds];
  let longest = channelStalls[0];
  for (const stall of channelStalls) if (stall.seconds > (longest?.seconds ?? 0)) longest = stall;
  return longest?.seconds ? [consumers.find(({ channel }) => channel === longest.channel), longest.seconds] : [undefined, 0];
}

function attemptOf(activity: Activity, sample: Sample, { consumers, clients, timeoutSeconds }: Holders): Attempt | undefined {
  const [consumer, seconds] = longestHold(activity, consumers, clients);
  if (!consumer?.channel || seconds < SHORTEST_ATTEMPT_SECONDS) return undefined;
  const { channel, connection } = consumer;
  const before = activity.attempt?.channel === channel ? activity.attempt : undefined;
  // The broker gives a message back before it stops listing the channel that held it.
  if (sample.unacked === 0) return before;
  return {
    channel,
    client: before?.client ?? clientName(consumer, clients),
    seconds,
    isScheduled: activity.holdsScheduledWork && activity.unackedFloor !== undefined,
    timeoutSeconds,
    heartbeatSeconds: clients.connections.get(connection ?? "")?.heartbeatSeconds ?? before?.heartbeatSeconds ?? null,
    redelivered: before?.redelivered ?? sample.redelivered,
    consumers: before?.consumers ?? consumers.length,
  };
}

export function trackCutOffs(activity: Activity, sample: Sample, seconds: number, holders: Holders): void {
  const { attempt, cutOff, channelStalls } = activity;
  if (cutOff && holders.consumers.length > 0) {
    const isHeld = longestStallSeconds(activity) >= STATISTICS_LAG_SECONDS || (cutOff.attempt.isScheduled && sample.unacked > 0);
    cutOff.attendedSeconds += seconds;
    cutOff.calmSeconds = isHeld ? 0 : cutOff.calmSeconds + seconds;
    if (cutOff.attendedSeconds > 2 * (cutOff.attempt.seconds + DEPLOY_SECONDS)) activity.cutOff = undefined;
  }
  if (attempt && !channelStalls.some(({ channel }) => channel === attempt.channel)) {
    activity.cutOff = cutOffOf(attempt, activity.cutOff, sample);
    activity.unackedFloor = undefined;
  }
  activity.attempt = attemptOf(activity, sample, holders);
}
