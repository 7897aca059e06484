import { STATISTICS_LAG_SECONDS } from "./timing";
import { type Sample, depthOf, indexBefore } from "./window";

export interface Age {
  seconds: number;
  low: number;
  /** Null for "at least": the backlog is older than Thump's history. */
  high: number | null;
  source: "timestamp" | "flow" | "stuck-consumer" | "redelivery" | "history" | "empty";
}

/** When messages arrived, back to the oldest that is still there. */
export interface ArrivalLog {
  /** Pairs of time and total arrivals by then. */
  points: [at: number, arrived: number][];
  /** Arrivals that the broker did not count as publishes, and the depth that the log began with. */
  uncounted: number;
  /** What has left with no ack, and how much of that was found in the last polls. */
  vanished: number;
  vanishedLately: number;
  /** The pace of the last poll's acks. */
  donePerSecond: number;
}

const MOST_POINTS = 720;
const PURGE_TIMES_DEPTH = 3;

export const newArrivalLog = (): ArrivalLog => ({ points: [], uncounted: 0, vanished: 0, vanishedLately: 0, donePerSecond: 0 });

const doneOf = (sample: Sample): number => sample.acked + sample.autoAcked;

const LONGEST_LAG_SECONDS = 20;

/** The oldest counters that the newest depth may belong with. From a queue that nothing has left lately, a late depth is likelier than a loss. */
function earliestCounted(log: ArrivalLog, samples: readonly Sample[]): Sample | undefined {
  const usual = Math.max(0, samples.length - 3);
  const isStill = log.vanishedLately < 1 && samples[usual]?.delivered === samples[samples.length - 1]?.delivered;
  return samples[isStill ? Math.min(usual, indexBefore(samples, LONGEST_LAG_SECONDS)) : usual];
}

/** Takes in the newest of `samples`. `fedUnseen`: messages reach this queue without counting as publishes. */
export function logArrivals(log: ArrivalLog, samples: readonly Sample[], fedUnseen: boolean): void {
  const sample = samples[samples.length - 1];
  if (!sample) return;
  const previous = samples[samples.length - 2];
  log.donePerSecond = previous ? ((doneOf(sample) - doneOf(previous)) * 1000) / (sample.at - previous.at) : 0;

  // Depth trails the counters, so it may belong with those of an earlier poll. Only what none of them explains has vanished.
  const unexplained = (counted: Sample = sample): number =>
    counted.published + log.uncounted - doneOf(counted) - depthOf(sample) - log.vanished;
  const [now, before, earlier] = [unexplained(), unexplained(previous), unexplained(earliestCounted(log, samples))];
  log.vanishedLately /= 2;
  if (now < 0 && (fedUnseen || !previous)) log.uncounted -= now;
  else if (Math.min(now, before, earlier) > 0 || Math.max(now, before, earlier) < 0) {
    // More than the counters allow is a vanishing taken back. Of the rest they may yet count a poll's worth, and never the others.
    const found = Math.max(now, -Math.floor(log.vanishedLately));
    const neverCounted = Math.max(0, found - now - (sample.published - (previous ?? sample).published));
    // A purge takes everything, so the few that are there just after one are new.
    const since = fedUnseen && found > PURGE_TIMES_DEPTH * depthOf(sample) ? depthOf(sample) : 0;
    log.vanished += found + since;
    log.vanishedLately += found;
    log.uncounted += neverCounted + since;
  }

  const { points } = log;
  const last = points[points.length - 1];
  const arrived = sample.published + log.uncounted;
  // A lull needs only its two ends.
  if (last?.[1] === arrived && points[points.length - 2]?.[1] === arrived) last[0] = sample.at;
  else points.push([sample.at, arrived]);

  const gone = doneOf(sample) + log.vanished - log.vanishedLately;
  while (points.length > 3 && (points[2]?.[1] ?? Infinity) <= gone) points.shift();
  if (points.length > MOST_POINTS) log.points = thinned(points);
}

/** Drops the points that stand closest together, so a backlog of days costs no more than one of an hour. */
function thinned(points: ArrivalLog["points"]): ArrivalLog["points"] {
  const step = ((points.at(-1)?.[0] ?? 0) - (points[0]?.[0] ?? 0)) / (MOST_POINTS / 2);
  const slot = (index: number): number => Math.floor((points[index]?.[0] ?? NaN) / step);
  return points.filter((_, index) => index === 0 || slot(index) !== slot(index + 1));
}

/** The polls between which the nth message was counted, and when it likeliest was. Null if before the log began. */
function arrivalOf(points: ArrivalLog["points"], nth: number): { after: number; at: number; by: number } | null {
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
export function ageByFlow(log: ArrivalLog, sample: Sample): Age {
  if (depthOf(sample) === 0) return EMPTY;
  const { points, vanished, vanishedLately, donePerSecond } = log;
  const next = doneOf(sample) + vanished + 1;
  // One ack in a poll says little of the next few seconds.
  const doneSince = (seconds: number): number => Math.max(0, Math.floor(donePerSecond * seconds) - 1);
  const secondsSince = (at: number | undefined): number => Math.max(0, sample.at - (at ?? points[0]?.[0] ?? sample.at)) / 1000;

  const newest = arrivalOf(points, next + Math.round(vanishedLately) + doneSince(STATISTICS_LAG_SECONDS));
  const low = Math.max(0, secondsSince(newest?.by) - USUAL_LAG_SECONDS);
  const oldest = arrivalOf(points, next - Math.floor(vanishedLately / 2));
  const likeliest = arrivalOf(points, next + doneSince(USUAL_LAG_SECONDS));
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
  const arrival = arrivalOf(log.points, sample.published + log.uncounted - sample.ready);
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

/** Messages expire a moment after their time. */
const EXPIRY_SLACK_SECONDS = 2;

export function cappedAge(age: Age, mostSeconds: number): Age {
  const high = mostSeconds + EXPIRY_SLACK_SECONDS;
  if (age.high !== null && age.high <= high && age.seconds <= mostSeconds) return age;
  return {
    ...age,
    seconds: Math.min(age.seconds, mostSeconds),
    low: Math.min(age.low, Math.max(0, mostSeconds - EXPIRY_SLACK_SECONDS)),
    high,
  };
}
