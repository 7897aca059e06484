/** The first stage: takes one poll into what is known of the cluster, its queues and its services, and finds what changed. */
import type { ServiceEntry } from "@/lib/config/services";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { queueKey } from "@/lib/signals/queue-key";
import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import type { Change } from "./changes/change";
import { noteChange, withChanges } from "./changes/log";
import { bindingChanges, nodeChanges, purgeChange, settingsChanges } from "./changes/of-broker";
import { type ClusterState, isUnsettled, observeCluster } from "./cluster/observe";
import { type Deleted, followDefaultBindings } from "./cluster/routes";
import { type ObserveOptions, type QueueChanges, observeQueues } from "./queue/observe";
import { trackRestarts } from "./queue/restarts";
import type { QueueState, QueueStates } from "./queue/state";
import { observeServices } from "./services/observe";
import type { Services } from "./services/state";

export interface ObservedState {
  cluster: ClusterState;
  queueStates: QueueStates;
  services: Services;
  recentChanges: Change[];
}

export interface Observed {
  queues: QueueChanges;
  changes: Change[];
  /** Queue totals cannot be trusted: a node hangs, or has only just left or come back. */
  unsettled: boolean;
}

interface Options extends Omit<ObserveOptions, "unsettled" | "mayHaveRestarted"> {
  cluster: string;
  serviceEntries: readonly ServiceEntry[];
  /** Given where the snapshot lacks the parts that would show it. */
  unsettled: boolean | undefined;
}

/** A queue that is retired has first gone quiet. With the plugin one is listed for a while after its counts have ended. */
function ifBeingFed({ queue: { vhost, name, counters }, activity }: QueueState): Deleted[] {
  const sample = activity?.window.samples.at(-1);
  const wasFed = counters.publish && activity && activity.silentSeconds < 2 * STATISTICS_LAG_SECONDS;
  return wasFed && sample ? [{ vhost, name, lastSeenAt: sample.at }] : [];
}

export function observe(state: ObservedState, snapshot: Snapshot, options: Options): Observed {
  const { cluster, lookups, isWatched, serviceEntries: entries, now } = options;
  const { queueStates: states } = state;
  observeCluster(state.cluster, snapshot, now);
  const unsettled = options.unsettled ?? isUnsettled(state.cluster, now);
  const bindings = states.topology?.bindings;
  const mayHaveRestarted = state.cluster.nodes.all.some(({ lastUptimeSeconds }) => lastUptimeSeconds);
  const queues = observeQueues(states, snapshot, { lookups, isWatched, unsettled, mayHaveRestarted, now });
  if (states.blindBecause === null) trackRestarts(states, state.cluster.nodes, now);

  followDefaultBindings(state.cluster.routes, queues.gone.flatMap(ifBeingFed), (queue) => queueKey(queue) in states.queues, now);

  const changes = observeServices(state.services, snapshot, queues, { cluster, clients: lookups.clients, states, entries, now });
  if (queues.edited.length > 0) changes.push(...settingsChanges(queues.edited, now));
  for (const { state: queue, observation } of queues.active) {
    const purged = observation?.step?.flow.purged;
    if (purged) changes.push(purgeChange(queue.queue, purged, now));
  }
  // A node that is away takes its queues' bindings with it.
  if (bindings && states.topology && states.topology.bindings !== bindings && !unsettled)
    changes.push(...bindingChanges(bindings, states.topology.bindings, states, now));
  if (snapshot.nodes.status === "seen") changes.push(...nodeChanges(state.cluster.nodes, snapshot.nodes.at));
  state.recentChanges = withChanges(state.recentChanges, snapshot.notes ? [...changes, ...snapshot.notes.map(noteChange)] : changes, now);
  return { queues, changes, unsettled };
}
