/** A replay of a few queues runs only their own rules: the cluster's would be judging a broker that seems to have no others. */
import type { Policy } from "@/lib/config/policy";
import type { QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { endAlert, activeAlerts, startEvaluation } from "./incidents/alerts";
import { followClock } from "./clock-jump";
import { group } from "./incidents/grouping";
import type { IncidentEvent } from "./incidents/incident";
import { settleIncidents, standings } from "./incidents/events";
import { judgeQueues } from "./incidents/queue-alerts";
import { queueKinship } from "./incidents/inhibition";
import { contextFor } from "./observe/queue/lookups";
import { takeRound } from "./observe/queue/observe";
import { QUEUE_RULE_IDS } from "./rules/queue/registry";
import type { EngineState } from "./state";

/** Forgets the other queues, and ends the alerts that `stepQueues` will not judge. */
export function narrowState({ memory: { queueStates, steppedAt }, alertState }: EngineState, only: QueueId[]): void {
  const kept = new Set(only.map(queueKey));
  queueStates.queues = Object.fromEntries(Object.entries(queueStates.queues).filter(([key]) => kept.has(key)));
  queueStates.queueCount = Object.keys(queueStates.queues).length;
  const evaluation = startEvaluation(alertState, steppedAt ?? 0);
  for (const { key, rule } of activeAlerts(alertState))
    if (!kept.has(key) || !QUEUE_RULE_IDS.has(rule)) endAlert(evaluation, key, rule, "switched-off");
}

/** The stages of `step` that bear on the queues' alerts. Nobody is told. `unsettled` is what the whole step found. */
export function stepQueues(state: EngineState, snapshot: Snapshot, unsettled: boolean, policy: Policy, now: number): IncidentEvent[] {
  const { cluster, memory, alertState } = state;
  const { queueStates } = memory;
  followClock(state, snapshot.clockJumpMs ?? 0, now);
  const context = contextFor(queueStates, alertState, policy, cluster);
  const round = takeRound(queueStates, snapshot, unsettled, context, now);
  const before = standings(alertState);
  const evaluation = startEvaluation(alertState, now);
  judgeQueues(evaluation, round, queueStates, context, cluster);
  if (evaluation.due.length > 0) group(evaluation, queueKinship(queueStates, context));
  return settleIncidents(alertState, before, false, now);
}
