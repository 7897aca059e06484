import { setting } from "@/lib/config/setting";
import { whyNotGrowing } from "@/lib/engine/baselines/queue/backlog";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { hasSlowed } from "@/lib/engine/baselines/queue/pace";
import { baselineOf } from "@/lib/engine/baselines/queue/state";
import { usualArrivalsPerSecond } from "@/lib/engine/baselines/queue/usual";
import { clientName } from "@/lib/engine/observe/queue/clients";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import type { ChannelStall } from "@/lib/engine/observe/queue/state";
import { type QueueDescription, everyConsumer } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, pending } from "@/lib/engine/rules/verdict";
import { ENOUGH_VALUES, RECURRENCES } from "@/lib/signals/baseline";
import { POLL_JITTER_SECONDS, SHORTEST_STALL_SECONDS } from "@/lib/signals/timing";
import { count, duration, list } from "@/lib/text/quantities";

/** With no history a long job cannot be told from a hang, unless work pours in behind it far faster than any such job could take it. */
function isPilingUp(facts: QueueFacts): boolean {
  const { activity, baselines, ceiling, sample, limits } = facts;
  const isFull = ceiling !== null && sample.unacked >= ceiling;
  const isUnknown = baselineOf(baselines, "job").weight === 0 && !limits.job.excuse;
  return isUnknown && isFull && activity.stall.seconds >= limits.drainInterval && whyNotGrowing(facts, limits.drainInterval) === null;
}

/** One consumer may well be at a long job. All of them being so at once is evidence much sooner. */
const haveAllStopped = (facts: QueueFacts): boolean =>
  (facts.activity.stall.seconds >= SHORTEST_STALL_SECONDS - POLL_JITTER_SECONDS && hasSlowed(facts)) || isPilingUp(facts);

/** Consumers that hold messages until they are due are stuck only once they have stopped taking more. */
const isScheduling = ({ activity, limits }: QueueFacts, after: number | null): boolean =>
  activity.holdsScheduledWork && activity.standingSeconds < Math.min(after ?? limits.job.value, limits.drainInterval);

/** So much work has gone undone, by the queue's usual traffic, that a long job hardly explains it. */
const isBeyondDoubt = ({ baselines, sample }: QueueFacts, seconds: number): boolean =>
  Math.max((usualArrivalsPerSecond(baselines) ?? 0) * seconds, sample.ready) >= ENOUGH_VALUES;

/** The channels whose stalls can be put down to this queue. */
const ownStalls = ({ activity, clients, sample }: QueueFacts): ChannelStall[] =>
  sample.unacked === 0 ? [] : activity.channelStalls.filter(({ seconds, channel }) => seconds > 0 && !clients.sharedChannels.has(channel));

/** `after` is the configured limit. */
export function stuckChannels(facts: QueueFacts, after: number | null): ChannelStall[] {
  return isScheduling(facts, after) ? [] : ownStalls(facts).filter(({ seconds }) => seconds >= (after ?? facts.limits.job.value));
}

const longestOf = (stalls: ChannelStall[], least: number): number => stalls.reduce((most, { seconds }) => Math.max(most, seconds), least);

function describe(facts: QueueFacts, holders: ChannelStall[], all: boolean, seconds: number, after: number | null): QueueDescription {
  const { consumers, clients, activeConsumers, limits } = facts;
  const channels = new Set(holders.map(({ channel }) => channel));
  const names = [...new Set((consumers ?? []).filter(({ channel }) => channels.has(channel ?? "")).map((one) => clientName(one, clients)))];
  const who = all
    ? everyConsumer(activeConsumers ?? 1, "holds messages and has", "hold messages and have")
    : `${count(holders.length)} of its ${count(activeConsumers ?? 0)} consumers ${holders.length === 1 ? "holds messages and has" : "hold messages and have"}`;
  const limit = after ?? (all && seconds < limits.job.value ? SHORTEST_STALL_SECONDS : limits.job.value);
  const isSure = after !== null || isBeyondDoubt(facts, seconds);
  const left = (limits.consumerTimeout ?? 0) - seconds;
  const which = facts.queue.settings.consumerTimeoutSeconds === null ? "default consumer timeout would close" : "consumer timeout closes";
  return {
    what: !isSure ? "may have a stuck consumer" : all ? "has stopped: its consumers are stuck" : "has a stuck consumer",
    cause: {
      id: all ? "consumers-hung" : "consumer-hung",
      why: `${who} acked none for ${duration(Math.round(seconds))}${names.length > 0 ? `: ${list(names)}` : ""}.`,
      nextStep: !isSure
        ? "Check in the consumer's logs whether this is a long job: a restart would start it over. If it is, end this incident as expected."
        : all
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
  measure: (facts, { values: { after } }) => ({
    unit: "duration",
    value: longestOf(ownStalls(facts), facts.activity.stall.seconds),
    limit: after ?? facts.limits.job.value,
    setting: "after",
    learnedFrom: facts.baselines.learned.job ? "how long its consumers usually go between acks" : undefined,
  }),
  judge(facts, { value, limit }, { values: { after }, firing }) {
    const { activity, baselines, queue, sample, limits } = facts;
    const { stall, channelStalls } = activity;
    if (!queue.consumers || sample.unacked === 0) return clear("no consumer holds a message");
    if (value === 0) return clear("its consumers are acking");
    if (isScheduling(facts, after)) return pending("its consumers hold scheduled work, and still take more");
    const goesOn = firing && stall.seconds >= SHORTEST_STALL_SECONDS && baselines.backlog !== null;
    const stalled = stall.seconds >= limit || (after === null && (goesOn || haveAllStopped(facts)));
    const stuck = stuckChannels(facts, after);
    if (!stalled && stuck.length === 0) return pending("a job may take this long");

    const holding = channelStalls.filter(({ seconds }) => seconds > 0);
    const holders = stalled ? holding : stuck;
    // One poll of unrefreshed counters makes every channel look stalled, so only the stalls that have lasted count.
    const all = stall.seconds > 0 && (holders.length === 0 || holders.length >= (facts.activeConsumers ?? 0));
    const seconds = longestOf(holders, stall.seconds);
    const knowsJobs = baselineOf(baselines, "job").weight >= RECURRENCES || limits.job.excuse !== null;
    const workStopped = all && knowsJobs && (usualArrivalsPerSecond(baselines) ?? 0) * stall.seconds >= ENOUGH_VALUES;
    return breach(workStopped ? "critical" : "warning", () => describe(facts, all ? holding : holders, all, seconds, after), {
      alreadySo: !stall.seenFromStart && isAlreadySo(facts),
    });
  },
});
