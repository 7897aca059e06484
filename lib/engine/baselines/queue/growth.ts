import { gainBeyondChance } from "@/lib/signals/growth";
import { depthOf } from "@/lib/signals/window";
import type { QueueFacts } from "./facts";

/** However slow the polling, it takes several steps to tell a rate from a one-off. */
const FEWEST_STEPS = 3;

/** Unacked also climbs when healthy consumers take on more at once, and traffic that comes in clumps rises in fits and starts. */
const DOUBTFUL_RISE_SECONDS = 60;
const FITFUL_SHARE = 0.15;

/** Messages gained in the present rise. */
export const gainOf = ({ activity: { rise }, sample }: QueueFacts): number => Math.max(0, depthOf(sample) - rise.fromDepth);

/** A scaler has only just started consumers, and the time that it usually gets is not up. */
function isScalingUp({ activity: { presence }, role, limits }: QueueFacts): boolean {
  const { absence, last, presentSeconds } = presence;
  if (absence || !last?.waitedSeconds || last.after === "busy" || role === "polled" || role === "stream") return false;
  return last.waitedSeconds + presentSeconds < limits.wait;
}

/** Why the present change in depth is no sustained growth. Null if it is. */
export function whyNotGrowing(facts: QueueFacts, drainIntervalSeconds: number): string | null {
  const { activity, sample } = facts;
  const { rise } = activity;
  const gain = gainOf(facts);
  if (gain === 0) return "depth is not rising";
  if (gain < gainBeyondChance(rise.traffic)) return "the gain is no more than random arrivals would give";
  const inFlight = sample.ready < gain / 2;
  if (inFlight && activity.holdsScheduledWork) return "the gain is scheduled work, which its consumers hold until it is due";
  const doubtful = inFlight || rise.fallingSeconds > rise.seconds * FITFUL_SHARE;
  const seconds = Math.max(drainIntervalSeconds, doubtful ? DOUBTFUL_RISE_SECONDS : 0);
  if (rise.seconds - rise.unsureSeconds < seconds - 1 || rise.steps < FEWEST_STEPS) return "depth has not been rising for long enough";
  if (rise.secondsSincePeak > 0) return "depth is below its peak";
  return isScalingUp(facts) ? "its consumers have only just been started" : null;
}
