/** Moves on, by one poll, all that shows work being held back or done again. */
import type { Consumer } from "@/lib/rabbitmq/snapshot";
import { hasConsumerTimeout } from "@/lib/signals/broker-version";
import { isRetryName } from "@/lib/signals/queue-names";
import { type Republishing, addReading } from "@/lib/signals/republishing";
import { trackUnackedFloor } from "@/lib/signals/unacked-floor";
import type { Sample } from "@/lib/signals/window";
import { BROKERS_CONSUMER_TIMEOUT_SECONDS, statedTimeout } from "./consumer-timeout";
import { trackCutOffs } from "./cut-offs";
import { type Lookups, routesOf } from "./lookups";
import { ownPublishes } from "./own-publishes";
import { isDelay } from "./role";
import type { Activity, QueueState } from "./state";

interface Poll {
  activity: Activity;
  sample: Sample;
  seconds: number;
  consumers: readonly Consumer[] | null;
  brokerVersion: string | null;
}

const publishedTo = (queues: QueueState[]): number => queues.reduce((sum, { queue }) => sum + (queue.counters.publish ?? 0), 0);

function trackRepublishing(state: QueueState, { activity, sample, seconds, consumers }: Poll, lookups: Lookups): Republishing | undefined {
  const before = activity.republishing;
  const { channels, channelsAt } = lookups.clients.from;
  if (!before && consumers?.length === 0) return undefined;
  if (before) before.unreadSeconds += seconds;
  if (!consumers || !channels || before?.readAt === channelsAt) return before;
  const delayQueues = routesOf(lookups, state).deadLettersFrom.filter(isDelay);
  const delayed = publishedTo(delayQueues);
  const { ownPublished: onOwnChannels, bytesFromClient, bytesToClient } = ownPublishes(consumers, channels, lookups.clients);
  // What goes to a queue that is named for retries comes from the consumers, on whichever connection.
  const ownPublished = onOwnChannels + publishedTo(delayQueues.filter(({ queue }) => isRetryName(queue.name)));
  const { published, acked, autoAcked, unacked } = sample;
  const totals = { done: acked + autoAcked, published, delayed, ownPublished, bytesFromClient, bytesToClient, unacked };
  // The queue's own totals leave out a break in its window, and the others do not.
  if (before && activity.window.samples.length <= 2) Object.assign(before, { totals, unreadSeconds: 0 });
  return addReading(before, totals, channelsAt, delayQueues.length > 0);
}

/** Call after the stalls have been moved on. */
export function trackAttempts(state: QueueState, poll: Poll, lookups: Lookups): void {
  const { activity, sample, seconds, consumers, brokerVersion } = poll;
  const { queue } = state;
  const { clients } = lookups;
  activity.republishing = trackRepublishing(state, poll, lookups);
  activity.unackedFloor = trackUnackedFloor(activity.unackedFloor, activity.window.samples, seconds);
  if (!consumers || (consumers.length > 0 && !clients.from.channels) || (sample.unacked === 0 && !activity.attempt && !activity.cutOff))
    return;
  const applies = hasConsumerTimeout(queue.type, brokerVersion);
  const timeoutSeconds = applies ? (statedTimeout(queue, consumers) ?? BROKERS_CONSUMER_TIMEOUT_SECONDS) : null;
  trackCutOffs(activity, sample, seconds, { consumers, clients, timeoutSeconds });
}
