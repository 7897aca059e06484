import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { bindingFilter, clientFilters, oneOf } from "@/lib/signals/narrowing";
import { queueKey } from "@/lib/signals/queue-key";
import { activeAlerts } from "./incidents/alert-state";
import { endAlert, startEvaluation } from "./incidents/alerts";
import { newRoutes } from "./observe/cluster/routes";
import type { QueueStates } from "./observe/queue/state";
import type { Services } from "./observe/services/state";
import { QUEUE_RULE_IDS } from "./rules/queue/registry";
import type { EngineState } from "./state";

const pick = <Value>(byKey: Record<string, Value>, keep: (key: string, value: Value) => boolean): Record<string, Value> =>
  Object.fromEntries(Object.entries(byKey).filter(([key, value]) => keep(key, value)));

function narrowLists(states: QueueStates, only: QueueId[]): void {
  const { consumers, channels, connections, topology } = states;
  const clients = clientFilters(oneOf(only), consumers ?? []);
  states.consumers = consumers && consumers.filter(clients.consumer);
  states.channels = channels && channels.filter(clients.channel);
  states.connections = connections && connections.filter(clients.connection);
  if (!topology) return;
  const queues = Object.values(states.queues).map(({ queue }) => queue);
  states.topology = { ...topology, bindings: topology.bindings.filter(bindingFilter(queues, topology.exchanges, topology.bindings)) };
}

function narrowServices(services: Services, { queues, consumers }: QueueStates): void {
  services.consumedBy = pick(services.consumedBy, (key) => key in queues);
  const names = new Set(Object.values(services.consumedBy).flat());
  const connections = new Set(consumers?.map(({ connection }) => connection));
  services.byName = pick(services.byName, (_, { name }) => names.has(name));
  services.instances = pick(services.instances, (_, { service, connection }) => names.has(service) && connections.has(connection));
}

/** Readies a state for steps with a `QueueFilter`: forgets the other queues, their clients and routes, and ends the alerts that such steps will not judge. */
export function narrowState({ memory, alertState }: EngineState, only: QueueId[]): void {
  const { queueStates, baselines, services, steppedAt } = memory;
  const kept = new Set(only.map(queueKey));
  queueStates.queues = pick(queueStates.queues, (key) => kept.has(key));
  queueStates.queueCount = Object.keys(queueStates.queues).length;
  baselines.queues = pick(baselines.queues, (key) => kept.has(key));
  memory.cluster.routes = newRoutes();
  narrowLists(queueStates, only);
  narrowServices(services, queueStates);
  const evaluation = startEvaluation(alertState, steppedAt ?? 0);
  for (const { key, rule } of activeAlerts(alertState))
    if (!kept.has(key) || !QUEUE_RULE_IDS.has(rule)) endAlert(evaluation, key, rule, "switched-off");
}
