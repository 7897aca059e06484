import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { type Rates, ratesOf } from "@/lib/engine/observe/queue/rates";
import { depthOf } from "@/lib/signals/window";

/** So little time before a deadline or a limit is critical. */
export const NEAR_SECONDS = 60;

/** How long until a message has waited past the deadline, if the rates stay as they are. Null is never. */
export function secondsToDeadline({ age, sample }: QueueFacts, rates: Rates | null, deadlineSeconds: number | null): number | null {
  if (!rates || deadlineSeconds === null || depthOf(sample) === 0) return null;
  const { inPerSecond, outPerSecond } = rates;
  const slack = Math.max(0, deadlineSeconds - age.seconds);
  const isHeld = age.source === "stuck-consumer" || age.source === "redelivery" || age.source === "priority";
  if (slack === 0 || isHeld || outPerSecond === 0) return slack;
  if (inPerSecond > outPerSecond) return slack / (1 - outPerSecond / inPerSecond);
  const lastWillWait = depthOf(sample) / outPerSecond;
  return lastWillWait > deadlineSeconds ? slack : null;
}

/** How long until the first of its deadline, its TTL and its length limit. */
export function secondsToHarm(facts: QueueFacts, deadlineSeconds: number | null): number {
  const rates = ratesOf(facts);
  const byAge = [deadlineSeconds, facts.queue.settings.ttlSeconds].map((seconds) => secondsToDeadline(facts, rates, seconds) ?? Infinity);
  return Math.min(...byAge, rates?.secondsToLimit ?? Infinity);
}
