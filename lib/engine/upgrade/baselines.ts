/**
 * What carries over of all that 0.1.0 learned. Its running means left out incidents, so they do. Of episodes it kept only the
 * longest, and did not say whether they had alerted: those that may have been faults are left out, and learned again.
 */
import type { Counted } from "@/lib/engine/baselines/cluster/traffic";
import { UNKNOWN_DELAY_SECONDS } from "@/lib/engine/baselines/queue/limits";
import { type QueueBaselines, newQueueBaselines } from "@/lib/engine/baselines/queue/state";
import { type Baseline, ENOUGH_VALUES, RECURRENCES, addOutlier, addValue, newBaseline } from "@/lib/signals/baseline";
import type { CounterRatio } from "@/lib/signals/counter-ratio";
import { FAILURES } from "@/lib/signals/failure-share";
import { DEPLOY_SECONDS, SHORTEST_STALL_SECONDS, WEEK_SECONDS } from "@/lib/signals/timing";
import type { Activity1, Counted1, Episodes1, Mean1, Ratio1 } from "./format-1";

function baselineWith(value: number, weight: number, at: number): Baseline {
  const baseline = newBaseline();
  addValue(baseline, value, weight, at, WEEK_SECONDS);
  return baseline;
}

export const ratioFrom = ({ surge, usualPart, usualWhole, ...ratio }: Ratio1): CounterRatio => ({
  ...ratio,
  usualPart: baselineWith(usualPart.mean, usualPart.seconds, ratio.at),
  usualWhole: baselineWith(usualWhole.mean, usualWhole.seconds, ratio.at),
  anomaly: surge,
});

export const countedFrom = ({ portion }: Counted1): Counted => ({ ratio: portion && ratioFrom(portion), durations: newBaseline() });

export const meanGapFrom = ({ mean, seconds }: Mean1): number => (mean > 0 ? Math.min(seconds, 1 / mean) : 0);

const longestHabit = ({ kept }: Episodes1): number => Math.max(0, ...kept.map(({ grade, seconds }) => (grade === "habit" ? seconds : 0)));

/** Where jobs are long on the whole, the longest was one of them. Elsewhere only one too short to have alerted surely was. */
function jobsFrom({ holds, holdsSeen }: Activity1["habits"], meanJobSeconds: number, at: number): Baseline {
  const longest = longestHabit(holds);
  const wasJob = longest < Math.max(SHORTEST_STALL_SECONDS, ENOUGH_VALUES * meanJobSeconds);
  const baseline = baselineWith(wasJob ? longest : 0, holdsSeen, at);
  if (wasJob && longest > UNKNOWN_DELAY_SECONDS) addOutlier(baseline, { at, value: longest, expected: true });
  return baseline;
}

/** The first wait for consumers was learned even if it alerted. One that later waits bear out was no fault. */
function wakesFrom({ waits, waitsSeen }: Activity1["habits"], at: number): Baseline {
  const longest = longestHabit(waits);
  const isBorneOut = longest < UNKNOWN_DELAY_SECONDS + DEPLOY_SECONDS || waitsSeen >= RECURRENCES;
  return baselineWith(longest, isBorneOut ? waitsSeen : 0, at);
}

export function baselinesFrom({ habits, backlog, loopSeconds }: Activity1, at: number): QueueBaselines {
  const { arrivalsPerSecond: arrivals, consumers, busyShare, failures, perConsumerPerSecond } = habits;
  const messages = arrivals.mean * arrivals.seconds;
  const meanJobSeconds = arrivals.mean > 0 ? (busyShare.mean * consumers.mean) / arrivals.mean : 0;
  const baselines: QueueBaselines = {
    ...newQueueBaselines(),
    learned: {
      arrivals: baselineWith(arrivals.mean, arrivals.seconds, at),
      consumers: baselineWith(consumers.mean, consumers.seconds, at),
      job: jobsFrom(habits, meanJobSeconds, at),
      wake: wakesFrom(habits, at),
    },
    byRule: { "dead-letter-rate": baselineWith(arrivals.mean, arrivals.seconds, at) },
    historySeconds: arrivals.seconds,
    awaitsLifetime: failures === null,
    backlog: backlog && {
      fromDepth: backlog.fromDepth,
      seconds: backlog.seconds,
      risingSeconds: backlog.risingSeconds,
      peak: backlog.peak,
      arrivedSincePeak: 0,
    },
    perConsumerPerSecond,
    loopSeconds,
  };
  for (const failure of FAILURES)
    if (failures?.[failure]?.seconds)
      baselines.learned[failure] = baselineWith(failures[failure].mean, Math.max(ENOUGH_VALUES, messages), at);
  return baselines;
}
