import type { Counters } from "@/lib/rabbitmq/snapshot";
import { POLL_JITTER_SECONDS, STATISTICS_LAG_SECONDS } from "./timing";

/** One look at a queue. The totals are Thump's own: they only rise, whatever the broker's counters do. */
export interface Sample {
  at: number;
  ready: number;
  unacked: number;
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

/**
 * Adds a sample. The window starts afresh when a counter fell (a node left, or the queue was declared anew), after a
 * long gap, or when the caller knows of a break: no flow can be worked out across any of these.
 */
export function append(window: Window, at: number, ready: number, unacked: number, counters: Counters, broken: boolean): Sample {
  const { samples, counters: before } = window;
  const last = samples[samples.length - 1];
  window.counters = counters;
  if (!last || !before || broken || at <= last.at || at - last.at > WINDOW_SECONDS * 1000 || fell(before, counters)) {
    const { published, delivered, acked, autoAcked, redelivered, polls, errored } = last ?? {
      published: 0,
      delivered: 0,
      acked: 0,
      autoAcked: 0,
      redelivered: 0,
      polls: 0,
      errored: 0,
    };
    const sample = { at, ready, unacked, published, delivered, acked, autoAcked, redelivered, polls, errored };
    window.samples = [sample];
    return sample;
  }
  const got = rise(before.get, counters.get);
  const gotNoAck = rise(before.getNoAck, counters.getNoAck);
  const sample: Sample = {
    at,
    ready,
    unacked,
    published: last.published + rise(before.publish, counters.publish),
    delivered: last.delivered + rise(before.deliver, counters.deliver) + got,
    acked: last.acked + rise(before.ack, counters.ack),
    autoAcked: last.autoAcked + rise(before.deliverNoAck, counters.deliverNoAck) + gotNoAck,
    redelivered: last.redelivered + rise(before.redeliver, counters.redeliver),
    polls: last.polls + got + gotNoAck + rise(before.getEmpty, counters.getEmpty),
    errored: last.errored,
  };
  samples.push(sample);
  // Moving the rest up is the dear part, so old samples go several at a time.
  if ((samples[SPARE_SAMPLES]?.at ?? at) <= at - WINDOW_SECONDS * 1000) window.samples = samples.slice(SPARE_SAMPLES);
  return sample;
}

function fell(a: Counters, b: Counters): boolean {
  const taken = Math.min(
    rise(a.deliver, b.deliver),
    rise(a.deliverNoAck, b.deliverNoAck),
    rise(a.get, b.get),
    rise(a.getNoAck, b.getNoAck),
  );
  return Math.min(taken, rise(a.publish, b.publish), rise(a.ack, b.ack), rise(a.redeliver, b.redeliver), rise(a.getEmpty, b.getEmpty)) < 0;
}

/** The index of the newest sample that is at least `seconds` old, or failing that the oldest. */
export function indexBefore(samples: readonly Sample[], seconds: number): number {
  let index = samples.length - 1;
  const cutoff = (samples[index]?.at ?? 0) - (seconds - POLL_JITTER_SECONDS) * 1000;
  while (index > 0 && (samples[index]?.at ?? 0) > cutoff) index--;
  return index;
}
