import { LEAK_SPAN_SECONDS } from "./overtaken";
import { type Sample, indexBefore } from "./window";

/** The fewest messages that have been unacked in the last minute. While that never falls, they are most likely the same messages. */
export interface UnackedFloor {
  messages: number;
  /** Since it last fell, or was 0. */
  seconds: number;
  /** What it was then, and the total of acks. */
  fromMessages: number;
  fromAcked: number;
  /** The sum of the falls in unacked from one poll to the next since then. */
  fell: number;
}

/** Takes in the newest of `samples`. While work waits, consumers are full whatever they hold, so the floor cannot rise. */
export function trackUnackedFloor(
  before: UnackedFloor | undefined,
  samples: readonly Sample[],
  stepSeconds: number,
): UnackedFloor | undefined {
  const sample = samples[samples.length - 1] as Sample;
  if (sample.unacked === 0) return undefined;
  const start = indexBefore(samples, LEAK_SPAN_SECONDS);
  let messages = Infinity;
  for (let index = start; index < samples.length && messages > 0; index++) {
    const { unacked, ready } = samples[index] as Sample;
    messages = Math.min(messages, ready > 0 ? Math.min(unacked, before?.messages ?? 0) : unacked);
  }
  if (messages === 0) return undefined;
  const fell = Math.max(0, (samples.at(-2) ?? sample).unacked - sample.unacked);
  if (before && messages >= before.messages)
    return { ...before, messages, seconds: before.seconds + stepSeconds, fell: before.fell + fell };
  const seconds = before ? 0 : (sample.at - (samples[start] as Sample).at) / 1000;
  return { messages, seconds, fromMessages: messages, fromAcked: sample.acked, fell };
}
