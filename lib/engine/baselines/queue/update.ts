/** Moves one queue's baselines on by one poll. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import { learnAge, learnBacklog, learnStalls, learnWait } from "./episodes";
import { type QueueFacts, factsOf } from "./facts";
import { learnFailures, trackLoop } from "./failures";
import { type Learnables, learnCapacity, learnIdleness, learnPace } from "./pace";
import type { IncidentStatus, QueueBaselines } from "./state";

export function learnQueue(baselines: QueueBaselines, observation: Observation, status: IncidentStatus, wanted: Learnables): QueueFacts {
  const { sample, step, flow, idleSeconds } = observation;
  if (idleSeconds > 0) learnIdleness(baselines, idleSeconds, wanted);
  if (!step || !flow) return factsOf(observation, baselines);
  if (step.endedAbsence) learnWait(baselines, step.endedAbsence, sample.at, status);
  learnStalls(baselines, observation, step.endedStalls, status);
  learnPace(baselines, observation, step.flow, status, wanted);

  // The rest is learned from the oldest message's age, which itself rests on what is learned above.
  const facts = factsOf(observation, baselines);
  trackLoop(facts, step.flow.seconds);
  learnBacklog(facts, step.flow, flow.arrived / flow.seconds, status);
  learnAge(facts, step.flow.seconds, status);
  if (facts.depthOnly) return facts;
  learnFailures(facts, flow);
  learnCapacity(baselines, observation, flow, step.flow);
  return facts;
}
