/** Whether a queue has a backlog, and which way that is going. */
import { ENOUGH_VALUES, MARGIN, RECURRENCES, ceilingUnder } from "@/lib/signals/baseline";
import { type Flow, flowBetween, recentFlow } from "@/lib/signals/flow";
import { SHORTEST_DRAIN_INTERVAL_SECONDS, SMALLEST_BACKLOG, gainBeyondChance } from "@/lib/signals/growth";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WINDOW_SECONDS, depthOf } from "@/lib/signals/window";
import { type QueueFacts, waitOf } from "./facts";
import { LEAST_EVIDENCE } from "./limits";
import { maturityOf, usualHeldSeconds, usualJobSeconds } from "./usual";

/** Messages gained in the present rise. */
export const gainOf = ({ activity: { rise }, sample }: QueueFacts): number => Math.max(0, depthOf(sample) - rise.fromDepth);

/** Follows a backlog from its start until it is gone. */
export function trackBacklog(facts: QueueFacts, { seconds, arrived, polls }: Flow): void {
  const { activity, baselines, limits, role, sample } = facts;
  const { rise } = activity;
  const depth = depthOf(sample);
  // What gathers between the visits of a job that polls is no backlog until that job is late.
  const isDue = role !== "polled" || waitOf(facts) >= limits.drainInterval;
  const waits = isDue && waitOf(facts) >= SHORTEST_DRAIN_INTERVAL_SECONDS + 2 * usualHeldSeconds(baselines);
  const rising = isDue && gainOf(facts) >= SMALLEST_BACKLOG;
  if (!baselines.backlog && !rising && !waits) return;
  const start = { fromDepth: rise.fromDepth, seconds: Math.max(0, rise.seconds - seconds) };
  const backlog = (baselines.backlog ??= { ...start, risingSeconds: 0, peak: 0, arrivedSincePeak: 0 });
  backlog.seconds += seconds;
  backlog.arrivedSincePeak += arrived;
  backlog.from ??= { ...sample };
  if (depth >= backlog.peak) Object.assign(backlog, { peak: depth, risingSeconds: backlog.seconds, arrivedSincePeak: 0 });

  // A job that polls can empty the queue, and new work come, between two samples.
  const emptied = polls > 0 && depth < backlog.peak / 2;
  const workedOff = emptied || (sample.ready < SMALLEST_BACKLOG / 2 && !rising);
  if (!waits && (workedOff || depth <= backlog.fromDepth + SMALLEST_BACKLOG / 2)) baselines.backlog = null;
}

/** The backlog is below its peak by more than chance, and has fallen lately too. */
export function isShrinking({ baselines: { backlog }, activity, sample }: QueueFacts): boolean {
  if (!backlog || backlog.peak - depthOf(sample) <= 2 * Math.sqrt(backlog.arrivedSincePeak)) return false;
  const lately = recentFlow(activity.window.samples, Math.min(WINDOW_SECONDS, backlog.seconds - backlog.risingSeconds));
  return !lately || lately.gained < 0;
}

/** A backlog that grows slowly beside its traffic often falls by chance. This one has fallen by more than that, or by half. */
export function hasTurned({ baselines: { backlog }, sample }: QueueFacts): boolean {
  if (!backlog?.from) return true;
  const { arrived, seconds } = flowBetween(backlog.from, sample);
  // The depth that the counters imply shows a turn a poll before the broker's own does.
  const [risen, fallen] = [backlog.peak - backlog.fromDepth, backlog.peak - Math.min(sample.depth, depthOf(sample))];
  // A random walk with this drift and twice the arrivals for its variance falls so far with a chance of exp(-evidence).
  const evidence = (fallen * (risen / backlog.risingSeconds)) / (arrived / seconds);
  return fallen >= risen / 2 || evidence >= LEAST_EVIDENCE / 2;
}

/** How long a shrinking backlog will take, at the pace that it has kept since its peak. Infinity for any other. */
export function secondsToClear(facts: QueueFacts): number {
  const { backlog } = facts.baselines;
  if (!backlog || !isShrinking(facts)) return Infinity;
  const depth = depthOf(facts.sample);
  return (depth * (backlog.seconds - backlog.risingSeconds)) / (backlog.peak - depth);
}

/** Unacked also climbs when healthy consumers take on more at once. Such a gain is waiting only if messages stay far longer than usual. */
export function isWaiting(facts: QueueFacts): boolean {
  if (facts.activity.readySeconds > 0 || facts.sample.ready >= gainOf(facts) / 2) return true;
  const unusual = 2 * Math.max(STATISTICS_LAG_SECONDS, usualHeldSeconds(facts.baselines));
  return !facts.activity.holdsScheduledWork && waitOf(facts) >= unusual;
}

/** The wait past which more traffic is news. Its floor rises from nothing over the first day, as it becomes known what is usual. */
export function unusualWaitSeconds({ baselines, limits: { wait, job } }: QueueFacts): number {
  const maturity = maturityOf(baselines);
  const limit = wait.value + STATISTICS_LAG_SECONDS + usualHeldSeconds(baselines);
  const early = Math.max(
    Math.sqrt(maturity) * limit,
    wait.bounds.times * wait.usual,
    ENOUGH_VALUES * (usualJobSeconds(baselines)?.low ?? 0),
  );
  const behindLongJob = MARGIN * Math.max(0, job.usual - STATISTICS_LAG_SECONDS);
  return Math.min(ceilingUnder(wait.excuse, wait.bounds), (wait.excuse ? limit : Math.min(limit, early)) + behindLongJob);
}

/** A scaler has only just started consumers, and the time that it usually gets is not up. */
function isScalingUp({ activity: { presence }, role, limits }: QueueFacts): boolean {
  const { absence, last, presentSeconds } = presence;
  if (absence || !last?.waitedSeconds || last.after === "busy" || role === "polled" || role === "stream") return false;
  return last.waitedSeconds + presentSeconds < limits.wake.value;
}

/** Traffic that comes in clumps rises in fits and starts, with depth falling for more than this share of the time. */
const FITFUL_SHARE = 0.15;

/** Why the present change in depth is no sustained growth. Null if it is. */
export function whyNotGrowing(facts: QueueFacts, drainIntervalSeconds: number): string | null {
  const { rise } = facts.activity;
  const gain = gainOf(facts);
  if (gain === 0) return "depth is not rising";
  if (gain < Math.max(SMALLEST_BACKLOG, gainBeyondChance(rise.traffic))) return "the gain is no more than random arrivals would give";
  if (!isWaiting(facts)) return "the gain is work that its consumers have in hand";
  const isDoubtful = facts.sample.ready < gain / 2 || rise.fallingSeconds > rise.seconds * FITFUL_SHARE;
  const seconds = Math.max(drainIntervalSeconds, isDoubtful ? 2 * SHORTEST_DRAIN_INTERVAL_SECONDS : 0);
  if (rise.seconds - rise.unsureSeconds < seconds - 1 || rise.steps < RECURRENCES) return "depth has not been rising for long enough";
  if (rise.secondsSincePeak > 0) return "depth is below its peak";
  return isScalingUp(facts) ? "its consumers have only just been started" : null;
}
