/** Moves one queue's baselines on by one poll. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import { HOUR_SECONDS } from "@/lib/signals/timing";
import { trackBacklog } from "./backlog";
import { learnEpisodes, learnHours } from "./episodes";
import { type QueueFacts, factsOf } from "./facts";
import { learnLifetime, trackFailures, trackLoop } from "./failures";
import { limitsOf } from "./limits";
import { measureCapacity, trackShortfall } from "./pace";
import { type IncidentStatus, type QueueBaselines, newQueueBaselines } from "./state";
import { type Learnables, learnStretch, startStretch } from "./stretches";

const hoursOf = ({ historySeconds }: QueueBaselines): number => Math.floor(historySeconds / HOUR_SECONDS);

export function learnQueue(baselines: QueueBaselines, observation: Observation, status: IncidentStatus, wanted: Learnables): QueueFacts {
  const facts = factsOf(observation, baselines);
  const { step, flow, depthOnly } = facts;
  trackFailures(facts);
  if (!step || !flow) {
    startStretch(facts, facts.sample);
    // No flow is worked out across a break.
    delete baselines.backlog?.from;
    return facts;
  }
  trackLoop(facts, step.flow.seconds);
  trackBacklog(facts, step.flow);
  trackShortfall(baselines, facts, step.flow);
  if (!depthOnly) {
    learnLifetime(facts, flow);
    measureCapacity(baselines, facts, flow, step.flow);
  }

  const hoursBefore = hoursOf(baselines);
  learnEpisodes(facts, step, status);
  learnStretch(facts, step.flow, status, wanted);
  if (hoursOf(baselines) > hoursBefore) learnHours(facts, hoursOf(baselines) - hoursBefore);
  // What has just been learned moves a limit only where an incident was expected, and that must hold at once.
  if (Object.values(baselines.episodes).some((episode) => episode?.expected)) facts.limits = limitsOf(facts, baselines);
  return facts;
}

/** A person has said that the queue's incident was expected, so all that is under way there teaches at once. */
export function expectQueue({ episodes, stretch }: QueueBaselines): void {
  for (const underWay of [...Object.values(episodes), stretch]) if (underWay) underWay.expected = true;
}

/** Forgets all that was learned. The broker's lifetime counters would bring the old shares of failures back. */
export const resetQueue = ({ backlog, failureLogs, logged }: QueueBaselines): QueueBaselines => ({
  ...newQueueBaselines(),
  awaitsLifetime: false,
  backlog,
  failureLogs,
  logged,
});
