import { flowBetween } from "./flow";
import { STATISTICS_LAG_SECONDS } from "./timing";
import { type Sample, bookedBy, indexBefore } from "./window";

export interface Age {
  seconds: number;
  low: number;
  /** Null for "at least": the backlog is older than Thump's history. */
  high: number | null;
  source: "timestamp" | "flow" | "stuck-consumer" | "redelivery" | "priority" | "history" | "empty";
}

/** When messages arrived, back to the oldest that is still there or has just left. */
export interface ArrivalLog {
  /** Pairs of time and total arrivals by then. */
  points: [at: number, arrived: number][];
  /** Arrivals that the samples lack, since they came during a break. */
  missed: number;
  /** All that the queue held at the last point. */
  depth: number;
}

const MOST_POINTS = 720;

/** Waiting times are those of the messages that left in this long. */
export const WAIT_SPAN_SECONDS = 30;

export const newArrivalLog = (): ArrivalLog => ({ points: [], missed: 0, depth: 0 });

const arrivedIn = ({ points }: ArrivalLog): number => points[points.length - 1]?.[1] ?? 0;

/** Takes in the newest of `samples`. `unbooked` arrivals are likely but not sure; `overtaken` messages are not leaving in order. */
export function logArrivals(log: ArrivalLog, samples: readonly Sample[], unbooked: number, overtaken: number): void {
  const sample = samples[samples.length - 1] as Sample;
  const previous = samples[samples.length - 2];
  const { points } = log;
  const booked = bookedBy(sample);
  const counted = sample.published + booked.arrived - booked.refused + unbooked;
  if (!previous) log.missed = arrivedIn(log) + Math.max(0, sample.depth - log.depth) - counted;
  const arrived = counted + log.missed;
  log.depth = sample.depth;

  // Publishes that turn out to have been refused never arrived.
  for (let index = points.length - 1; (points[index]?.[1] ?? -Infinity) > arrived; index--)
    (points[index] as [number, number])[1] = arrived;
  const last = points[points.length - 1];
  // A lull needs only its two ends.
  if (last?.[1] === arrived && points[points.length - 2]?.[1] === arrived) last[0] = sample.at;
  else points.push([sample.at, arrived]);

  const gone = arrived - sample.depth;
  sample.left = Math.min(arrived, Math.max(previous?.left ?? gone, gone + Math.min(overtaken, sample.depth)));
  const needed = Math.min(gone - sample.margin, (samples[indexBefore(samples, WAIT_SPAN_SECONDS)] as Sample).left);
  while (points.length > 3 && (points[2]?.[1] ?? Infinity) <= needed) points.shift();
  if (points.length > MOST_POINTS) log.points = thinned(points);
}

/** Drops the points that stand closest together, so a backlog of days costs no more than one of an hour. */
function thinned(points: ArrivalLog["points"]): ArrivalLog["points"] {
  const step = ((points.at(-1)?.[0] ?? 0) - (points[0]?.[0] ?? 0)) / (MOST_POINTS / 2);
  const slot = (index: number): number => Math.floor((points[index]?.[0] ?? NaN) / step);
  return points.filter((_, index) => index === 0 || slot(index) !== slot(index + 1));
}

/** The polls between which the nth message was counted, and when it likeliest was. Null if before the log began. */
export function arrivalOf(points: ArrivalLog["points"], nth: number): { after: number; at: number; by: number } | null {
  let before: ArrivalLog["points"][number] | undefined;
  for (const point of points) {
    if (point[1] >= nth) {
      if (!before) return null;
      return {
        after: before[0],
        at: before[0] + ((point[0] - before[0]) * (nth - 0.5 - before[1])) / (point[1] - before[1]),
        by: point[0],
      };
    }
    before = point;
  }
  return before ? { after: before[0], at: before[0], by: before[0] } : null;
}

const EMPTY: Age = { seconds: 0, low: 0, high: 0, source: "empty" };

/** How far the counters trail on average: messages came that much earlier than they were counted, and more have left since. */
const USUAL_LAG_SECONDS = 3;

/** Messages leave in order, so the oldest arrived when total arrivals stood where total departures stand now. */
export function ageByFlow(log: ArrivalLog, samples: readonly Sample[]): Age {
  const sample = samples[samples.length - 1] as Sample;
  if (sample.ready + sample.unacked + sample.delayed === 0) return EMPTY;
  const { points } = log;
  const next = arrivedIn(log) - sample.depth + 1;
  const step = flowBetween(samples[samples.length - 2] ?? sample, sample);
  // One departure in a poll says little of the next few seconds.
  const leftIn = (seconds: number): number => Math.max(0, Math.floor((step.departed / (step.seconds || 1)) * seconds) - 1);
  const secondsSince = (at: number | undefined): number => Math.max(0, sample.at - (at ?? points[0]?.[0] ?? sample.at)) / 1000;

  const newest = arrivalOf(points, next + leftIn(STATISTICS_LAG_SECONDS));
  const low = Math.max(0, secondsSince(newest?.by) - USUAL_LAG_SECONDS);
  const oldest = arrivalOf(points, next - Math.min(sample.margin, step.departed - step.done));
  const likeliest = arrivalOf(points, next + leftIn(USUAL_LAG_SECONDS));
  if (!likeliest) return { seconds: secondsSince(undefined), low, high: null, source: "history" };
  // Where polls were far apart, an age is not guessed up: the message may have come at the very end.
  const mostGuessed = Math.max(STATISTICS_LAG_SECONDS, secondsSince(likeliest.by) / 20);
  const sinceCounted = Math.min(secondsSince(likeliest.at), secondsSince(likeliest.by) + mostGuessed);
  const seconds = likeliest.after === likeliest.by ? 0 : sinceCounted + USUAL_LAG_SECONDS;
  return { seconds, low: Math.min(low, seconds), high: secondsSince(oldest?.after) + STATISTICS_LAG_SECONDS, source: "flow" };
}

/** How long the message that was last handed to a consumer had waited. Null if it came before the log began. */
export function waitOfLastTaken(log: ArrivalLog, sample: Sample): number | null {
  if (sample.ready === 0) return 0;
  const arrival = arrivalOf(log.points, arrivedIn(log) - Math.max(0, sample.depth - sample.unacked - sample.delayed));
  return arrival ? (sample.at - arrival.at) / 1000 : null;
}

/** A message that is held or keeps coming back is overtaken by the rest: it is as old as that has lasted, plus its wait before. */
export function ageOfStraggler(forSeconds: number, waitedSeconds: number | null, source: Age["source"]): Age {
  const seconds = forSeconds + (waitedSeconds ?? 0) + STATISTICS_LAG_SECONDS / 2;
  const high = waitedSeconds === null ? null : seconds + STATISTICS_LAG_SECONDS * 1.5;
  return { seconds, low: Math.max(0, forSeconds - STATISTICS_LAG_SECONDS / 2), high, source };
}

const EARLIEST_PLAUSIBLE_SECONDS = Date.UTC(2007, 0) / 1000;

/**
 * The head's timestamp is whatever its publisher wrote: milliseconds, another time zone or the time of some earlier event.
 * It is believed only where the estimate allows it.
 */
export function ageByTimestamp(timestamp: number, estimate: Age, now: number): Age | null {
  const written = timestamp > (now / 1000) * 100 ? timestamp / 1000 : timestamp;
  const seconds = now / 1000 - written;
  if (written < EARLIEST_PLAUSIBLE_SECONDS || seconds < estimate.low || seconds > (estimate.high ?? Infinity)) return null;
  return { seconds, low: Math.max(0, seconds - STATISTICS_LAG_SECONDS), high: seconds + 1, source: "timestamp" };
}

/** Messages expire a moment after their time, which the range allows for. */
export function cappedAge(age: Age, mostSeconds: number): Age {
  const high = mostSeconds + USUAL_LAG_SECONDS;
  if (age.high !== null && age.high <= high && age.seconds <= mostSeconds) return age;
  return {
    ...age,
    seconds: Math.min(age.seconds, mostSeconds),
    low: Math.min(age.low, Math.max(0, mostSeconds - USUAL_LAG_SECONDS)),
    high,
  };
}
