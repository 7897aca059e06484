import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import { depthOf } from "@/lib/signals/window";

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
