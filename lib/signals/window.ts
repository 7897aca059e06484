import type { Counters } from "@/lib/rabbitmq/snapshot";
import { POLL_JITTER_SECONDS, STATISTICS_LAG_SECONDS } from "./timing";

/** Running totals of what the broker does not count, as the accounts have worked it out. */
export interface Booked {
  /** Came without counting as publishes: dead letters, or from a protocol with no counters. */
  arrived: number;
  /** Left by way of consumers whose protocol has no counters. */
  consumed: number;
  rejected: number;
  /** Left while waiting: expired, pushed out, or for no known reason. */
  dropped: number;
  refused: number;
  purged: number;
  /** Of the rejected and dropped: those that reached another queue, and those that reached none. */
  deadLettered: number;
  lost: number;
}

export const NOTHING_BOOKED: Readonly<Booked> = {
  arrived: 0,
  consumed: 0,
  rejected: 0,
  dropped: 0,
  refused: 0,
  purged: 0,
  deadLettered: 0,
  lost: 0,
};

/** One look at a queue. The totals are Thump's own: they only rise, whatever the broker's counters do. */
export interface Sample {
  at: number;
  ready: number;
  unacked: number;
  delayed: number;
  published: number;
  /** Handed out to be acked, redeliveries included. */
  delivered: number;
  acked: number;
  autoAcked: number;
  redelivered: number;
  /** Calls of `basic.get`, fruitless ones included. */
  polls: number;
  /** Failures that its consumers republished to an error queue. */
  errored: number;
  /** The time in which its own channels had messages in hand, added up. Missing in samples from before that was kept. */
  busySeconds?: number;
  /** All that it held when the counters were read, which the broker's depth can trail by a minute. */
  depth: number;
  /** How many messages the booked totals can be off by. */
  margin: number;
  /** The place in the order of arrival of the last message to have left. */
  left: number;
  /** Missing while nothing is booked. Samples share it, so it is replaced and never changed. */
  booked?: Readonly<Booked>;
}

/** The last few minutes, oldest first, with no break in the counters. */
export interface Window {
  samples: Sample[];
  /** The broker's counters at the last sample. */
  counters: Counters | null;
}

export const WINDOW_SECONDS = 300;
const SPARE_SAMPLES = 4;

/** Of what began between two samples, this is how long it surely has lasted. A quiet queue on a large cluster is sampled once a minute. */
export const sureSeconds = (stepSeconds: number): number => Math.min(stepSeconds, STATISTICS_LAG_SECONDS);

export const depthOf = (sample: Sample): number => sample.ready + sample.unacked;
export const bookedBy = (sample: Sample): Readonly<Booked> => sample.booked ?? NOTHING_BOOKED;

export function sameCounters(a: Counters, b: Counters): boolean {
  return (
    a.publish === b.publish &&
    a.ack === b.ack &&
    a.deliver === b.deliver &&
    a.deliverNoAck === b.deliverNoAck &&
    a.get === b.get &&
    a.getNoAck === b.getNoAck &&
    a.getEmpty === b.getEmpty &&
    a.redeliver === b.redeliver
  );
}

const rise = (before: number | null, now: number | null): number => (now ?? 0) - (before ?? 0);

export type Depths = Pick<Sample, "ready" | "unacked" | "delayed">;

/**
 * Adds a sample. The window starts afresh when a counter fell (a node left, or the queue was declared anew), after a
 * long gap, or when the caller knows of a break: no flow can be worked out across any of these.
 */
export function append(window: Window, at: number, { ready, unacked, delayed }: Depths, counters: Counters, broken: boolean): Sample {
  const { samples } = window;
  const last = samples[samples.length - 1];
  const followsOn = last && window.counters && !broken && at > last.at && at - last.at <= WINDOW_SECONDS * 1000;
  const before = followsOn && window.counters && !fell(window.counters, counters) ? window.counters : null;
  const from = before ?? counters;
  window.counters = counters;
  const got = rise(from.get, counters.get);
  const gotNoAck = rise(from.getNoAck, counters.getNoAck);
  const sample: Sample = {
    at,
    ready,
    unacked,
    delayed,
    published: (last?.published ?? 0) + rise(from.publish, counters.publish),
    delivered: (last?.delivered ?? 0) + rise(from.deliver, counters.deliver) + got,
    acked: (last?.acked ?? 0) + rise(from.ack, counters.ack),
    autoAcked: (last?.autoAcked ?? 0) + rise(from.deliverNoAck, counters.deliverNoAck) + gotNoAck,
    redelivered: (last?.redelivered ?? 0) + rise(from.redeliver, counters.redeliver),
    polls: (last?.polls ?? 0) + got + gotNoAck + rise(from.getEmpty, counters.getEmpty),
    errored: last?.errored ?? 0,
    busySeconds: last?.busySeconds ?? 0,
    depth: ready + unacked + delayed,
    margin: 0,
    left: last?.left ?? 0,
  };
  if (last?.booked) sample.booked = last.booked;
  if (!before) window.samples = [sample];
  else {
    samples.push(sample);
    // Moving the rest up is the dear part, so old samples go several at a time.
    if ((samples[SPARE_SAMPLES]?.at ?? at) <= at - WINDOW_SECONDS * 1000) window.samples = samples.slice(SPARE_SAMPLES);
  }
  return sample;
}

export function fell(a: Counters, b: Counters): boolean {
  const taken = Math.min(
    rise(a.deliver, b.deliver),
    rise(a.deliverNoAck, b.deliverNoAck),
    rise(a.get, b.get),
    rise(a.getNoAck, b.getNoAck),
  );
  return Math.min(taken, rise(a.publish, b.publish), rise(a.ack, b.ack), rise(a.redeliver, b.redeliver), rise(a.getEmpty, b.getEmpty)) < 0;
}

/** Adds to a total, evenly over the last `overSeconds`: what took a minute to prove did not happen in one poll. */
export function book(samples: readonly Sample[], what: keyof Booked, messages: number, overSeconds: number): void {
  const now = samples[samples.length - 1]?.at ?? 0;
  for (let index = samples.length - 1; index >= 0; index--) {
    const sample = samples[index] as Sample;
    const part = sample.at === now ? messages : Math.round(messages * (1 - (now - sample.at) / (overSeconds * 1000)));
    if (part <= 0) return;
    sample.booked = { ...bookedBy(sample), [what]: bookedBy(sample)[what] + part };
  }
}

/** The index of the newest sample that is at least `seconds` old, or failing that the oldest. */
export function indexBefore(samples: readonly Sample[], seconds: number): number {
  let index = samples.length - 1;
  if (index <= 0) return index;
  const cutoff = (samples[index] as Sample).at - (seconds - POLL_JITTER_SECONDS) * 1000;
  while (index > 0 && (samples[index] as Sample).at > cutoff) index--;
  return index;
}
