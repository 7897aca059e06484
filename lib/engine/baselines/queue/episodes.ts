/** Learns how long stalls, waits for consumers, backlogs and old messages usually last on a queue. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import type { EndedStalls } from "@/lib/engine/observe/queue/stalls";
import type { Absence } from "@/lib/signals/consumer-presence";
import { type Grade, addEpisode } from "@/lib/signals/episodes";
import type { Flow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { depthOf } from "@/lib/signals/window";
import type { QueueFacts } from "./facts";
import type { IncidentStatus, QueueBaselines, Trouble } from "./state";

const PAUSE_SECONDS = 300;
const SLOW_WORK_PER_SECOND = 0.1;

/** A long stall that ended in an ack was a long job, unless it stopped a queue that works fast, or was very long for one. */
export function learnStalls(
  baselines: QueueBaselines,
  { activity, sample }: Observation,
  ended: EndedStalls,
  status: IncidentStatus,
): void {
  const seconds = ended.longestSeconds;
  baselines.stallsSeen += ended.count;
  // Where consumers were replaced meanwhile, the ack came from another.
  if (seconds === 0 || activity.sameConsumersSeconds < seconds) return;
  const worksSlowly = baselines.arrivalsPerSecond.mean / Math.max(1, baselines.consumers.mean) < SLOW_WORK_PER_SECOND;
  const usual = status.trouble !== "fault" || worksSlowly || (!status.critical && seconds <= PAUSE_SECONDS);
  addEpisode(baselines.stalls, sample.at - seconds * 1000, seconds, usual ? "habit" : "suspect");
}

/** The first wait for consumers that come and go sets what is normal. A later one that alerted, or an outage, has to recur. */
export function learnWait(baselines: QueueBaselines, { after, waitedSeconds }: Absence, now: number, { trouble }: IncidentStatus): void {
  const alerted = trouble === "fault";
  const beganAt = now - waitedSeconds * 1000;
  if (after !== "busy") addEpisode(baselines.waits, beganAt, waitedSeconds, !alerted || baselines.waitsSeen === 0 ? "habit" : "suspect");
  else if (alerted) addEpisode(baselines.outages, beganAt, waitedSeconds, "suspect");
  if (after === "idle" || after === "visit") baselines.waitsSeen++;
}

const worse = (a: Trouble, b: Trouble): Trouble => (a === "fault" || b === "none" ? a : b);

const YOUNG_SECONDS = 30;
const OLD_SECONDS = 60;
const SUBSIDED = 0.8;
const EMPTIED = 0.25;

/** Follows a backlog from its start until it is gone. It cleared by itself if the traffic that raised it has subsided. */
export function learnBacklog(
  { activity, baselines, sample, age }: QueueFacts,
  { seconds, polls }: Flow,
  arrivalsPerSecond: number,
  { trouble }: IncidentStatus,
): void {
  const { rise } = activity;
  const depth = depthOf(sample);
  const rising = depth - rise.fromDepth >= SMALLEST_BACKLOG;
  if (!baselines.backlog && !rising) return;
  const backlog = (baselines.backlog ??= {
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
  const workedOff = emptied || (sample.ready < SMALLEST_BACKLOG / 2 && age.seconds < YOUNG_SECONDS && !rising);
  if (!workedOff && depth > backlog.fromDepth + SMALLEST_BACKLOG / 2) return;
  baselines.backlog = null;
  const byItself =
    backlog.trouble === "none" || (backlog.trouble === "load" && arrivalsPerSecond < backlog.peakArrivalsPerSecond * SUBSIDED);
  const grade: Grade = byItself ? "timed" : "suspect";
  addEpisode(baselines.drains, sample.at - backlog.seconds * 1000, Math.max(backlog.seconds, backlog.risingSeconds * 1.5), grade);
}

export function learnAge({ baselines, sample, age }: QueueFacts, seconds: number, { trouble }: IncidentStatus): void {
  const episode = baselines.oldMessages;
  if (age.seconds >= OLD_SECONDS) {
    baselines.oldMessages = {
      seconds: (episode?.seconds ?? OLD_SECONDS) + seconds,
      peakAgeSeconds: Math.max(episode?.peakAgeSeconds ?? 0, age.seconds),
      trouble: worse(episode?.trouble ?? "none", trouble),
    };
  } else if (episode) {
    baselines.oldMessages = null;
    addEpisode(
      baselines.ages,
      sample.at - episode.seconds * 1000,
      episode.peakAgeSeconds,
      episode.trouble === "fault" ? "suspect" : "timed",
    );
  }
}
