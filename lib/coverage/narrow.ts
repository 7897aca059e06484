import { narrowState } from "@/lib/engine/narrow";
import type { EngineState } from "@/lib/engine/state";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";

const kept = <Value>(byKey: Record<string, Value>, keep: (value: Value, key: string) => boolean): Record<string, Value> =>
  Object.fromEntries(Object.entries(byKey).filter(([key, value]) => keep(value, key)));

/** Forgets the other queues and their clients, since each fault copies the state and each step goes through all its services. */
export function narrowTo(state: EngineState, only: QueueId[]): void {
  narrowState(state, only);
  const { services, queueStates } = state.memory;
  const keys = new Set(only.map(queueKey));
  services.consumedBy = kept(services.consumedBy, (_, key) => keys.has(key));
  const names = new Set(Object.values(services.consumedBy).flat());
  services.byName = kept(services.byName, ({ name }) => names.has(name));
  const own = queueStates.consumers?.filter(({ vhost, queue: name }) => keys.has(queueKey({ vhost, name })));
  const connections = new Set(own?.map(({ connection }) => connection));
  services.instances = kept(services.instances, ({ service, connection }) => names.has(service) && connections.has(connection));
}
