import { hasTurned } from "@/lib/engine/baselines/queue/backlog";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import { secondsToDeadline } from "@/lib/engine/rules/deadline";
import { WEEK_SECONDS } from "@/lib/signals/timing";
import { duration } from "@/lib/text/quantities";

const inAbout = (seconds: number): string => `in about ${duration(Math.max(1, Math.round(seconds)))}`;

/** Whichever comes first of the queue's deadline, its TTL and its length limit; failing those, when it clears. */
export function timeLeft(facts: QueueFacts, rates: Rates | null, deadlineSeconds: number | null): string | null {
  if (!rates) return null;
  const { queue, age, sample } = facts;
  const { ttlSeconds } = queue.settings;
  const { secondsToLimit, inPerSecond, outPerSecond, secondsToDrain } = rates;
  const ends: [seconds: number, words: string][] = [];
  const toDeadline = secondsToDeadline(facts, rates, deadlineSeconds);
  if (deadlineSeconds !== null && toDeadline !== null)
    ends.push([
      toDeadline,
      `Its ${duration(deadlineSeconds)} deadline ${toDeadline > 0 ? `passes ${inAbout(toDeadline)}` : "has passed"}.`,
    ]);
  if (secondsToLimit) ends.push([secondsToLimit, `It reaches its length limit ${inAbout(secondsToLimit)}.`]);
  if (ttlSeconds !== null && ttlSeconds > age.seconds && sample.ready > 0 && inPerSecond > outPerSecond) {
    const seconds = (ttlSeconds - age.seconds) / (1 - outPerSecond / inPerSecond);
    ends.push([seconds, `Messages start to expire ${inAbout(seconds)}.`]);
  }
  const [first] = ends.sort(([a], [b]) => a - b);
  if (first && first[0] < WEEK_SECONDS) return first[1];
  return secondsToDrain && hasTurned(facts) ? `At this rate it clears ${inAbout(secondsToDrain)}.` : null;
}
