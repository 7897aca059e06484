import type { Reading } from "./balance";
import { RECURRENCES, TIMES_USUAL } from "./baseline";
import { STATISTICS_LAG_SECONDS } from "./timing";
import { type Sample, bookedBy, indexBefore } from "./window";

/** What the newest samples say of the messages that moved uncounted. */
export interface Readings {
  /** Of the whole queue: published, less finished and rejected, less all that it holds. */
  total: Reading;
  /** Of its consumers: taken, less acked, less what they hold and what waits out a retry delay. */
  held: Reading;
  /** Consumers took a batch a moment ago that a late depth may lack, so `held` reaches back to before it. */
  isAfterBatch: boolean;
  /** The extremes of published less finished and rejected, and its newest value. */
  counted: Extremes & { newest: number };
  /** The most that is ready in any of those depths, and in those that the last poll went by as well. */
  readyNow: number;
  mostReady: number;
  /** The first of the samples whose depth may belong with the newest counters. */
  firstDepth: number;
}

interface Extremes {
  least: number;
  most: number;
}

type Count = (sample: Sample) => number;

export const reportedDepth: Count = ({ ready, unacked, delayed }) => ready + unacked + delayed;

const READY: Count = ({ ready }) => ready;
const HELD: Count = ({ unacked, delayed }) => unacked + delayed;
const PUBLISHED: Count = ({ published }) => published;
const HANDED_OUT: Count = ({ delivered, redelivered }) => delivered - redelivered;
const UNFINISHED: Count = ({ published, acked, autoAcked }) => published - acked - autoAcked;
const UNACKED: Count = (sample) => HANDED_OUT(sample) - sample.acked;

function extremes(samples: readonly Sample[], first: number, count: Count): Extremes {
  let [least, most] = [Infinity, -Infinity];
  for (let index = Math.max(0, first); index < samples.length; index++) {
    const value = count(samples[index] as Sample);
    if (value < least) least = value;
    if (value > most) most = value;
  }
  return { least, most };
}

/** The largest change from one sample to the next, from `first` on. */
function largestStep(samples: readonly Sample[], first: number, count: Count): number {
  let largest = 0;
  for (let index = Math.max(0, first) + 1; index < samples.length; index++)
    largest = Math.max(largest, Math.abs(count(samples[index] as Sample) - count(samples[index - 1] as Sample)));
  return largest;
}

/**
 * The span of the last few polls, if at each of them consumers took more than they acked, by much the same number. Otherwise 0.
 * Once some are proven to be `rejected`, this tells a rate from one batch. Many more than it shows are from some earlier time.
 */
export function steadilyUnackedSeconds(samples: readonly Sample[], rejected: number): number {
  const recent = samples.slice(-1 - RECURRENCES);
  const steps = recent.slice(1).map((sample, index) => UNACKED(sample) - UNACKED(recent[index] as Sample));
  const [least, most] = [Math.min(...steps), Math.max(...steps)];
  const isSteady = steps.length === RECURRENCES && least > 0 && most <= TIMES_USUAL * least && rejected <= 2 * RECURRENCES * most;
  return isSteady ? ((recent.at(-1) as Sample).at - (recent[0] as Sample).at) / 1000 : 0;
}

const SWING_SAMPLES = 12;

/** Deliveries and acks are collected together, so only the swing of what consumers hold is in doubt. */
function heldReading(samples: readonly Sample[], first: number, firstDepth: number): Reading {
  const [counted, held] = [extremes(samples, first, UNACKED), extremes(samples, firstDepth, HELD)];
  const handedOut = largestStep(samples, first, HANDED_OUT);
  const swing = samples.length < SWING_SAMPLES / 2 ? Infinity : largestStep(samples, samples.length - SWING_SAMPLES, HELD);
  return {
    least: counted.least - held.most,
    most: counted.most - held.least,
    slack: Math.min(handedOut, swing + Math.ceil(Math.sqrt(handedOut))),
  };
}

/**
 * The newest depth belongs with the counters of some moment in the last `staleSeconds`, or `heldStaleSeconds` for what consumers hold.
 * It can also be ahead of them all, and then an earlier depth does.
 */
export function readingsOf(samples: readonly Sample[], staleSeconds: number, heldStaleSeconds: number): Readings {
  const newest = samples[samples.length - 1] as Sample;
  const firstDepth = indexBefore(samples, STATISTICS_LAG_SECONDS);
  const first = Math.min(firstDepth, indexBefore(samples, staleSeconds));
  const stepSeconds = (newest.at - (samples[samples.length - 2] ?? newest).at) / 1000;
  const { rejected } = bookedBy(newest);
  const unfinished = extremes(samples, first, UNFINISHED);
  const counted = { least: unfinished.least - rejected, most: unfinished.most - rejected, newest: UNFINISHED(newest) - rejected };
  const depth = extremes(samples, firstDepth, reportedDepth);
  const taken = largestStep(samples, first, (sample) => HANDED_OUT(sample) + sample.autoAcked);
  const finished = largestStep(samples, first, ({ acked }) => acked);
  // Publishes and deliveries are collected apart, so either can be a whole round ahead for minutes.
  const slack = Math.min(largestStep(samples, first, PUBLISHED), Math.max(taken, finished));
  const firstHeld = Math.min(firstDepth, indexBefore(samples, heldStaleSeconds));
  const isAfterBatch = largestStep(samples, firstHeld - 1, UNACKED) > 2 * largestStep(samples, firstHeld, UNACKED);
  return {
    total: { least: counted.least - depth.most, most: counted.most - depth.least, slack },
    held: heldReading(samples, firstHeld - Number(isAfterBatch), firstDepth),
    isAfterBatch,
    counted,
    readyNow: extremes(samples, firstDepth, READY).most,
    mostReady: extremes(samples, Math.min(firstDepth - 1, indexBefore(samples, STATISTICS_LAG_SECONDS + stepSeconds)), READY).most,
    firstDepth,
  };
}
