/** A replay of a few queues runs only their own rules: the cluster's would be judging a broker that seems to have no others. */
import type { Policy } from "@/lib/config/policy";
import type { QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { endAlert, everyTrack, openDesk } from "./incidents/alerts";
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
export function narrowState({ memory: { estate, steppedAt }, ledger }: EngineState, only: QueueId[]): void {
  const kept = new Set(only.map(queueKey));
  estate.queues = Object.fromEntries(Object.entries(estate.queues).filter(([key]) => kept.has(key)));
  estate.queueCount = Object.keys(estate.queues).length;
  const desk = openDesk(ledger, steppedAt ?? 0);
  for (const { key, rule } of everyTrack(ledger))
    if (!kept.has(key) || !QUEUE_RULE_IDS.has(rule)) endAlert(desk, key, rule, "switched-off");
}

/** The stages of `step` that bear on the queues' alerts. Nobody is told. `unsettled` is what the whole step found. */
export function stepQueues(state: EngineState, snapshot: Snapshot, unsettled: boolean, policy: Policy, now: number): IncidentEvent[] {
  const { cluster, memory, ledger } = state;
  const { estate } = memory;
  followClock(state, snapshot.clockJumpMs ?? 0, now);
  const context = contextFor(estate, ledger, policy, cluster);
  const round = takeRound(estate, snapshot, unsettled, context, now);
  const before = standings(ledger);
  const desk = openDesk(ledger, now);
  judgeQueues(desk, round, estate, context, cluster);
  if (desk.due.length > 0) group(desk, queueKinship(estate, context));
  return settleIncidents(ledger, before, false, now);
}
