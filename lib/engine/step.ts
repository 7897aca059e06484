import type { Policy } from "@/lib/config/policy";
import type { QueueId, Snapshot } from "@/lib/rabbitmq/snapshot";
import { endAlert, activeAlerts, startEvaluation } from "./incidents/alerts";
import { announce } from "./notify/notify";
import type { Message } from "./notify/message";
import type { Acknowledgement, Silence } from "./notify/silence";
import { followClock } from "./clock-jump";
import type { ClusterView } from "./views/cluster-view";
import { type ClusterFacts, observeCluster } from "./observe/cluster/observe";
import { clusterView } from "./views/build-cluster-view";
import { group, releaseSymptoms } from "./incidents/grouping";
import type { Incident, IncidentEvent } from "./incidents/incident";
import { settleIncidents, standings } from "./incidents/events";
import { judgeCluster } from "./incidents/cluster-alerts";
import { judgeQueues } from "./incidents/queue-alerts";
import { kinshipIn } from "./incidents/inhibition";
import type { QueueView } from "./views/queue-view";
import { contextFor } from "./observe/queue/lookups";
import { takeRound } from "./observe/queue/observe";
import { viewsOf } from "./views/build-queue-view";
import { CLUSTER_RULES } from "./rules/cluster/registry";
import { queueMissing } from "./rules/queue/queue-missing";
import type { EngineState } from "./state";

export interface Inputs {
  policy: Policy;
  silences: readonly Silence[];
  acknowledgements: readonly Acknowledgement[];
}

export interface News {
  events: IncidentEvent[];
  /** All that are open. */
  incidents: Incident[];
  messages: Message[];
}

/** The views are made when they are first read, which must be before the next step. A replay that needs none pays for none. */
export interface Tick extends News {
  /** Only those that may have changed. */
  readonly queues: QueueView[];
  readonly cluster: ClusterView;
  gone: QueueId[];
  /** Queue totals could not be trusted. */
  readonly unsettled: boolean;
}

const ESTATE_RULES = [queueMissing];
const NONE: ReadonlySet<string> = new Set();

/** Takes in one poll of one cluster. It does no I/O and reads no clock, and it updates `state` in place. */
export function step(state: EngineState, snapshot: Snapshot, inputs: Inputs, now: number): Tick {
  const { cluster, memory, alertState } = state;
  const { queueStates } = memory;
  const { policy } = inputs;
  followClock(state, snapshot.clockJumpMs ?? 0, now);
  const context = contextFor(queueStates, alertState, policy, cluster);

  const facts = observeCluster(memory.cluster, snapshot, now);
  const round = takeRound(queueStates, snapshot, facts.unsettled, context, now);

  const before = standings(alertState);
  const evaluation = startEvaluation(alertState, now);
  const surroundings = {
    cluster,
    policy,
    queueStates,
    context,
    gone: round.gone.length > 0 ? new Set(round.gone.map(({ key }) => key)) : NONE,
  };
  judgeCluster(evaluation, CLUSTER_RULES, facts, surroundings);
  judgeCluster(evaluation, ESTATE_RULES, surroundings, surroundings);
  judgeQueues(evaluation, round, queueStates, context, cluster);
  releaseSymptoms(evaluation);
  if (evaluation.due.length > 0) group(evaluation, kinshipIn(facts, queueStates, context));

  memory.startedAt ??= now;
  const { observeForSeconds } = context;
  const observing = observeForSeconds > 0 && now < memory.startedAt + observeForSeconds * 1000;
  const news = newsOf(state, settleIncidents(alertState, before, observing, now), inputs, now);

  const gone = round.gone.map(({ queue: { vhost, name } }) => ({ vhost, name }));
  return new LazyTick(news, gone, () => viewsOf(round, queueStates, context, cluster, now), facts);
}

/** A class, since getters in an object literal cost more than the rest of a quiet tick. */
class LazyTick implements Tick {
  readonly events: IncidentEvent[];
  readonly incidents: Incident[];
  readonly messages: Message[];
  private views: QueueView[] | undefined;

  constructor(
    news: News,
    readonly gone: QueueId[],
    private readonly makeViews: () => QueueView[],
    private readonly facts: ClusterFacts,
  ) {
    ({ events: this.events, incidents: this.incidents, messages: this.messages } = news);
  }

  get queues(): QueueView[] {
    return (this.views ??= this.makeViews());
  }

  get unsettled(): boolean {
    return this.facts.unsettled;
  }

  get cluster(): ClusterView {
    return clusterView(this.facts);
  }
}

/** Ends everything that is open on a cluster which the config no longer has. */
export function switchOff(state: EngineState, inputs: Inputs, now: number): News {
  const { alertState } = state;
  const before = standings(alertState);
  const evaluation = startEvaluation(alertState, now);
  for (const { key, rule } of activeAlerts(alertState)) endAlert(evaluation, key, rule, "switched-off");
  return newsOf(state, settleIncidents(alertState, before, false, now), inputs, now);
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
    messages: announce(notificationLog, { cluster, incidents, events, policy, silences, acknowledgements }, now),
  };
}
