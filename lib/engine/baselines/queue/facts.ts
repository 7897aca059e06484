import type { Observation } from "@/lib/engine/observe/queue/observation";
import type { Age } from "@/lib/signals/oldest-age";
import { oldestAge } from "./age";
import { type Limits, limitsOf } from "./limits";
import type { QueueBaselines } from "./state";

/** All that a rule may know of a queue: what was observed, and what is normal there. */
export interface QueueFacts extends Observation {
  baselines: QueueBaselines;
  limits: Limits;
  age: Age;
}

export function factsOf(observation: Observation, baselines: QueueBaselines): QueueFacts {
  const limits = limitsOf(observation, baselines);
  return Object.assign(observation, { baselines, limits, age: oldestAge(observation, baselines, limits) });
}

/** How long the message at the head of the line has waited. One that a consumer holds, or keeps putting back, is left out. */
export const waitOf = ({ age, ageInOrder }: QueueFacts): number => Math.min(age.seconds, ageInOrder.seconds);
