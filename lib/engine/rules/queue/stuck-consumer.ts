import { setting } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { clientName } from "@/lib/engine/observe/queue/clients";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import type { ChannelStall } from "@/lib/engine/observe/queue/state";
import { type QueueDescription, everyConsumer } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, pending } from "@/lib/engine/rules/verdict";
import { count, duration, list } from "@/lib/text/quantities";

const PILING_UP_SECONDS = 30;
const PILE = 50;
const MISSED_ACKS = 20;

const isFull = ({ ceiling, sample }: QueueFacts): boolean => ceiling !== null && sample.unacked >= ceiling;

/** With no history a long job cannot be told from a hang, unless work pours in behind it far faster than any such job could take it. */
function isPilingUp(facts: QueueFacts): boolean {
  const { stall, rise } = facts.activity;
  const steadily =
    rise.seconds - rise.unsureSeconds >= PILING_UP_SECONDS - 5 && rise.secondsSincePeak === 0 && rise.peak - rise.fromDepth >= PILE;
  return facts.baselines.stallsSeen === 0 && stall.seconds >= PILING_UP_SECONDS && steadily && isFull(facts);
}

/** Consumers that hold messages until they are due are stuck only once they have stopped taking more. */
const isScheduling = ({ activity, limits }: QueueFacts, after: number | null): boolean =>
  activity.holdsScheduledWork && activity.standingSeconds < Math.min(after ?? limits.stall, PILING_UP_SECONDS);

/** The channels whose stalls can be put down to this queue. */
const ownStalls = ({ activity, clients, sample }: QueueFacts): ChannelStall[] =>
  sample.unacked === 0 ? [] : activity.channelStalls.filter(({ seconds, channel }) => seconds > 0 && !clients.sharedChannels.has(channel));

/** `after` is the configured limit. */
export function stuckChannels(facts: QueueFacts, after: number | null): ChannelStall[] {
  return isScheduling(facts, after) ? [] : ownStalls(facts).filter(({ seconds }) => seconds >= (after ?? facts.limits.consumerStall));
}

const longestOf = (stalls: ChannelStall[], least: number): number => stalls.reduce((most, { seconds }) => Math.max(most, seconds), least);

function describe(facts: QueueFacts, holders: ChannelStall[], all: boolean, seconds: number, after: number | null): QueueDescription {
  const { consumers, clients, activeConsumers, limits } = facts;
  const channels = new Set(holders.map(({ channel }) => channel));
  const names = [...new Set((consumers ?? []).filter(({ channel }) => channels.has(channel ?? "")).map((one) => clientName(one, clients)))];
  const who = all
    ? everyConsumer(activeConsumers ?? 1, "holds messages and has", "hold messages and have")
    : `${count(holders.length)} of its ${count(activeConsumers ?? 0)} consumers ${holders.length === 1 ? "holds messages and has" : "hold messages and have"}`;
  const limit = after ?? (all ? limits.stall : limits.consumerStall);
  const left = (limits.consumerTimeout ?? 0) - seconds;
  const which = facts.queue.settings.consumerTimeoutSeconds === null ? "default consumer timeout would close" : "consumer timeout closes";
  return {
    what: all ? "has stopped: its consumers are stuck" : "has a stuck consumer",
    cause: {
      id: all ? "consumers-hung" : "consumer-hung",
      why: `${who} acked none for ${duration(Math.round(seconds))}${names.length > 0 ? `: ${list(names)}` : ""}.`,
      nextStep: all
        ? "Look at what the consumers call (a database, an API, a lock). Restarting them puts the held messages back in the queue."
        : `Restart ${names.length > 0 ? list(names) : "it"}. The held messages go back to the other consumers.`,
    },
    figures: [{ label: "Without an ack", value: duration(Math.round(seconds)), threshold: duration(Math.round(limit)) }],
    timeLeft: left > 0 ? `The broker's ${which} the channel in about ${duration(Math.round(left))}.` : null,
  };
}

export const stuckConsumer = defineQueueRule({
  id: "stuck-consumer",
  about: "One or all consumers hold messages and ack none for far longer than is normal on that queue.",
  quantity: "Holding messages without an ack",
  roles: ["work", "dead-letter", "error"],
  needs: ["consumer-count", "counters"],
  uses: ["consumers", "channels"],
  leavesBacklog: true,
  settings: {
    ...durations(0, 20),
    after: setting("duration", null, "How long a consumer may hold messages without acking. Learned if not set."),
  },
  /** All the consumers together, or one of them, whichever is nearer its limit. */
  measure(facts, { values: { after } }) {
    const [ofAll, ofOne] = [facts.activity.stall.seconds, longestOf(ownStalls(facts), 0)];
    const [limitOnAll, limitOnOne] = [after ?? facts.limits.stall, after ?? facts.limits.consumerStall];
    const isOne = ofOne * limitOnAll > ofAll * limitOnOne;
    return {
      unit: "duration",
      value: isOne ? ofOne : ofAll,
      limit: isOne ? limitOnOne : limitOnAll,
      setting: "after",
      learnedFrom: facts.baselines.stallsSeen > 0 ? "how long its consumers usually go between acks" : undefined,
    };
  },
  judge(facts, { value }, { values: { after }, firing }) {
    const { activity, baselines, limits, queue, sample } = facts;
    const { stall, channelStalls } = activity;
    if (!queue.consumers || sample.unacked === 0) return clear("no consumer holds a message");
    if (value === 0) return clear("its consumers are acking");
    if (isScheduling(facts, after)) return pending("its consumers hold scheduled work, and still take more");
    const stalled =
      stall.seconds >= (after ?? limits.stall) || (after === null && (isPilingUp(facts) || (firing && stall.seconds >= PILING_UP_SECONDS)));
    const stuck = stuckChannels(facts, after);
    if (!stalled && stuck.length === 0) return pending("a job may take this long");

    const holding = channelStalls.filter(({ seconds }) => seconds > 0);
    const holders = stalled ? holding : stuck;
    const all = stall.seconds > 0 && (holding.length === 0 || holding.length >= (facts.activeConsumers ?? 0));
    const seconds = longestOf(holders, stall.seconds);
    const workStopped = all && baselines.stallsSeen >= 3 && baselines.arrivalsPerSecond.mean * seconds >= MISSED_ACKS;
    return breach(workStopped ? "critical" : "warning", () => describe(facts, all ? holding : holders, all, seconds, after), {
      alreadySo: !stall.seenFromStart && isAlreadySo(facts),
    });
  },
});
