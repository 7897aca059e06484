import { setting } from "@/lib/config/setting";
import type { Diagnosis } from "@/lib/engine/incidents/incident";
import { clientName } from "@/lib/engine/observe/queue/clients";
import { type QueueFacts, isAlreadySo } from "@/lib/engine/baselines/queue/facts";
import type { ChannelStall } from "@/lib/engine/observe/queue/state";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { diagnose, everyConsumer } from "@/lib/engine/diagnose/diagnose";
import { breach, clear, holds } from "@/lib/engine/rules/verdict";
import { count, duration, list } from "@/lib/text/quantities";

const PILING_UP_SECONDS = 30;
const PILE = 50;
const MISSED_ACKS = 20;

const isFull = ({ ceiling, sample }: QueueFacts): boolean => ceiling !== null && sample.unacked >= ceiling;

/** With no history a long job cannot be told from a hang, unless work pours in behind it far faster than any such job could take it. */
function isPilingUp(facts: QueueFacts): boolean {
  const { habits, stall, rise } = facts.activity;
  const steadily =
    rise.seconds - rise.unsureSeconds >= PILING_UP_SECONDS - 5 && rise.secondsSincePeak === 0 && rise.peak - rise.fromDepth >= PILE;
  return habits.holdsSeen === 0 && stall.seconds >= PILING_UP_SECONDS && steadily && isFull(facts);
}

/** Consumers that hold messages until they are due are stuck only once they have stopped taking more. */
const isScheduling = ({ activity, limits }: QueueFacts): boolean =>
  activity.habits.schedules && activity.standingSeconds < Math.min(limits.hold, PILING_UP_SECONDS);

export function stuckChannels(facts: QueueFacts): ChannelStall[] {
  const { activity, clients, limits, sample } = facts;
  if (sample.unacked === 0 || isScheduling(facts)) return [];
  return activity.channelStalls.filter(({ seconds, channel }) => seconds >= limits.consumerHold && !clients.sharedChannels.has(channel));
}

function describe(facts: QueueFacts, holders: ChannelStall[], all: boolean, seconds: number): Diagnosis {
  const { consumers, clients, activeConsumers, limits } = facts;
  const channels = new Set(holders.map(({ channel }) => channel));
  const names = [...new Set((consumers ?? []).filter(({ channel }) => channels.has(channel ?? "")).map((one) => clientName(one, clients)))];
  const who = all
    ? everyConsumer(activeConsumers ?? 1, "holds messages and has", "hold messages and have")
    : `${count(holders.length)} of its ${count(activeConsumers ?? 0)} consumers ${holders.length === 1 ? "holds messages and has" : "hold messages and have"}`;
  const diagnosis = diagnose(facts, {
    cause: all ? "consumers-hung" : "consumer-hung",
    what: all ? "has stopped: its consumers are stuck" : "has a stuck consumer",
    why: `${who} acked none for ${duration(Math.round(seconds))}${names.length > 0 ? `: ${list(names)}` : ""}.`,
    nextStep: all
      ? "Look at what the consumers call (a database, an API, a lock). Restarting them puts the held messages back in the queue."
      : `Restart ${names.length > 0 ? list(names) : "it"}. The held messages go back to the other consumers.`,
    figures: [
      {
        label: "Without an ack",
        value: duration(Math.round(seconds)),
        threshold: duration(Math.round(all ? limits.hold : limits.consumerHold)),
      },
    ],
  });
  const left = (limits.consumerTimeout ?? 0) - seconds;
  const which = facts.queue.settings.consumerTimeoutSeconds === null ? "default consumer timeout would close" : "consumer timeout closes";
  return {
    ...diagnosis,
    timeLeft: diagnosis.timeLeft ?? (left > 0 ? `The broker's ${which} the channel in about ${duration(Math.round(left))}.` : null),
  };
}

export const stuckConsumer = defineQueueRule({
  id: "stuck-consumer",
  about: "One or all consumers hold messages and ack none for far longer than is normal on that queue.",
  roles: ["work", "dead-letter", "error"],
  settings: {
    ...holds(0, 20),
    after: setting("duration", null, "How long a consumer may hold messages without acking. Learned if not set."),
  },
  judge(facts, { after }, firing) {
    const {
      activity: { stall, habits, channelStalls },
      limits,
      queue,
      depthOnly,
    } = facts;
    if (depthOnly || !queue.consumers || facts.sample.unacked === 0 || isScheduling(facts)) return clear();
    const stalled =
      stall.seconds >= limits.hold || (after === null && (isPilingUp(facts) || (firing && stall.seconds >= PILING_UP_SECONDS)));
    const stuck = stuckChannels(facts);
    if (!stalled && stuck.length === 0) return clear();

    const holding = channelStalls.filter(({ seconds }) => seconds > 0);
    const holders = stalled ? holding : stuck;
    const all = stall.seconds > 0 && (holding.length === 0 || holding.length >= (facts.activeConsumers ?? 0));
    const seconds = holders.reduce((most, one) => Math.max(most, one.seconds), stall.seconds);
    const workStopped = all && habits.holdsSeen >= 3 && habits.arrivalsPerSecond.mean * seconds >= MISSED_ACKS;
    return breach(workStopped ? "critical" : "warning", () => describe(facts, all ? holding : holders, all, seconds), {
      alreadySo: !stall.seenFromStart && isAlreadySo(facts),
    });
  },
});
