import type { Counters } from "@/lib/rabbitmq/snapshot";
import { FAILURES, type Failure, isSpread, trafficFor } from "@/lib/signals/failure-share";
import { type Flow, flowBetween } from "@/lib/signals/flow";
import { type RunningMean, addToMean, newRunningMean } from "@/lib/signals/running-mean";
import { type Sample, type Window, append, indexBefore } from "@/lib/signals/window";
import type { Activity } from "@/lib/engine/observe/queue/state";

const MEMORY_SECONDS = 6 * 3600;
const EVERY_SECONDS = 30;
/** The newest samples may hold the start of a fault that no rule has breached on yet. */
const DELAY_SECONDS = 20;
const LONG_STANDING_SECONDS = 600;
const FEWEST_MESSAGES = 200;

const UNCOUNTED: Counters = { publish: 0, deliver: 0, deliverNoAck: 0, get: 0, getNoAck: 0, getEmpty: 0, ack: 0, redeliver: 0 };

/** The broker's counters go back to before Thump connected, and show what share has always failed here. */
function lifetimeFlow(counters: Counters, { ready, unacked }: Sample, errored: number): Flow {
  const window: Window = { samples: [], counters: null };
  const birth = append(window, 0, 0, 0, UNCOUNTED, false);
  return flowBetween(birth, { ...append(window, 1, ready, unacked, counters, false), errored });
}

function firstBaselines(lifetime: Flow, lately: Flow): Record<Failure, RunningMean> {
  const baselines = { rejected: newRunningMean(), dropped: newRunningMean(), errored: newRunningMean(), requeued: newRunningMean() };
  if (lifetime.departed < Math.max(FEWEST_MESSAGES, (lately.departed / lately.seconds) * LONG_STANDING_SECONDS)) return baselines;
  for (const failure of FAILURES) {
    addToMean(baselines[failure], lifetime[failure] / Math.max(1, trafficFor(failure, lifetime)), EVERY_SECONDS, MEMORY_SECONDS);
  }
  return baselines;
}

/** Learns what share of a queue's messages normally fails in each way. `everErrored` counts all that its error queues ever got. */
export function learnFailures(activity: Activity, sample: Sample, lately: Flow, everErrored: () => number): void {
  const {
    habits,
    window: { samples, counters },
    calmSeconds,
  } = activity;
  if (!counters || lately.departed + lately.taken === 0) return;
  habits.failures ??= firstBaselines(lifetimeFlow(counters, sample, everErrored()), lately);
  if (sample.at - habits.failuresLearnedAt < EVERY_SECONDS * 1000 || calmSeconds < DELAY_SECONDS + EVERY_SECONDS) return;
  habits.failuresLearnedAt = sample.at;

  const start = indexBefore(samples, calmSeconds);
  const end = indexBefore(samples, DELAY_SECONDS);
  const [from, to] = [samples[start], samples[end]];
  if (!from || !to || start >= end) return;
  const flow = flowBetween(from, to);
  for (const failure of FAILURES) {
    const traffic = trafficFor(failure, flow);
    // A purge is no habit, where one reject among a handful of messages may be.
    if (traffic === 0 || (failure === "dropped" && flow.dropped > 0 && !isSpread(samples, start, end, failure, flow.dropped))) continue;
    addToMean(habits.failures[failure], flow[failure] / traffic, EVERY_SECONDS, MEMORY_SECONDS);
  }
}
