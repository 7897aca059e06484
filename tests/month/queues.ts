import type { Random } from "@/tests/support/traffic/random";
import { type Arrivals, type Traces, type WorkTimes, mean } from "./traces";

interface Shape {
  /** Means over the whole run. */
  perSecond: number;
  jobSeconds: number;
  prefetch: number;
  longTailed?: true;
  autoscales?: true;
  deployed?: true;
  rejectShare?: number;
}

/** A long tail goes with jobs of up to 5 s. Beyond that a healthy job outlasts a whole fault, and nothing could tell the two apart. */
const SHAPES: Shape[] = [
  { perSecond: 5, jobSeconds: 0.1, prefetch: 250, deployed: true },
  { perSecond: 5, jobSeconds: 0.5, prefetch: 20, longTailed: true, autoscales: true },
  { perSecond: 4, jobSeconds: 0.3, prefetch: 1, longTailed: true, rejectShare: 0.015 },
  { perSecond: 3, jobSeconds: 1, prefetch: 10, autoscales: true, deployed: true },
  { perSecond: 2, jobSeconds: 0.5, prefetch: 100, rejectShare: 0.01 },
  { perSecond: 2, jobSeconds: 2, prefetch: 5, deployed: true, rejectShare: 0.005 },
  { perSecond: 1, jobSeconds: 1, prefetch: 30, longTailed: true, deployed: true },
  { perSecond: 1, jobSeconds: 3, prefetch: 1, autoscales: true },
  { perSecond: 0.5, jobSeconds: 0.2, prefetch: 50 },
  { perSecond: 0.3, jobSeconds: 5, prefetch: 1, longTailed: true, rejectShare: 0.01 },
  { perSecond: 0.1, jobSeconds: 30, prefetch: 1, deployed: true },
  { perSecond: 0.02, jobSeconds: 10, prefetch: 10 },
];

export const QUEUES = SHAPES.length;

export interface QueuePlan extends Shape {
  name: string;
  /** Arrivals a second in each interval. */
  rates: number[];
  intervalSeconds: number;
  /** In seconds. */
  jobs: number[];
  consumers: number;
}

/** Enough for this rate and a quarter more, and at least two. */
export const consumersFor = (perSecond: number, jobSeconds: number): number => Math.max(2, Math.ceil(perSecond * jobSeconds * 1.25));

function scaled(values: number[], to: number): number[] {
  const factor = to / mean(values);
  return values.map((value) => value * factor);
}

/** A stretch of the trace from a random start. A trace that is too short repeats. */
function stretchOf({ counts, intervalSeconds }: Arrivals, days: number, random: Random): number[] {
  const length = Math.ceil((days * 86_400) / intervalSeconds);
  const start = random.whole(0, Math.max(0, counts.length - length));
  return Array.from({ length }, (_, index) => counts[(start + index) % counts.length]!);
}

/** The seed decides which trace each shape gets. */
export function planQueue(index: number, { arrivals, workTimes }: Traces, days: number, seed: number, random: Random): QueuePlan {
  const shape = SHAPES[index % SHAPES.length]!;
  const trace = arrivals[(index + seed) % arrivals.length]!;
  const work: WorkTimes = workTimes.at(shape.longTailed ? -1 : 0)!;
  const rates = scaled(stretchOf(trace, days, random), shape.perSecond);
  const busyRate = rates.toSorted((a, b) => a - b)[Math.floor(rates.length * 0.99)]!;
  return {
    ...shape,
    name: `${index}-${trace.name}`,
    rates,
    intervalSeconds: trace.intervalSeconds,
    jobs: scaled(work.values, shape.jobSeconds),
    consumers: consumersFor(busyRate, shape.jobSeconds),
  };
}
