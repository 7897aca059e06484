/** The floor and the ceilings of each learned limit. A rule puts its own configured value first. */
import { BROKERS_CONSUMER_TIMEOUT_SECONDS, statedTimeout } from "@/lib/engine/observe/queue/consumer-timeout";
import type { Observation } from "@/lib/engine/observe/queue/observation";
import {
  type Bounds,
  ENOUGH_VALUES,
  type Limit,
  MARGIN,
  RECURRENCES,
  TIMES_USUAL,
  USUAL_SHARE,
  clamp,
  limitOf,
  quantileOf,
} from "@/lib/signals/baseline";
import { hasConsumerTimeout } from "@/lib/signals/broker-version";
import { SHORTEST_DRAIN_INTERVAL_SECONDS } from "@/lib/signals/growth";
import { DAY_SECONDS, DEPLOY_SECONDS, HOUR_SECONDS, SHORTEST_STALL_SECONDS, WEEK_SECONDS } from "@/lib/signals/timing";
import { depthOf } from "@/lib/signals/window";
import { type EpisodeKind, type QueueBaselines, baselineOf } from "./state";
import { maturityOf, usualArrivalsPerSecond, usualHeldSeconds, usualJobSeconds, usualPace } from "./usual";

export interface Limits extends Record<EpisodeKind, Limit> {
  /** When the broker will close a stuck consumer's channel. */
  consumerTimeout: number | null;
  /** How long depth must rise before that is growth. */
  drainInterval: number;
  /** The age that warns whether or not depth is rising. */
  age: number;
}

/** What a job or a scaler may take, where nothing better is known. */
export const UNKNOWN_DELAY_SECONDS = 300;
/** Work that has waited this long is late. */
export const LATE_SECONDS = 120;
export const AGE_WARNING_SECONDS = 900;
/** Work that has waited this long is harmed, whatever is usual. */
export const HARM_SECONDS = 1800;

export const timed = (floor: number, ceiling: number, outlierCeiling: number, { share = USUAL_SHARE, times = MARGIN } = {}): Bounds => ({
  share,
  times,
  floor,
  ceiling,
  outlierCeiling,
  timed: true,
});

/** Nothing that recurs, or that a person expected, excuses a slowdown or a growing wait for longer. */
export const LONGEST_EXCUSE_SECONDS = 2 * HOUR_SECONDS;

/** Spikes of traffic differ widely in size, so where they are usual the next may be several times the last. */
const WAIT = timed(LATE_SECONDS, HARM_SECONDS, LONGEST_EXCUSE_SECONDS, { share: 1, times: TIMES_USUAL });
const OUTAGE = timed(DEPLOY_SECONDS, UNKNOWN_DELAY_SECONDS, DAY_SECONDS, { share: 1 });

/** Were finishes to come at random, chance would give this much evidence about once in a million times. */
export const LEAST_EVIDENCE = 14;

/**
 * Long jobs make finishes vary far more than that. Until a day has shown how far, all the consumers may be at one together, and so they
 * may where most jobs are long. After that a long job excuses only one of them. The ceilings are the work of so many seconds.
 */
function slowdownBounds({ activeConsumers }: Observation, baselines: QueueBaselines, { usual, excuse }: Limit): Bounds {
  const pace = usualPace(baselines) ?? 0;
  const perSecond = (activeConsumers ?? 0) * pace;
  const isMature = maturityOf(baselines) === 1;
  const longestJob = baselineOf(baselines, "job").weight < RECURRENCES ? Math.max(DEPLOY_SECONDS, usual) : usual;
  const floor = Math.max(
    isMature ? LEAST_EVIDENCE : Math.max(TIMES_USUAL * LEAST_EVIDENCE, MARGIN * perSecond * longestJob),
    2 * (excuse?.value ?? 0) * (isMature && excuse?.because !== "common" ? pace : perSecond),
  );
  const workOf = (seconds: number): number => Math.max(floor, perSecond * seconds);
  return timed(floor, workOf(LATE_SECONDS), workOf(LONGEST_EXCUSE_SECONDS), { share: 1 });
}

/** A job that polls keeps to a timetable, and may miss one run. A scaler takes longer whenever it needs a new machine. */
function wakeBounds({ role, activity: { presence } }: Observation, baselines: QueueBaselines): Bounds {
  const wakes = baselineOf(baselines, "wake");
  const hasTimetable = role === "polled" && wakes.weight >= RECURRENCES;
  const floor = hasTimetable ? Math.max(DEPLOY_SECONDS, TIMES_USUAL * quantileOf(wakes, 1)) : UNKNOWN_DELAY_SECONDS;
  const longest = WEEK_SECONDS + DAY_SECONDS;
  const isScaled = (presence.absence ?? presence.last)?.after === "idle";
  return { share: USUAL_SHARE, times: MARGIN, floor, ceiling: isScaled ? HARM_SECONDS : longest, outlierCeiling: longest, timed: false };
}

/** Job times often have a long tail, which takes a day to show. Until then a job may take this many times the mean. */
export const TAIL_TIMES_MEAN = 80;

/** A job that nothing waits behind does no harm until more work is due. A prefetch of 1 is how long jobs are set up. */
function loneJobSeconds({ ceiling, activeConsumers }: Observation, baselines: QueueBaselines): number {
  // The first few arrivals may well understate the traffic.
  const { sum: arrived, weight: seconds } = baselineOf(baselines, "arrivals");
  const untilTwoMore = (2 * seconds) / (arrived + RECURRENCES);
  return ceiling === activeConsumers ? UNKNOWN_DELAY_SECONDS : clamp(untilTwoMore, DEPLOY_SECONDS, UNKNOWN_DELAY_SECONDS);
}

function holdsWorkUp({ activity: { stall, channelStalls }, sample }: Observation): boolean {
  return depthOf(sample) > (stall.seconds > 0 ? 1 : channelStalls.reduce((count, { holding }) => count + Number(holding), 1));
}

/** A few jobs say little of the next, so a quiet queue gets longer than a busy one, and a new one longer than one that is known. */
function jobFloor(observation: Observation, baselines: QueueBaselines): number {
  const jobs = baselineOf(baselines, "job");
  const { weight } = jobs;
  const mean = usualJobSeconds(baselines)?.low;
  if (weight === 0 || mean === undefined) return UNKNOWN_DELAY_SECONDS;
  const arrivals = usualArrivalsPerSecond(baselines) ?? 0;
  const isMature = maturityOf(baselines) === 1;
  const whileWorkWaits = isMature && weight > ENOUGH_VALUES ** 3 ? SHORTEST_STALL_SECONDS : DEPLOY_SECONDS;
  const most = holdsWorkUp(observation) ? whileWorkWaits : loneJobSeconds(observation, baselines);
  const byTraffic = weight < RECURRENCES ? most : clamp(ENOUGH_VALUES / arrivals, SHORTEST_STALL_SECONDS, most);
  const floor = Math.max(byTraffic, 2 * usualHeldSeconds(baselines));
  if (isMature) return floor;
  const tail = Math.max(Math.min(UNKNOWN_DELAY_SECONDS, TAIL_TIMES_MEAN * mean), ENOUGH_VALUES * mean);
  return Math.max(floor, tail, TIMES_USUAL * quantileOf(jobs, 1));
}

/** A stuck consumer is named before the broker closes its channel. Jobs that outlast the default timeout show that it was raised. */
function jobBounds(observation: Observation, baselines: QueueBaselines): Bounds {
  const { queue, brokerVersion } = observation;
  const timeout = hasConsumerTimeout(queue.type, brokerVersion) ? statedTimeout(queue, observation.consumers) : null;
  const before = (seconds: number): number => Math.max(seconds / 2, seconds - LATE_SECONDS);
  const ceiling = before(timeout ?? BROKERS_CONSUMER_TIMEOUT_SECONDS);
  const floor = jobFloor(observation, baselines);
  return { share: 1, times: MARGIN, floor, ceiling, outlierCeiling: timeout === null ? DAY_SECONDS : ceiling, timed: false };
}

export function limitsOf(observation: Observation, baselines: QueueBaselines): Limits {
  const { queue, role, sample, ageInOrder } = observation;
  const limit = (kind: EpisodeKind, bounds: Bounds, otherwiseAt = sample.at): Limit =>
    limitOf(baselineOf(baselines, kind), bounds, baselines.episodes[kind]?.at ?? otherwiseAt);
  // Work that waited for absent consumers is still there after they have come.
  const oldestAt = sample.at - ageInOrder.seconds * 1000;
  const job = limit("job", jobBounds(observation, baselines));
  const wait = limit("wait", WAIT);
  const wake = limit("wake", wakeBounds(observation, baselines), oldestAt);
  const outage = limit("outage", OUTAGE, oldestAt);
  const longestJob = Math.max(job.usual, job.excuse?.value ?? 0);
  const timeout =
    statedTimeout(queue, observation.consumers) ??
    (longestJob < BROKERS_CONSUMER_TIMEOUT_SECONDS ? BROKERS_CONSUMER_TIMEOUT_SECONDS : null);
  return {
    job,
    slowdown: limit("slowdown", slowdownBounds(observation, baselines, job)),
    wait,
    outage,
    wake,
    consumerTimeout: hasConsumerTimeout(queue.type, observation.brokerVersion) ? timeout : null,
    drainInterval: Math.max(SHORTEST_DRAIN_INTERVAL_SECONDS, 2 * usualHeldSeconds(baselines), role === "polled" ? wake.value : 0),
    // Where jobs are long, a few ahead in the line make for a long wait.
    age: Math.max(
      AGE_WARNING_SECONDS,
      wait.value,
      outage.value,
      wake.value,
      job.value + ENOUGH_VALUES * (usualJobSeconds(baselines)?.mean ?? 0),
    ),
  };
}
