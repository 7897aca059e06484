/** Whether a queue's consumers are doing less than they usually can. More traffic never shows here. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import { longestStallSeconds } from "@/lib/engine/observe/queue/stalls";
import type { ChannelStall } from "@/lib/engine/observe/queue/state";
import { MARGIN, RECURRENCES, USUAL_SHARE, clamp, quantileOf } from "@/lib/signals/baseline";
import { type Flow, flowBetween } from "@/lib/signals/flow";
import { gainBeyondChance } from "@/lib/signals/growth";
import { addWork, evidenceOf } from "@/lib/signals/shortfall";
import { POLL_JITTER_SECONDS, SHORTEST_STALL_SECONDS, STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { type Sample, WINDOW_SECONDS, depthOf, indexBefore } from "@/lib/signals/window";
import { gainOf, isWaiting } from "./backlog";
import { type QueueFacts, waitOf } from "./facts";
import { LATE_SECONDS, TAIL_TIMES_MEAN } from "./limits";
import { type QueueBaselines, baselineOf } from "./state";
import { usualHeldSeconds, usualJobSeconds, usualPace } from "./usual";

/** How many consumers have work in hand. The channels show it where each serves this queue alone. */
export function busyConsumers({ activity: { channelStalls }, activeConsumers, sample, clients }: Observation): number {
  const consumers = activeConsumers ?? 0;
  if (sample.ready > 0) return consumers;
  let holding = 0;
  for (const stall of channelStalls) if (stall.holding || clients.sharedChannels.has(stall.channel)) holding++;
  return Math.min(consumers, sample.unacked, channelStalls.length >= consumers ? holding : consumers);
}

/** What busy consumers finish while depth rises shows what they can do. Where others are idle, one of them may be at a long job. */
export function trackShortfall(baselines: QueueBaselines, observation: Observation, { done, seconds }: Flow): void {
  const { activity, activeConsumers, depthOnly } = observation;
  const pace = activeConsumers && !depthOnly && activity.rise.steps > 0 ? usualPace(baselines) : null;
  const busy = pace ? busyConsumers(observation) : 0;
  const expected = Math.max(0, busy === activeConsumers ? busy : busy - 1) * seconds * (pace ?? 0);
  baselines.shortfall = pace ? addWork(baselines.shortfall, { expected, finished: done, seconds }) : null;
}

/** They are short of their pace by more than chance or their long jobs have ever explained. */
export const areSlow = ({ baselines: { shortfall }, limits }: QueueFacts): boolean =>
  shortfall !== null && evidenceOf(shortfall) >= limits.slowdown.value;

/** They are slow, have been for longer than a pause lasts, and work is piling up behind them. */
export function hasSlowed(facts: QueueFacts): boolean {
  const { rise } = facts.activity;
  const { seconds = 0, secondsSincePeak } = facts.baselines.shortfall ?? {};
  if (seconds < SHORTEST_STALL_SECONDS - POLL_JITTER_SECONDS || rise.steps < 2 || secondsSincePeak || !areSlow(facts)) return false;
  // Where both a slowdown and its backlog are usual at this time, the wait tells whether this one is worse.
  const { slowdown, wait } = facts.limits;
  if (slowdown.excuse && wait.excuse && waitOf(facts) < wait.value) return false;
  const isPilingUp = gainOf(facts) >= gainBeyondChance(rise.traffic) || waitOf(facts) >= LATE_SECONDS;
  return isPilingUp && rise.secondsSincePeak === 0 && isWaiting(facts);
}

/** A busy consumer's mean time between acks since `from`, with the stalls of `stalledSeconds` or more left out. It errs on the short side. */
function recentJobSeconds({ activity, clients, sample }: Observation, from: Sample, stalledSeconds: number): number {
  const flow = flowBetween(from, sample);
  let busySeconds = (sample.busySeconds ?? 0) - (from.busySeconds ?? 0);
  // The span's first reading of a channel can reach back to before it.
  const mostSeconds = flow.seconds + STATISTICS_LAG_SECONDS;
  for (const stall of activity.channelStalls)
    if (stall.seconds >= stalledSeconds && !clients.sharedChannels.has(stall.channel)) busySeconds -= Math.min(stall.seconds, mostSeconds);
  return flow.departed > 0 ? busySeconds / (flow.done + RECURRENCES) : 0;
}

/**
 * How many times as long as usual jobs take at present, or 1 unless that is plainly more. A consumer that goes so much longer between
 * acks is as slow as the rest, and not stuck. A slowdown may have begun with the longest stall, or well before it.
 */
export function slowdownOf(facts: QueueFacts): number {
  const { activity, baselines, limits, step } = facts;
  const longest = Math.max(longestStallSeconds(activity), step?.endedStalls.longestSeconds ?? 0);
  const job = longest >= SHORTEST_STALL_SECONDS - POLL_JITTER_SECONDS && usualJobSeconds(baselines);
  if (!job) return 1;
  // While nothing is finished, any job in hand may have hung.
  const stalledSeconds = activity.stall.seconds >= SHORTEST_STALL_SECONDS - POLL_JITTER_SECONDS ? 0 : limits.job.value;
  const { samples } = activity.window;
  // Where jobs take minutes, the window holds too few of them.
  const starts = [
    ...[longest, 2 * longest, WINDOW_SECONDS].map((seconds) => samples[indexBefore(samples, seconds)]),
    baselines.backlog?.from,
  ];
  const recent = Math.max(...starts.map((from) => (from ? recentJobSeconds(facts, from, stalledSeconds) : 0)));
  // A consumer that works on many messages at once is always busy, however few there are.
  const times = recent / Math.max(job.high, usualHeldSeconds(baselines));
  // Jobs that are still short explain no stall, however much longer than usual they are.
  return times >= MARGIN ? clamp((TAIL_TIMES_MEAN * recent) / limits.job.value, 1, times) : 1;
}

/** Those that have outlasted the longest job, where they are at least half of the consumers and the rest go on at their usual pace. */
export function stoppedBesideWorking({ activity, baselines, clients, limits, sample }: QueueFacts): ChannelStall[] {
  const { channelStalls, window } = activity;
  const [longest, pace] = [longestStallSeconds(activity), usualPace(baselines)];
  const least = Math.max(longest / 2, limits.job.usual + STATISTICS_LAG_SECONDS);
  if (longest < least || pace === null) return [];
  const stopped = channelStalls.filter(({ channel, seconds }) => seconds >= least && !clients.sharedChannels.has(channel));
  const working = channelStalls.length - stopped.length;
  const from = window.samples[indexBefore(window.samples, least)] ?? sample;
  const { done, seconds } = flowBetween(from, sample);
  const busySeconds = (sample.busySeconds ?? 0) - (from.busySeconds ?? 0) - stopped.length * seconds;
  const keepPace = done >= Math.max(RECURRENCES * working, (pace * busySeconds) / MARGIN);
  return keepPace && working > 0 && stopped.length >= working ? stopped : [];
}

/** Jobs take longer than usual, and other work waits behind them. */
export const isHeldUpBySlowJobs = (facts: QueueFacts): boolean =>
  depthOf(facts.sample) > (facts.activeConsumers ?? 0) && slowdownOf(facts) > 1;

/** It has fewer consumers than it almost ever does. A count that varies widely shows a scaler, whose low counts are no loss. */
export function lacksConsumers({ baselines, queue }: QueueFacts): boolean {
  const usual = (share: number): number => Math.round(quantileOf(baselineOf(baselines, "consumers"), share));
  const fewest = usual(1 - USUAL_SHARE);
  return queue.consumers !== null && queue.consumers < fewest && usual(USUAL_SHARE) <= MARGIN * fewest;
}

/** What one consumer can do now shows only while work waits for all of them. */
export function measureCapacity(baselines: QueueBaselines, { activity, activeConsumers }: Observation, lately: Flow, step: Flow): void {
  const workWaited = activity.readySeconds >= lately.seconds && activity.sameConsumersSeconds >= lately.seconds;
  if (workWaited && activeConsumers && step.done > 0)
    baselines.perConsumerPerSecond = (lately.done + lately.rejected) / lately.seconds / activeConsumers;
}
