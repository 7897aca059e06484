import { type Check, clientsOf, eachQueue, seenOn, someOf } from "@/lib/audit/check";
import type { AuditedQueue, Subscription } from "@/lib/audit/input";
import { acksInBatches } from "@/lib/capacity/pace";
import { prefetchNeeded, workBehindPace } from "@/lib/capacity/prefetch";
import { count, duration, plural, rate } from "@/lib/text/quantities";

/** Fewer than this many held at once may well all be in progress. */
const HOARD = 10;
const HOARD_SECONDS = 2;
const DEEP_BUFFER = 50;
const DEEP_BUFFER_SECONDS = 15;
/** The least gain in throughput that is worth a change. */
const WORTHWHILE = 1.1;

/** Other protocols use credit in place of a prefetch. A channel-wide limit is how Celery holds scheduled tasks, which is no flaw. */
const usesPrefetch = ({ consumer, channelWideLimit, connection }: Subscription): boolean =>
  consumer.manualAck && !channelWideLimit && (connection?.protocol === "amqp-0-9-1" || connection?.protocol === "stomp");

/** The average consumer of a queue, where all of them have a prefetch of their own. */
function typicalConsumer({
  subscriptions,
  prefetchCeiling,
  consumers,
}: AuditedQueue): { active: Subscription[]; prefetch: number; of: number } | null {
  const active = subscriptions.filter(({ consumer }) => consumer.active);
  const allLimited = active.length > 0 && active.every((subscription) => usesPrefetch(subscription) && subscription.consumer.prefetch);
  if (!allLimited || typeof prefetchCeiling !== "number" || !consumers) return null;
  return { active, prefetch: prefetchCeiling / consumers, of: consumers };
}

/** What each active consumer's channel holds, the most first. */
function holdings({ subscriptions }: AuditedQueue): (Subscription & { unacked: number })[] {
  return subscriptions
    .flatMap((subscription) => {
      const unacked = subscription.channel?.unacked ?? null;
      return subscription.consumer.active && unacked !== null && usesPrefetch(subscription) ? [{ ...subscription, unacked }] : [];
    })
    .sort((one, other) => other.unacked - one.unacked);
}

/** A consumer that acks in batches needs a prefetch as large as its batch. Where several take turns, the gaps show only on their channels. */
function holdsFinishedWork(queue: AuditedQueue): boolean {
  const gaps = queue.consumerViews.map(({ progressAt }) => (queue.at - (progressAt ?? queue.at)) / 1000);
  return acksInBatches({ ...queue, ackGapSeconds: Math.max(queue.ackGapSeconds ?? 0, ...gaps) });
}

export const unlimitedPrefetch: Check = {
  risk: "medium",
  title: "Consumers have no prefetch limit",
  why: "A backlog pours into the first consumer's memory, where added consumers cannot share it and length limits do not count it.",
  fix: "Call basic.qos, without its deprecated global flag, before basic.consume. thump calc prefetch gives the number.",
  needs: ["consumers", "channels", "connections"],
  find: eachQueue(({ subscriptions, queue }) => {
    const open = subscriptions.filter((subscription) => usesPrefetch(subscription) && subscription.consumer.prefetch === 0);
    if (open.length === 0) return null;
    const cap = queue.type === "quorum" ? " A quorum queue stops each at 2,000." : "";
    return someOf(open, subscriptions, cap);
  }),
};

export const hoardingConsumer: Check = {
  risk: "medium",
  title: "One consumer hoards while others idle",
  why: "Messages wait in one consumer's buffer although others are free, so adding consumers does not help.",
  fix: "Lower the prefetch of the consumer that is named, and give every consumer of the queue the same.",
  needs: ["consumers", "channels", "connections"],
  find: eachQueue((queue) => {
    const { ready, unacked, ackPerSecond } = queue;
    const hoard = Math.max(HOARD, HOARD_SECONDS * (ackPerSecond ?? Infinity));
    if (ready !== 0 || (unacked ?? 0) < hoard) return null;
    const [top, ...others] = holdings(queue);
    // A channel's count says nothing of one queue if it serves several.
    if (top?.channel?.consumers !== 1 || top.unacked < hoard) return null;
    const idle = others.filter((other) => other.unacked <= (top.unacked >= DEEP_BUFFER ? 1 : 0));
    if (idle.length === 0) return null;
    return seenOn(
      [top, ...idle],
      `${clientsOf([top])} holds ${plural(top.unacked, "message")}, with next to nothing for ${clientsOf(idle)}.`,
    );
  }),
};

export const prefetchTooHigh: Check = {
  risk: "low",
  title: "Prefetch is too high for the work",
  why: "Messages wait in a consumer's buffer where no other can take them, and the consumer timeout runs while they do.",
  fix: "Lower it to a little over what the consumer works on at once. If it really works on this many, accept the finding.",
  needs: ["consumers", "channels", "connections"],
  find: eachQueue((queue, { roundTripSeconds }) => {
    const typical = typicalConsumer(queue);
    if (!typical || typical.prefetch < DEEP_BUFFER || holdsFinishedWork(queue)) return null;
    // Consumers with a deep buffer of their own never lack messages, even if none is ready.
    const neverIdle = (queue.unacked ?? 0) >= DEEP_BUFFER * typical.of;
    const each = ((neverIdle ? queue.ackPerSecond : queue.capacityPerSecond) ?? 0) / typical.of;
    if (each === 0 || typical.prefetch / each < DEEP_BUFFER_SECONDS) return null;
    const enough = prefetchNeeded({ roundTripSeconds, parallel: 1, workSeconds: 1 / each });
    const buffer = `At ${rate(each)}, a prefetch of ${count(typical.prefetch)} is about ${duration(typical.prefetch / each)} of work`;
    return seenOn(typical.active, `${buffer} for ${clientsOf(typical.active)}; ${count(enough)} would keep one worker busy.`);
  }),
};

export const prefetchTooLow: Check = {
  risk: "low",
  title: "Prefetch is too low for the work",
  why: "The work is so quick that a consumer spends much of its time waiting for the next delivery, while messages queue up.",
  fix: "Raise the prefetch. thump calc prefetch gives the number for your own round trip.",
  needs: ["consumers", "channels", "connections"],
  find: eachQueue((queue, { roundTripSeconds }) => {
    const typical = typicalConsumer(queue);
    if (!typical || !queue.capacityPerSecond) return null;
    const each = queue.capacityPerSecond / typical.of;
    const busyShare = each * (workBehindPace(each, typical.prefetch, { roundTripSeconds, parallel: 1 }) ?? 0);
    if (busyShare * WORTHWHILE > 1) return null;
    const turn = `At ${rate(each)}, a prefetch of ${count(typical.prefetch)} turns over every ${duration(typical.prefetch / each)}`;
    return seenOn(
      typical.active,
      `${turn} on ${clientsOf(typical.active)}. A round trip is taken to be ${duration(roundTripSeconds)} of that.`,
    );
  }),
};
