import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { activeAlerts } from "./incidents/alert-state";
import { endAlert, startEvaluation } from "./incidents/alerts";
import { QUEUE_RULE_IDS } from "./rules/queue/registry";
import type { EngineState } from "./state";

/** Readies a state for steps with a `QueueFilter`: forgets the other queues, and ends the alerts that such steps will not judge. */
export function narrowState({ memory: { queueStates, baselines, steppedAt }, alertState }: EngineState, only: QueueId[]): void {
  const kept = new Set(only.map(queueKey));
  const pick = <Value>(byKey: Record<string, Value>) => Object.fromEntries(Object.entries(byKey).filter(([key]) => kept.has(key)));
  queueStates.queues = pick(queueStates.queues);
  queueStates.queueCount = Object.keys(queueStates.queues).length;
  baselines.queues = pick(baselines.queues);
  const evaluation = startEvaluation(alertState, steppedAt ?? 0);
  for (const { key, rule } of activeAlerts(alertState))
    if (!kept.has(key) || !QUEUE_RULE_IDS.has(rule)) endAlert(evaluation, key, rule, "switched-off");
}
