import type { Sample } from "./window";

/** The longest that consumers held messages without acking any, in seconds. */
export function longestAckGap(samples: readonly Sample[]): number {
  let longest = 0;
  let from: Sample | undefined;
  for (const sample of samples) {
    if (sample.unacked === 0) from = undefined;
    else if (from?.acked === sample.acked) longest = Math.max(longest, sample.at - from.at);
    else from = sample;
  }
  return longest / 1000;
}
