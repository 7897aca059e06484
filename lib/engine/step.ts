import type { Policy } from "@/lib/config/policy";
import type { QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { type ClusterFacts, learnCluster } from "./baselines/cluster/facts";
import { newQueueBaselines } from "./baselines/queue/state";
import { learnQueue } from "./baselines/queue/update";
import { cachesFor } from "./caches";
import { followClock } from "./clock-jump";
import { diagnose } from "./diagnose/diagnose";
import { precedingChange } from "./diagnose/preceding-change";
import { headByService } from "./diagnose/service-incident";
import { takeFeedback } from "./feedback";
import { activeAlerts } from "./incidents/alert-state";
import { endAlert, startEvaluation } from "./incidents/alerts";
import { advanceClusterAlerts } from "./incidents/cluster-alerts";
import { summaries, updateIncidents } from "./incidents/events";
import { group, releaseSymptoms } from "./incidents/grouping";
import type { Incident, IncidentEvent } from "./incidents/incident";
import { type JudgedQueue, advanceQueueAlerts } from "./incidents/queue-alerts";
import { incidentStatus } from "./incidents/status";
import type { Message } from "./notify/message";
import { notify } from "./notify/notify";
import type { Acknowledgement, Silence } from "./notify/silence";
import type { Change } from "./observe/changes/change";
import { observe } from "./observe/observe";
import type { QueueState } from "./observe/queue/state";
import { CLUSTER_RULES } from "./rules/cluster/registry";
import { evaluateClusterRule } from "./rules/evaluate-cluster";
import { evaluateQueue } from "./rules/evaluate-queue";
import type { EngineState } from "./state";
import { clusterView } from "./views/build-cluster-view";
import { queueViews } from "./views/build-queue-view";
import { clusterVerdicts } from "./views/build-verdicts";
import type { ClusterView } from "./views/cluster-view";
import type { QueueView } from "./views/queue-view";
import { type ServiceView, serviceViews } from "./views/service-view";

export interface Inputs {
  policy: Policy;
  silences: readonly Silence[];
  acknowledgements: readonly Acknowledgement[];
}

/** For a snapshot that holds only a few queues. The cluster rules are left out: to them the broker would seem to have no others. */
export interface QueueFilter {
  /** What the step on the whole snapshot found. */
  unsettled: boolean;
}

export interface News {
  events: IncidentEvent[];
  /** All that are open. */
  incidents: Incident[];
  messages: Message[];
}

interface Views {
  /** Only those that may have changed. */
  readonly queues: QueueView[];
  readonly cluster: ClusterView;
}

/** The views are made when they are first read, which must be before the next step. A replay that needs none pays for none. */
export interface Tick extends News, Views {
  gone: QueueId[];
  /** What changed on the broker. */
  changes: Change[];
  /** Made at each call, from the state as it then is. */
  services(): ServiceView[];
  /** Queue totals could not be trusted. */
  readonly unsettled: boolean;
}

/** Takes in one poll of one cluster. It does no I/O and reads no clock, and it updates `state` in place. */
export function step(state: EngineState, snapshot: Snapshot, inputs: Inputs, now: number, filter?: QueueFilter): Tick {
  const { cluster, memory, alertState } = state;
  const { queueStates: states, baselines, services } = memory;
  const { config, lookups } = cachesFor(state, inputs.policy);
  followClock(state, snapshot.clockJumpMs ?? 0, now);
  memory.startedAt ??= now;
  const before = summaries(alertState);
  const evaluation = startEvaluation(alertState, now, config.services);
  const taught = takeFeedback(state, evaluation, snapshot.feedback ?? []);

  // Observe.
  const isWatched = (queue: QueueState): boolean => queue.key in alertState.active || config.of(queue).watchesIdle;
  const observed = observe(memory, snapshot, {
    cluster,
    lookups,
    isWatched,
    serviceEntries: config.services,
    unsettled: filter?.unsettled,
    now,
  });
  const { queues: changes, unsettled } = observed;
  changes.outdated.push(...taught);

  // Baselines, then rules.
  const facts: ClusterFacts = { cluster, now, unsettled, traffic: baselines.traffic, queueStates: states, services, ...memory.cluster };
  learnCluster(facts, snapshot);
  const results = filter ? [] : CLUSTER_RULES.map((rule) => evaluateClusterRule(rule, facts, config, alertState.active));
  for (const { key } of changes.gone) delete baselines.queues[key];
  const judged = changes.active.map(({ state: queue, observation }): JudgedQueue => {
    const { key } = queue;
    const own = config.of(queue);
    const queueFacts =
      observation &&
      learnQueue((baselines.queues[key] ??= newQueueBaselines()), observation, incidentStatus(alertState, key), own.learnables);
    return { state: queue, config: own, facts: queueFacts, outcomes: evaluateQueue(queueFacts, own, alertState.active[key], null) };
  });

  // Incidents, with a diagnosis for each alert that fires.
  advanceClusterAlerts(evaluation, results, facts, config, changes.gone);
  advanceQueueAlerts(evaluation, judged, states, config, {
    diagnose,
    precededBy: (queue, since) => precedingChange(memory.recentChanges, queue, since),
  });
  releaseSymptoms(evaluation);
  if (evaluation.due.length > 0) group(evaluation, facts, lookups);
  const observing = config.observeForSeconds > 0 && now < memory.startedAt + config.observeForSeconds * 1000;
  const events = updateIncidents(alertState, before, observing, now);
  alertState.incidents.forEach(headByService);
  const news = newsOf(state, events, inputs, now);

  const gone = changes.gone.map(({ queue: { vhost, name } }) => ({ vhost, name }));
  return new LazyTick(
    news,
    gone,
    observed.changes,
    unsettled,
    () => serviceViews(services, states, config.services, now),
    () => {
      const verdicts = clusterVerdicts(results, facts, config, alertState);
      return {
        queues: queueViews(judged, changes, { states, lookups, baselines, config, alertState, clusterVerdicts: verdicts, now }),
        cluster: clusterView(facts, verdicts.overall),
      };
    },
  );
}

/** A class, since getters in an object literal cost more than the rest of a quiet tick. */
class LazyTick implements Tick {
  readonly events: IncidentEvent[];
  readonly incidents: Incident[];
  readonly messages: Message[];
  private views: Views | undefined;

  constructor(
    news: News,
    readonly gone: QueueId[],
    readonly changes: Change[],
    readonly unsettled: boolean,
    readonly services: () => ServiceView[],
    private readonly makeViews: () => Views,
  ) {
    ({ events: this.events, incidents: this.incidents, messages: this.messages } = news);
  }

  get queues(): QueueView[] {
    return (this.views ??= this.makeViews()).queues;
  }

  get cluster(): ClusterView {
    return (this.views ??= this.makeViews()).cluster;
  }
}

/** Ends everything that is open on a cluster which the config no longer has. */
export function switchOff(state: EngineState, inputs: Inputs, now: number): News {
  const { alertState } = state;
  const before = summaries(alertState);
  const evaluation = startEvaluation(alertState, now);
  for (const { key, rule } of activeAlerts(alertState)) endAlert(evaluation, key, rule, "switched-off");
  return newsOf(state, updateIncidents(alertState, before, false, now), inputs, now);
}

function newsOf(
  { cluster, alertState: { incidents, notificationLog } }: EngineState,
  events: IncidentEvent[],
  inputs: Inputs,
  now: number,
): News {
  const { policy, silences, acknowledgements } = inputs;
  return {
    events,
    incidents,
    messages: notify(notificationLog, { cluster, incidents, events, policy, silences, acknowledgements }, now),
  };
}
