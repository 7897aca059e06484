/** Learns a queue's usual rates, and whatever its rules ask for. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import type { Flow } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { addToMean, newRunningMean } from "@/lib/signals/running-mean";
import { depthOf } from "@/lib/signals/window";
import type { IncidentStatus, QueueBaselines } from "./state";

/** A quantity whose usual value a rule wants to know. Null teaches nothing. */
export interface Learnable {
  value(observation: Observation, lastStep: Flow): number | null;
  /** What it is while the queue lies empty and unchanged, and is not sampled. */
  whileIdle: number | null;
}

/** By rule id. */
export type Learnables = readonly (readonly [id: string, learns: Learnable])[];

const PACE_MEMORY_SECONDS = 1800;
/** A rise has begun before any rule breaches, so one that has lasted this long is not learned from. */
const SUSPECT_RISE_SECONDS = 12;

function learnForRule({ byRule }: QueueBaselines, id: string, value: number | null, seconds: number): void {
  if (value !== null) addToMean((byRule[id] ??= newRunningMean()), value, seconds, PACE_MEMORY_SECONDS);
}

export function learnPace(
  baselines: QueueBaselines,
  observation: Observation,
  flow: Flow,
  status: IncidentStatus,
  wanted: Learnables,
): void {
  const { activity, sample, queue } = observation;
  const { rise } = activity;
  baselines.healthySeconds = status.healthy ? baselines.healthySeconds + flow.seconds : 0;
  if (!status.healthy || (rise.seconds > SUSPECT_RISE_SECONDS && depthOf(sample) - rise.fromDepth >= SMALLEST_BACKLOG)) return;
  addToMean(baselines.arrivalsPerSecond, flow.arrived / flow.seconds, flow.seconds, PACE_MEMORY_SECONDS);
  for (const [id, learns] of wanted) learnForRule(baselines, id, learns.value(observation, flow), flow.seconds);
  if (!queue.consumers) return;
  addToMean(baselines.consumers, queue.consumers, flow.seconds, PACE_MEMORY_SECONDS);
  // Depth trails, so a message that shows as held at one poll only may have taken no time at all.
  const held = Math.min(sample.unacked, activity.window.samples.at(-2)?.unacked ?? 0);
  if (flow.acked > 0 || sample.unacked === 0)
    addToMean(baselines.busyShare, Math.min(1, held / queue.consumers), flow.seconds, PACE_MEMORY_SECONDS);
}

/** Time in which a queue lay idle is part of what is usual there. */
export function learnIdleness(baselines: QueueBaselines, seconds: number, wanted: Learnables): void {
  baselines.healthySeconds += seconds;
  addToMean(baselines.arrivalsPerSecond, 0, seconds, PACE_MEMORY_SECONDS);
  for (const [id, learns] of wanted) learnForRule(baselines, id, learns.whileIdle, seconds);
}

/** What one consumer can do shows only while work waits for all of them. */
export function learnCapacity(baselines: QueueBaselines, { activity, activeConsumers }: Observation, lately: Flow, lastStep: Flow): void {
  const workWaited = activity.readySeconds >= lately.seconds && activity.sameConsumersSeconds >= lately.seconds;
  if (workWaited && activeConsumers && lastStep.done > 0)
    baselines.perConsumerPerSecond = (lately.done + lately.rejected) / lately.seconds / activeConsumers;
}
