/** What coverage takes a queue's clients to be doing. */
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Consumer } from "@/lib/rabbitmq/snapshot";
import { celeryConnections } from "@/lib/signals/celery";
import type { Load } from "@/lib/simulator/queue";
import type { PresentQueue } from "./present";

export interface Traffic {
  perSecond: number;
  /** Nothing is arriving, so `perSecond` is assumed. */
  isIdle: boolean;
  /** Active ones. */
  consumers: number;
  /** What they can do together. Null where nothing shows it. */
  capacityPerSecond: number | null;
  /** False where the capacity follows from how often they were seen busy. */
  isCapacityMeasured: boolean;
  /** "on-delivery" is auto-ack. Celery acks a task whether or not it fails. */
  acks: "on-success" | "on-delivery" | "celery";
}

const IDLE_PER_SECOND = 1 / 60;
/** Consumers whose capacity is unknown are played as half busy. */
const ASSUMED_BUSY_SHARE = 0.5;
/** A few minutes of polls cannot tell smaller shares apart. */
const LEAST_BUSY_SHARE = 0.1;
/** What a Celery worker with one process holds. RabbitMQ does not always show its limit. */
const CELERY_PREFETCH = 4;

export const consumersOf = ({ consumers }: QueueStates, { vhost, name }: QueueView): Consumer[] =>
  consumers?.filter((consumer) => consumer.queue === name && consumer.vhost === vhost) ?? [];

export function trafficOf({ view, busyShare }: PresentQueue, states: QueueStates): Traffic {
  const consumers = view.consumers ?? 0;
  const own = consumersOf(states, view);
  const celery = celeryConnections(states.consumers);
  const measured = view.capacityPerSecond || (view.perConsumerPerSecond ?? 0) * consumers;
  const estimated = busyShare && view.outPerSecond ? view.outPerSecond / Math.max(busyShare, LEAST_BUSY_SHARE) : null;
  const isAutoAck = own.length > 0 && own.every(({ manualAck }) => !manualAck);
  // A worker that has dead-lettered anything is set to reject what fails.
  const isCelery = own.some(({ connection }) => celery.has(connection)) && !view.deadLettersPerSecond;
  return {
    perSecond: view.inPerSecond || IDLE_PER_SECOND,
    isIdle: !view.inPerSecond,
    consumers,
    capacityPerSecond: isAutoAck ? null : measured || estimated,
    isCapacityMeasured: measured > 0,
    acks: isAutoAck ? "on-delivery" : isCelery ? "celery" : "on-success",
  };
}

/** How a failure leaves the queue: consumers republish it to an error queue if it has one, and otherwise reject it. */
export function failing({ view, downstream }: PresentQueue, share: number): Partial<Load> {
  const errors = downstream.find(({ role, name }) => role === "error" && view.deadLettersTo.some((target) => target.name === name));
  return errors && view.queue.settings.deadLetterExchange === null
    ? { errorShare: share, errorQueue: errors.name }
    : { rejectShare: share };
}

export function usualLoad(queue: PresentQueue, { perSecond, consumers, capacityPerSecond, acks }: Traffic): Partial<Load> {
  const { role, prefetchCeiling, deadLettersPerSecond, outPerSecond, getPerSecond } = queue.view;
  // A queue with no alert is keeping up, whatever two noisy rates say.
  const capacity = Math.max(capacityPerSecond ?? perSecond / ASSUMED_BUSY_SHARE, perSecond);
  const unshownPrefetch = acks === "celery" ? CELERY_PREFETCH : 0;
  return {
    publishPerSecond: perSecond,
    consumers,
    perConsumerPerSecond: capacity / Math.max(1, consumers),
    prefetch: typeof prefetchCeiling === "number" && consumers > 0 ? Math.ceil(prefetchCeiling / consumers) : unshownPrefetch,
    pollEverySeconds: role === "polled" ? 1 / (getPerSecond || IDLE_PER_SECOND) : 0,
    ...failing(queue, outPerSecond ? Math.min(1, (deadLettersPerSecond ?? 0) / outPerSecond) : 0),
  };
}
