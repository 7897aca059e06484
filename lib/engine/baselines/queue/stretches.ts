/** Learns a queue's usual rates and shares, and whatever its rules ask for, from stretches of healthy time. */
import type { Observation } from "@/lib/engine/observe/queue/observation";
import { addValue, newBaseline } from "@/lib/signals/baseline";
import { type Flow, flowBetween } from "@/lib/signals/flow";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { DAY_SECONDS, HOUR_SECONDS, SHORTEST_STALL_SECONDS } from "@/lib/signals/timing";
import { type Sample, WINDOW_SECONDS } from "@/lib/signals/window";
import { gainOf } from "./backlog";
import type { QueueFacts } from "./facts";
import { hasUnusualFailures, learnFailures } from "./failures";
import { LONGEST_EXCUSE_SECONDS } from "./limits";
import { busyConsumers } from "./pace";
import { type IncidentStatus, type Quantity, type Stretch, ownBaseline } from "./state";

/** A quantity whose usual value a rule wants to know. */
export interface Learnable {
  /** Over a healthy stretch, which takes in any time in which the queue lay idle. Null teaches nothing. */
  value(observation: Observation, stretch: Flow): number | null;
}

/** By rule id. */
export type Learnables = readonly (readonly [id: string, learns: Learnable])[];

/** Traffic changes through the day, so only its last hour or so is usual. */
const TRAFFIC_HALF_LIFE_SECONDS = HOUR_SECONDS / 2;

export function startStretch({ baselines }: QueueFacts, from: Sample): Stretch {
  const sums = { seconds: 0, consumerSeconds: 0, attendedSeconds: 0, busySeconds: 0, heldSeconds: 0 };
  return (baselines.stretch = { at: from.at, alerted: false, expected: false, from: { ...from }, ...sums });
}

function learn(facts: QueueFacts, stretch: Stretch, flow: Flow, wanted: Learnables): void {
  const { baselines, sample, depthOnly } = facts;
  const { seconds, consumerSeconds, attendedSeconds, busySeconds, heldSeconds } = stretch;
  const addRatio = (quantity: Quantity, part: number, whole: number, halfLifeSeconds: number): void => {
    if (whole > 0) addValue(ownBaseline(baselines, quantity), part / whole, whole, sample.at, halfLifeSeconds);
  };
  baselines.historySeconds += seconds;
  addRatio("arrivals", flow.arrived, seconds, TRAFFIC_HALF_LIFE_SECONDS);
  addRatio("consumers", consumerSeconds, attendedSeconds, DAY_SECONDS);
  for (const [id, learns] of wanted) {
    const value = learns.value(facts, flow);
    if (value !== null) addValue((baselines.byRule[id] ??= newBaseline()), value, seconds, sample.at, TRAFFIC_HALF_LIFE_SECONDS);
  }
  if (depthOnly) return;
  addRatio("work", busySeconds, flow.done, DAY_SECONDS);
  addRatio("throughput", flow.done, consumerSeconds, DAY_SECONDS);
  addRatio("held", heldSeconds, flow.done, DAY_SECONDS);
}

/** A stretch ends with an ack, or with no work in hand. Otherwise a job would be cut off from its ack. */
const isWhole = ({ sample }: QueueFacts, { seconds }: Stretch, flow: Flow, step: Flow): boolean =>
  step.departed > 0 || (sample.unacked === 0 && (flow.departed + flow.arrived > 0 || seconds >= WINDOW_SECONDS));

/**
 * Where jobs are long, a backlog can build for an hour before it alerts. Learned as it went, it would lift the limits ahead of itself.
 * So the stretch stays open until the backlog is gone, for no longer than there is history to go by meanwhile.
 */
const awaitsBacklog = ({ baselines }: QueueFacts, { seconds }: Stretch): boolean =>
  baselines.backlog !== null && seconds < Math.min(baselines.historySeconds, LONGEST_EXCUSE_SECONDS);

export function learnStretch(facts: QueueFacts, step: Flow, status: IncidentStatus, wanted: Learnables): void {
  const { baselines, activity, sample, queue, idleSeconds } = facts;
  const stretch = baselines.stretch ?? startStretch(facts, activity.window.samples.at(-2) ?? sample);
  const seconds = step.seconds + idleSeconds;
  stretch.seconds += seconds;
  stretch.consumerSeconds += (queue.consumers ?? 0) * seconds;
  if (queue.consumers) stretch.attendedSeconds += seconds;
  stretch.busySeconds += busyConsumers(facts) * step.seconds;
  stretch.heldSeconds += sample.unacked * step.seconds;
  stretch.alerted ||= status === "firing";
  if (stretch.seconds < SHORTEST_STALL_SECONDS || (status !== "healthy" && !stretch.expected)) return;

  const flow = { ...flowBetween(stretch.from, sample), seconds: stretch.seconds };
  if (!stretch.alerted) {
    const mayBeFault = baselines.shortfall !== null || gainOf(facts) >= SMALLEST_BACKLOG || hasUnusualFailures(facts, flow);
    if (!isWhole(facts, stretch, flow, step) || (mayBeFault && stretch.seconds < WINDOW_SECONDS) || awaitsBacklog(facts, stretch)) return;
    learn(facts, stretch, flow, wanted);
  }
  learnFailures(facts, stretch, flow);
  startStretch(facts, sample);
}
