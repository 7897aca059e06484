import type { Absence } from "@/lib/signals/consumer-presence";
import { type Grade, addEpisode } from "@/lib/signals/episodes";
import type { Flow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { addToMean } from "@/lib/signals/running-mean";
import { type Sample, depthOf } from "@/lib/signals/window";
import type { Activity, Habits, Trouble } from "@/lib/engine/observe/queue/state";

/** What the rules last said of a queue. Nothing is learned from a fault while it lasts. */
export interface Situation {
  /** No alert is pending or firing, but for what was already so. */
  calm: boolean;
  trouble: Trouble;
  critical: boolean;
}

const PACE_MEMORY_SECONDS = 1800;
/** The start of a rise is over before any rule breaches, so it must not be learned either. */
const RISE_WORTH_DOUBTING_SECONDS = 12;

export function learnPace(activity: Activity, consumers: number | null, sample: Sample, flow: Flow, { calm }: Situation): void {
  const { habits, rise } = activity;
  activity.calmSeconds = calm ? activity.calmSeconds + flow.seconds : 0;
  if (!calm || (rise.seconds > RISE_WORTH_DOUBTING_SECONDS && depthOf(sample) - rise.fromDepth >= SMALLEST_BACKLOG)) return;
  addToMean(habits.arrivalsPerSecond, arrivalsIn(flow, habits) / flow.seconds, flow.seconds, PACE_MEMORY_SECONDS);
  if (!consumers) return;
  addToMean(habits.consumers, consumers, flow.seconds, PACE_MEMORY_SECONDS);
  // Depth trails, so a message that shows as held at one poll only may have taken no time at all.
  const held = Math.min(sample.unacked, activity.window.samples.at(-2)?.unacked ?? 0);
  if (flow.acked > 0 || sample.unacked === 0) addToMean(habits.busyShare, Math.min(1, held / consumers), flow.seconds, PACE_MEMORY_SECONDS);
}

/** Time in which a queue lay idle, unlooked at, is part of its pace too. */
export function learnIdleness(activity: Activity, seconds: number): void {
  activity.calmSeconds += seconds;
  addToMean(activity.habits.arrivalsPerSecond, 0, seconds, PACE_MEMORY_SECONDS);
}

/** The publish counter where it tells the whole story, since it is exact. */
export const arrivalsIn = (flow: Flow, { fedUnseen }: Habits): number => (fedUnseen ? flow.arrived : flow.published);

const PAUSE_SECONDS = 300;
const SLOW_WORK_PER_SECOND = 0.1;

/** A long hold that ended in an ack was a long job, unless it stopped a queue that works fast, or was very long for one. */
export function learnHold(
  { habits, sameConsumersSeconds }: Activity,
  seconds: number,
  now: number,
  { trouble, critical }: Situation,
): void {
  // Where consumers were replaced meanwhile, the ack came from another.
  if (seconds === 0 || sameConsumersSeconds < seconds) return;
  const worksSlowly = habits.arrivalsPerSecond.mean / Math.max(1, habits.consumers.mean) < SLOW_WORK_PER_SECOND;
  const usual = trouble !== "fault" || worksSlowly || (!critical && seconds <= PAUSE_SECONDS);
  addEpisode(habits.holds, now - seconds * 1000, seconds, usual ? "habit" : "suspect");
}

/** The first wait for consumers that come and go sets what is normal. A later one that alerted, or an outage, has to recur. */
export function learnWait(habits: Habits, { after, waitedSeconds }: Absence, now: number, { trouble }: Situation): void {
  const alerted = trouble === "fault";
  const beganAt = now - waitedSeconds * 1000;
  if (after !== "busy") addEpisode(habits.waits, beganAt, waitedSeconds, !alerted || habits.waitsSeen === 0 ? "habit" : "suspect");
  else if (alerted) addEpisode(habits.outages, beganAt, waitedSeconds, "suspect");
  if (after === "idle" || after === "visit") habits.waitsSeen++;
}

const worse = (a: Trouble, b: Trouble): Trouble => (a === "fault" || b === "none" ? a : b);

const YOUNG_SECONDS = 30;
const OLD_SECONDS = 60;
const SUBSIDED = 0.8;
const EMPTIED = 0.25;

/** Follows a backlog from its foot until it is gone. It cleared by itself if the traffic that raised it has subsided. */
export function learnBacklog(
  activity: Activity,
  sample: Sample,
  { seconds, polls }: Flow,
  arrivalsPerSecond: number,
  ageSeconds: number,
  { trouble }: Situation,
): void {
  const { rise, habits } = activity;
  const depth = depthOf(sample);
  const rising = depth - rise.fromDepth >= SMALLEST_BACKLOG;
  if (!activity.backlog && !rising) return;
  const backlog = (activity.backlog ??= {
    fromDepth: rise.fromDepth,
    seconds: rise.seconds - seconds,
    risingSeconds: 0,
    peak: 0,
    peakArrivalsPerSecond: 0,
    trouble: "none",
  });
  backlog.seconds += seconds;
  backlog.trouble = worse(backlog.trouble, activity.presence.absence?.after === "busy" ? "fault" : trouble);
  backlog.peakArrivalsPerSecond = Math.max(backlog.peakArrivalsPerSecond, arrivalsPerSecond);
  if (depth > backlog.peak) Object.assign(backlog, { peak: depth, risingSeconds: backlog.seconds });

  // A job that empties the queue is gone again, and new work has come, before Thump next looks.
  const emptied = polls > 0 && depth < backlog.peak * EMPTIED;
  const workedOff = emptied || (sample.ready < SMALLEST_BACKLOG / 2 && ageSeconds < YOUNG_SECONDS && !rising);
  if (!workedOff && depth > backlog.fromDepth + SMALLEST_BACKLOG / 2) return;
  activity.backlog = null;
  const byItself =
    backlog.trouble === "none" || (backlog.trouble === "load" && arrivalsPerSecond < backlog.peakArrivalsPerSecond * SUBSIDED);
  const grade: Grade = byItself ? "timed" : "suspect";
  addEpisode(habits.drains, sample.at - backlog.seconds * 1000, Math.max(backlog.seconds, backlog.risingSeconds * 1.5), grade);
}

export function learnAge(activity: Activity, now: number, seconds: number, ageSeconds: number, { trouble }: Situation): void {
  const spell = activity.oldSpell;
  if (ageSeconds >= OLD_SECONDS) {
    activity.oldSpell = {
      seconds: (spell?.seconds ?? OLD_SECONDS) + seconds,
      peakAgeSeconds: Math.max(spell?.peakAgeSeconds ?? 0, ageSeconds),
      trouble: worse(spell?.trouble ?? "none", trouble),
    };
  } else if (spell) {
    activity.oldSpell = null;
    addEpisode(activity.habits.ages, now - spell.seconds * 1000, spell.peakAgeSeconds, spell.trouble === "fault" ? "suspect" : "timed");
  }
}
