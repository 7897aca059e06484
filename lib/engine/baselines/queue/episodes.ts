/** Learns what is usual of jobs, slowdowns, waits and absences of consumers. Each is learned from when it has ended. */
import type { Step } from "@/lib/engine/observe/queue/sampling";
import { longestStallSeconds } from "@/lib/engine/observe/queue/stalls";
import { ENOUGH_VALUES, MARGIN, type Outlier, RECURRENCES, addOutlier, addValue } from "@/lib/signals/baseline";
import { evidenceOf } from "@/lib/signals/shortfall";
import { DEPLOY_SECONDS, HOUR_SECONDS, STATISTICS_LAG_SECONDS, WEEK_SECONDS } from "@/lib/signals/timing";
import { isShrinking } from "./backlog";
import { type QueueFacts, waitOf } from "./facts";
import { LATE_SECONDS, UNKNOWN_DELAY_SECONDS } from "./limits";
import { areSlow, isHeldUpBySlowJobs } from "./pace";
import { EPISODE_KINDS, type EpisodeKind, type Episode, type IncidentStatus, baselineOf, ownBaseline } from "./state";
import { usualArrivalsPerSecond } from "./usual";

function addOrdinary({ baselines, sample }: QueueFacts, kind: EpisodeKind, value: number, weight = 1): void {
  addValue(ownBaseline(baselines, kind), value, weight, sample.at, WEEK_SECONDS);
}

const isOutlier = ({ limits }: QueueFacts, kind: EpisodeKind, { peak, alerted, expected }: Episode): boolean =>
  alerted || expected || peak > limits[kind].ordinary;

/** Whether an outlier was plainly no ordinary work. A wait is, unless something else was wrong at the time. */
function isFault({ activeConsumers, baselines, limits }: QueueFacts, kind: EpisodeKind, { peak, besideFault }: Episode): boolean {
  if (kind === "wait") return besideFault;
  if (kind === "job") {
    const othersKeptUp = (activeConsumers ?? 0) > 1 && baselines.backlog === null && peak < UNKNOWN_DELAY_SECONDS;
    return !othersKeptUp && (usualArrivalsPerSecond(baselines) ?? 0) * peak >= ENOUGH_VALUES;
  }
  return kind === "slowdown" || peak > limits[kind].bounds.ceiling;
}

function learn(facts: QueueFacts, kind: EpisodeKind, episode: Episode): void {
  const { at, peak: value, alerted, expected } = episode;
  const { ordinary, excuse } = facts.limits[kind];
  if (!isOutlier(facts, kind, episode)) return addOrdinary(facts, kind, value);
  // The incident was about something else.
  if (value < ordinary && kind === "slowdown") return;
  // A slowdown alerts only where work piles up. One that did not lifts the limit by a step, however large it was.
  if (kind === "slowdown" && !alerted && !expected && !excuse) return addOrdinary(facts, kind, ordinary);
  const outlier: Outlier = { at, value };
  if (expected) outlier.expected = true;
  if (isFault(facts, kind, episode)) outlier.fault = true;
  addOutlier(ownBaseline(facts.baselines, kind), outlier);
}

/** `value` is null once it is over. One that is expected teaches as it goes, and so does not alert again. */
function follow(facts: QueueFacts, kind: EpisodeKind, value: number | null, status: IncidentStatus): void {
  const { episodes } = facts.baselines;
  let episode = episodes[kind];
  if (value !== null) {
    episode ??= episodes[kind] = { at: facts.sample.at, peak: value, alerted: false, expected: false, besideFault: false };
    episode.peak = Math.max(episode.peak, value);
    episode.alerted ||= status === "firing";
    episode.besideFault ||= status === "firing" && (areSlow(facts) || facts.activity.presence.absence !== null);
  }
  if (episode && (value === null || episode.expected)) learn(facts, kind, episode);
  if (episode && value === null) episodes[kind] = undefined;
}

/** Only an ack shows that a stall was a job. One that ended with its consumer teaches nothing. */
function learnJobs(facts: QueueFacts, { endedStalls: { count, longestSeconds: seconds } }: Step, status: IncidentStatus): void {
  const { baselines, activity, sample, limits } = facts;
  const longest = longestStallSeconds(activity);
  const open = baselines.episodes.job;
  if (open && longest < open.peak) baselines.episodes.job = undefined;
  if (longest >= limits.job.ordinary || baselines.episodes.job) follow(facts, "job", longest, status);

  // Where consumers were replaced meanwhile, the ack came from another.
  if (activity.sameConsumersSeconds < seconds || (open?.expected && seconds >= open.peak)) return;
  if (seconds >= limits.job.ordinary - (status === "firing" ? STATISTICS_LAG_SECONDS : 0))
    learn(facts, "job", { at: sample.at - seconds * 1000, peak: seconds, alerted: true, expected: false, besideFault: false });
  else if (status !== "firing" && (count > 0 || seconds > 0) && !isHeldUpBySlowJobs(facts))
    addOrdinary(facts, "job", seconds, Math.max(count, 1 / 2));
}

function learnAbsences(facts: QueueFacts, { endedAbsence: ended }: Step, status: IncidentStatus): void {
  const { baselines, activity } = facts;
  const { absence } = activity.presence;
  const { waitedSeconds = 0, after } = absence ?? ended ?? {};
  for (const kind of ["outage", "wake"] as const) {
    const applies = waitedSeconds > 0 && (after === "busy") === (kind === "outage");
    if (applies) follow(facts, kind, waitedSeconds, status);
    // The work may also have gone with no consumer, which shows nothing of how long they take.
    else baselines.episodes[kind] &&= undefined;
    if (applies && ended) follow(facts, kind, null, status);
  }
  // Consumers that were back before it could turn critical were being deployed. That teaches at once, up to twice the floor.
  // The gap counts whether or not work waited, so each of a service's queues learns it.
  if (ended?.after === "busy" && ended.seconds < DEPLOY_SECONDS + LATE_SECONDS)
    addOrdinary(facts, "outage", Math.min(ended.seconds, (2 * DEPLOY_SECONDS) / MARGIN));
  // Consumers that clear a backlog and leave while more arrives keep to a timetable, so the first waits for them were no faults.
  const keepsTimetable = absence?.after === "visit" && absence.seconds === 0 && activity.silentSeconds < DEPLOY_SECONDS;
  const wake = baselineOf(baselines, "wake");
  const last = wake.outliers.at(-1);
  if (!keepsTimetable || !last || wake.weight >= RECURRENCES) return;
  wake.outliers = wake.outliers.slice(0, -1);
  addOrdinary(facts, "wake", last.value);
}

export function learnEpisodes(facts: QueueFacts, step: Step, status: IncidentStatus): void {
  const { baselines, activity } = facts;
  const { absence, last, presentSeconds } = activity.presence;
  // A wait for absent consumers is learned as that, and says nothing of traffic.
  const isExplained = absence !== null || (last !== null && presentSeconds < waitOf(facts)) || isShrinking(facts);
  learnJobs(facts, step, status);
  learnAbsences(facts, step, status);
  follow(facts, "slowdown", baselines.shortfall && evidenceOf(baselines.shortfall), status);
  follow(facts, "wait", baselines.backlog && (isExplained ? 0 : waitOf(facts)), status);
}

/** An hour with no episode is a value too, so that rare outliers never outnumber the ordinary ones. A standing backlog counts by the hour. */
export function learnHours(facts: QueueFacts, hours: number): void {
  for (const kind of EPISODE_KINDS) {
    if (!facts.limits[kind].bounds.timed) continue;
    const episode = facts.baselines.episodes[kind];
    const isStanding = episode && facts.sample.at - episode.at > HOUR_SECONDS * 1000 && !isOutlier(facts, kind, episode);
    addOrdinary(facts, kind, isStanding ? episode.peak : 0, hours);
  }
}
