import { type Check, eachQueue, someOf } from "@/lib/audit/check";
import { count, percent, plural, rate } from "@/lib/text/quantities";

/** A scheduled job polls far less often than this. */
const LOOP_GETS_PER_SECOND = 0.5;

export const autoAck: Check = {
  risk: "high",
  title: "Messages are taken with auto-ack",
  why: "The broker forgets a message as it sends it, so a consumer that crashes loses all that it had received.",
  fix: "Consume with manual acks and a prefetch, and ack once the work is done.",
  needs: ["consumers"],
  find: eachQueue(({ queue, subscriptions, getPerSecond, finishedPerSecond, ackPerSecond }) => {
    // A stream keeps what was read.
    if (queue.type === "stream") return null;
    const careless = subscriptions.filter(({ consumer }) => !consumer.manualAck);
    if (careless.length > 0) return someOf(careless, subscriptions);
    const { getNoAck, get } = queue.counters;
    // The counters last as long as the queue, so once a client has asked for acks only the present rates tell.
    const goesOn = getPerSecond && (!get || (finishedPerSecond ?? 0) > (ackPerSecond ?? 0));
    return getNoAck && goesOn ? `basic.get has taken ${plural(getNoAck, "message")} without acks.` : null;
  }),
};

export const getLoop: Check = {
  risk: "low",
  title: "basic.get is called in a loop",
  why: "Each call is a round trip for at most one message, and the broker answers it even when the queue is empty.",
  fix: "Subscribe with basic.consume, so that the broker pushes messages as they come.",
  needs: [],
  find: eachQueue(({ getPerSecond, queue: { counters } }) => {
    if (getPerSecond === null || getPerSecond < LOOP_GETS_PER_SECOND) return null;
    const empty = counters.getEmpty ?? 0;
    const calls = empty + (counters.get ?? 0) + (counters.getNoAck ?? 0);
    return `It is called at ${rate(getPerSecond)}, and ${percent(empty / Math.max(1, calls))} of calls found nothing.`;
  }),
};

export const redeliveries: Check = {
  risk: "low",
  title: "Messages get delivered more than once",
  why: "A handler may already have done some or all of its work for a message that comes again.",
  fix: "Make the handler idempotent, for example by recording each message's id in the same transaction as its effect.",
  needs: [],
  find: eachQueue(({ queue: { type, counters }, deadLettersFrom }) => {
    // RabbitMQ 4 counts every delivery of a dead letter from one quorum queue to another as a redelivery.
    if (!counters.redeliver || (type === "quorum" && deadLettersFrom.length > 0)) return null;
    const delivered = (counters.deliver ?? 0) + (counters.deliverNoAck ?? 0) + (counters.get ?? 0) + (counters.getNoAck ?? 0);
    return `${count(counters.redeliver)} of its ${count(Math.max(delivered, counters.redeliver))} deliveries were repeats.`;
  }),
};
