import type { OldestAge, QueueView } from "@/lib/engine/views/queue-view";
import { median } from "./score";
import type { Truth } from "./truth";

export const AGE_TARGET = { olderThanSeconds: 30, errorSeconds: 15, share: 0.95, widthSeconds: 30 };

/** What Thump gave as a queue's oldest age and flows at one tick. */
export interface Estimate {
  at: number;
  queue: string;
  age: Pick<OldestAge, "seconds" | "low" | "high"> | null;
  flows?: Pick<QueueView, "rateRanges" | "waitingTime" | "totals">;
}

export const estimatesIn = (views: QueueView[], at: number): Estimate[] =>
  views.map(({ name, oldestAge, rateRanges, waitingTime, totals }) => ({
    at,
    queue: name,
    age: oldestAge,
    flows: { rateRanges, waitingTime, totals },
  }));

export interface AgeSample extends Estimate {
  title: string;
  trueSeconds: number;
  inOrder: boolean;
  /** The message came before Thump did, so that "at least" is all that anyone could say. */
  beforeThump: boolean;
}

/** Pairs each estimate with the truth within half a second of it, and keeps those where that is old enough to count. */
export function ageSamples({ cases, sampledAt, startedAt }: Truth, estimates: Estimate[]): AgeSample[] {
  const queues = new Map(cases.flatMap(({ title, queues }) => queues.map((queue) => [queue.name, { ...queue, title }])));
  return estimates.flatMap((estimate) => {
    const queue = queues.get(estimate.queue);
    const nearest = sampledAt.findIndex((at) => at >= estimate.at - 500);
    const trueSeconds = queue?.ages?.[nearest] ?? 0;
    if (!queue || trueSeconds <= AGE_TARGET.olderThanSeconds) return [];
    const beforeThump = estimate.at - trueSeconds * 1000 < startedAt;
    return { ...estimate, title: queue.title, trueSeconds, inOrder: queue.inOrder, beforeThump };
  });
}

const isClose = ({ age, trueSeconds }: AgeSample) => age !== null && Math.abs(age.seconds - trueSeconds) <= AGE_TARGET.errorSeconds;
const isInRange = ({ age, trueSeconds }: AgeSample) => age !== null && age.low <= trueSeconds && trueSeconds <= (age.high ?? Infinity);
const shareOf = (samples: AgeSample[], holds: (sample: AgeSample) => boolean) =>
  samples.length === 0 ? null : samples.filter(holds).length / samples.length;

/** A missing estimate is a miss, and an open-ended range is endlessly wide. */
export function ageFigures(samples: AgeSample[]) {
  const knowable = samples.filter((sample) => !sample.beforeThump);
  return {
    samples: samples.length,
    knowable: knowable.length,
    close: shareOf(knowable, isClose),
    closeOfAll: shareOf(samples, isClose),
    inRange: shareOf(samples, isInRange),
    medianError: median(knowable.flatMap(({ age, trueSeconds }) => (age ? age.seconds - trueSeconds : []))),
    medianWidth: median(knowable.filter((sample) => sample.inOrder).map(({ age }) => (age?.high ?? Infinity) - (age?.low ?? 0))),
  };
}
