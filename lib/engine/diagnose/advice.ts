/** What to do about consumers that cannot keep up. */
import { consumersNeeded, secondsToClear } from "@/lib/capacity/scaling";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { HARM_SECONDS } from "@/lib/engine/baselines/queue/limits";
import type { Rates } from "@/lib/engine/observe/queue/rates";
import { everyConsumer } from "@/lib/engine/rules/description";
import { DEPLOY_SECONDS } from "@/lib/signals/timing";
import { count, duration, plural } from "@/lib/text/quantities";
import { adviceWhileFailing } from "./failing-attempts";

/** How many consumers would clear the backlog, and how soon. Null until one consumer's pace has been measured. */
export function remedyFor({ baselines, sample }: QueueFacts, rates: Rates | null): { consumers: number; seconds: number } | null {
  const { perConsumerPerSecond, backlog } = baselines;
  if (!rates || !perConsumerPerSecond || sample.ready === 0) return null;
  const load = { arrivalsPerSecond: rates.inPerSecond + rates.flow.refused / rates.flow.seconds, backlog: sample.ready };
  const withinSeconds = Math.min(HARM_SECONDS, Math.max(DEPLOY_SECONDS, backlog?.seconds ?? 0, 2 / perConsumerPerSecond));
  const consumers = consumersNeeded({ ...load, perConsumerPerSecond, withinSeconds });
  return { consumers, seconds: secondsToClear({ ...load, capacityPerSecond: consumers * perConsumerPerSecond }) ?? withinSeconds };
}

export function scalingAdvice(facts: QueueFacts, rates: Rates | null): string {
  const { activeConsumers, ceiling, sample, queue } = facts;
  const whileFailing = adviceWhileFailing(facts);
  if (whileFailing) return whileFailing;
  const remedy = remedyFor(facts, rates);
  if (queue.type === "stream")
    return "Each reader reads the whole stream, so more will not help: speed up or restart the one that is behind.";
  if (queue.settings.singleActiveConsumer)
    return "Only one consumer is active at a time, so more will not help: speed it up, or split the queue.";
  const atLimit = activeConsumers && ceiling && sample.unacked >= ceiling * 0.9;
  const state = atLimit
    ? `${everyConsumer(activeConsumers, "is at its", "are at their")} prefetch limit`
    : `It has ${plural(activeConsumers ?? 0, "consumer")}`;
  if (!remedy || remedy.consumers <= (activeConsumers ?? 0)) return `${state}; add consumers, or slow the publishers.`;
  return `${state}; ${count(remedy.consumers)} would clear it in ${duration(Math.max(1, Math.round(remedy.seconds)))}.`;
}
