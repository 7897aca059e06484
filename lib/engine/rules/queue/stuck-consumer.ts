import { setting } from "@/lib/config/setting";
import { whyNotGrowing } from "@/lib/engine/baselines/queue/backlog";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { UNKNOWN_DELAY_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { hasSlowed, slowdownOf } from "@/lib/engine/baselines/queue/pace";
import { baselineOf } from "@/lib/engine/baselines/queue/state";
import { usualArrivalsPerSecond, usualJobSeconds, usualPace } from "@/lib/engine/baselines/queue/usual";
import { clientName } from "@/lib/engine/observe/queue/clients";
import { isAlreadySo } from "@/lib/engine/observe/queue/observation";
import type { ChannelStall } from "@/lib/engine/observe/queue/state";
import { type Cause, type QueueDescription, everyConsumer } from "@/lib/engine/rules/description";
import { defineQueueRule } from "@/lib/engine/rules/queue-rule";
import { breach, clear, durations, pending } from "@/lib/engine/rules/verdict";
import { ENOUGH_VALUES, RECURRENCES, TIMES_USUAL } from "@/lib/signals/baseline";
import { cancelsOnTimeout } from "@/lib/signals/broker-version";
import { LEAK_SPAN_SECONDS } from "@/lib/signals/overtaken";
import { evidenceOf } from "@/lib/signals/shortfall";
import { POLL_JITTER_SECONDS, SHORTEST_STALL_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { count, duration, list } from "@/lib/text/quantities";
import { LEAK_ADVICE } from "./unacked-leak";

/** With no history a long job cannot be told from a hang, unless work pours in behind it far faster than any such job could take it. */
function isPilingUp(facts: QueueFacts): boolean {
  const { activity, baselines, ceiling, sample, limits } = facts;
  const isFull = ceiling !== null && sample.unacked >= ceiling;
  const isUnknown = (baselineOf(baselines, "job").weight === 0 || usualJobSeconds(baselines) === null) && !limits.job.excuse;
  const hasLasted = activity.stall.seconds >= Math.max(limits.drainInterval, TIMES_USUAL * limits.job.usual);
  return isUnknown && isFull && hasLasted && whyNotGrowing(facts, limits.drainInterval) === null;
}

/** The work that this stall alone has cost would pass for a slowdown. Consumers that are merely slow often finish nothing for a shorter time. */
function isLongStall({ activeConsumers, baselines, limits }: QueueFacts, seconds: number): boolean {
  const undone = (activeConsumers ?? 0) * (usualPace(baselines) ?? Infinity) * (seconds + STATISTICS_LAG_SECONDS);
  return seconds >= SHORTEST_STALL_SECONDS - POLL_JITTER_SECONDS && undone >= limits.slowdown.value;
}

/** One consumer may well be at a long job. All of them being so at once is evidence much sooner. */
const haveAllStopped = (facts: QueueFacts, seconds: number): boolean =>
  (isLongStall(facts, seconds) && hasSlowed(facts)) || isPilingUp(facts);

/** Consumers that hold messages until they are due are stuck only once they have stopped taking more. */
const isScheduling = ({ activity, limits }: QueueFacts, after: number | null): boolean =>
  activity.holdsScheduledWork && activity.standingSeconds < Math.min(after ?? limits.job.value, limits.drainInterval);

/** So much work has gone undone, by the queue's usual traffic, that a long job hardly explains it. */
const isBeyondDoubt = ({ baselines, sample }: QueueFacts, seconds: number): boolean =>
  Math.max((usualArrivalsPerSecond(baselines) ?? 0) * seconds, sample.ready) >= ENOUGH_VALUES;

/** A few consumers are all at long jobs now and then. That is ruled out once they outlast the longest, or by far more evidence than alerts. */
function hasWorkStopped({ activity: { stall }, baselines, limits }: QueueFacts): boolean {
  const knowsJobs = baselineOf(baselines, "job").weight >= RECURRENCES || limits.job.excuse !== null;
  const evidence = baselines.shortfall ? evidenceOf(baselines.shortfall) : 0;
  const isNoLongJob = stall.seconds > limits.job.usual || evidence >= TIMES_USUAL * limits.slowdown.value;
  return knowsJobs && isNoLongJob && (usualArrivalsPerSecond(baselines) ?? 0) * stall.seconds >= ENOUGH_VALUES;
}

/** The channels whose stalls can be put down to this queue. */
const ownStalls = ({ activity, clients, sample }: QueueFacts): ChannelStall[] =>
  sample.unacked === 0 ? [] : activity.channelStalls.filter(({ seconds, channel }) => seconds > 0 && !clients.sharedChannels.has(channel));

/** `after` is the configured limit. */
export function stuckChannels(facts: QueueFacts, after: number | null): ChannelStall[] {
  const limit = after ?? facts.limits.job.value * slowdownOf(facts);
  return isScheduling(facts, after) ? [] : ownStalls(facts).filter(({ seconds }) => seconds >= limit);
}

const longestOf = (stalls: ChannelStall[], least: number): number => stalls.reduce((most, { seconds }) => Math.max(most, seconds), least);

/** Work also stops when messages that are never acked have filled the prefetch. */
function leakCause({ activity: { neverAcked }, ceiling, sample }: QueueFacts, stalledSeconds: number, why: string): Cause | null {
  if (!neverAcked || sample.unacked < (ceiling ?? Infinity) || neverAcked.seconds < stalledSeconds + LEAK_SPAN_SECONDS) return null;
  const filled = `Messages that were never acked filled the prefetch, over ${duration(Math.round(neverAcked.seconds - stalledSeconds))}.`;
  return { id: "never-acked", why: `${why} ${filled}`, nextStep: LEAK_ADVICE };
}

function describe(facts: QueueFacts, holders: ChannelStall[], all: boolean, seconds: number, after: number | null): QueueDescription {
  const { consumers, clients, activeConsumers, limits } = facts;
  const channels = new Set(holders.map(({ channel }) => channel));
  // A channel that also serves other queues goes on acking for those.
  const named = (consumers ?? []).filter(({ channel, active }) => (all && channels.size === 0 ? active : channels.has(channel ?? "")));
  const names = [...new Set(named.map((one) => clientName(one, clients)))];
  const who = all
    ? everyConsumer(activeConsumers ?? 1, "holds messages and has", "hold messages and have")
    : `${count(holders.length)} of its ${count(activeConsumers ?? 0)} consumers ${holders.length === 1 ? "holds messages and has" : "hold messages and have"}`;
  const limit = after ?? (all && seconds < limits.job.value ? SHORTEST_STALL_SECONDS : limits.job.value);
  // One message holds nothing up while other consumers take the rest.
  const holdsOne = !all && holders.every(({ channel }) => clients.channels.get(channel)?.unacked === 1);
  const isSure = after !== null || (isBeyondDoubt(facts, seconds) && (!holdsOne || seconds >= UNKNOWN_DELAY_SECONDS));
  const left = (limits.consumerTimeout ?? 0) - longestOf(holders, seconds);
  const ends = cancelsOnTimeout(facts.brokerVersion) ? "cancel the consumer" : "close the channel";
  const which = facts.queue.settings.consumerTimeoutSeconds === null ? "default consumer timeout would" : "consumer timeout will";
  const why = `${who} acked none for ${duration(Math.round(seconds))}${names.length > 0 ? `: ${list(names)}` : ""}.`;
  const cause = {
    id: all ? "consumers-hung" : "consumer-hung",
    why,
    nextStep: !isSure
      ? "Check in the consumer's logs whether this is a long job: a restart would start it over. If it is, end this incident as expected."
      : all
        ? "Look at what the consumers call (a database, an API, a lock). Restarting them puts the held messages back in the queue."
        : `Restart ${names.length > 0 ? list(names) : "it"}. The held messages go back to the other consumers.`,
  };
  return {
    what: !isSure ? "may have a stuck consumer" : all ? "has stopped: its consumers are stuck" : "has a stuck consumer",
    cause: leakCause(facts, longestOf(holders, seconds), why) ?? cause,
    figures: [{ label: "Without an ack", value: duration(Math.round(seconds)), threshold: duration(Math.round(limit)) }],
    timeLeft: left > 0 ? `The broker's ${which} ${ends} in about ${duration(Math.round(left))}.` : null,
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
    const { activity, baselines, queue, sample } = facts;
    const { stall, channelStalls } = activity;
    if (!queue.consumers || sample.unacked === 0) return clear("no consumer holds a message");
    if (value === 0) return clear("its consumers are acking");
    if (isScheduling(facts, after)) return pending("its consumers hold scheduled work, and still take more");
    const slowdown = after === null ? slowdownOf(facts) : 1;
    const atUsualPace = stall.seconds / slowdown;
    const goesOn = firing && isLongStall(facts, atUsualPace) && baselines.backlog !== null;
    const stalled = atUsualPace >= limit || (after === null && (goesOn || haveAllStopped(facts, atUsualPace)));
    const stuck = stuckChannels(facts, after);
    if (!stalled && stuck.length === 0) return pending(slowdown > 1 ? "all its jobs take longer at present" : "a job may take this long");

    const holding = channelStalls.filter(({ seconds }) => seconds > 0);
    const holders = stalled ? holding : stuck;
    // One poll of unrefreshed counters makes every channel look stalled, so only the stalls that have lasted count.
    const all = stall.seconds > 0 && (holders.length === 0 || holders.length >= (facts.activeConsumers ?? 0));
    const shortest = holders.reduce((least, { seconds }) => Math.min(least, seconds), holders[0]?.seconds ?? 0);
    const seconds = all ? Math.max(stall.seconds, shortest) : longestOf(holders, stall.seconds);
    const severity = all && hasWorkStopped(facts) ? "critical" : "warning";
    const alreadySo = !stall.seenFromStart && isAlreadySo(facts);
    return breach(severity, () => describe(facts, all ? holding : holders, all, seconds, after), { alreadySo });
  },
});
