import { ownershipOf } from "@/lib/config/services";
import { type QueueFacts, factsOf } from "@/lib/engine/baselines/queue/facts";
import { usualFailures } from "@/lib/engine/baselines/queue/failures";
import { newQueueBaselines } from "@/lib/engine/baselines/queue/state";
import type { Baselines } from "@/lib/engine/baselines/state";
import { remedyFor } from "@/lib/engine/diagnose/advice";
import type { ActiveAlert, AlertState } from "@/lib/engine/incidents/alert-state";
import type { JudgedQueue } from "@/lib/engine/incidents/queue-alerts";
import { type Lookups, routesOf } from "@/lib/engine/observe/queue/lookups";
import { type QueueChanges, observeAtRest } from "@/lib/engine/observe/queue/observe";
import { ratesOf } from "@/lib/engine/observe/queue/rates";
import { roleOf, takesFailures } from "@/lib/engine/observe/queue/role";
import type { QueueState, QueueStates } from "@/lib/engine/observe/queue/state";
import { evaluateQueue } from "@/lib/engine/rules/evaluate-queue";
import { deadLetterShares } from "@/lib/engine/rules/queue/dead-letter-rate";
import type { ResolvedConfig } from "@/lib/engine/rules/resolved-config";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import { longestAckGap } from "@/lib/signals/ack-gap";
import type { Failure, FailureShare } from "@/lib/signals/failure-share";
import { baselineViews } from "./build-baseline-views";
import { consumerViews } from "./build-consumer-views";
import { type ClusterVerdicts, queueVerdicts } from "./build-verdicts";
import { flowFigures } from "./flow-figures";
import { STATES, gaugesOf, nearness, stateOf } from "./gauges";
import type { QueueView } from "./queue-view";

/** The engine's state after a step. */
export interface ViewSources {
  states: QueueStates;
  lookups: Lookups;
  baselines: Baselines;
  config: ResolvedConfig;
  alertState: AlertState;
  clusterVerdicts: ClusterVerdicts;
  now: number;
}

/** Of the queues that this step judged, and of those whose view is out of date. */
export function queueViews(judged: JudgedQueue[], { outdated, gone }: QueueChanges, sources: ViewSources): QueueView[] {
  const views = judged.map((queue) => viewOf(queue, sources));
  if (outdated.length === 0) return views;
  const atRest = new Set(outdated);
  for (const { state } of judged) atRest.delete(state);
  for (const state of gone) atRest.delete(state);
  for (const state of atRest) views.push(viewOf(judgeAtRest(state, sources), sources));
  return views;
}

function judgeAtRest(state: QueueState, { states, lookups, baselines, config: resolved, alertState, now }: ViewSources): JudgedQueue {
  const observation = observeAtRest(state, states, lookups, now);
  const learned = baselines.queues[state.key];
  const facts = observation && factsOf(observation, learned ?? newQueueBaselines());
  const config = resolved.of(state);
  return { state, config, facts, outcomes: evaluateQueue(facts, config, alertState.active[state.key], states.blindBecause) };
}

/** Work that waits for a scaler or a timetable does not show as pending until much of the time allowed has gone. */
function isUsualWait(rule: string, { fired }: ActiveAlert, { facts, outcomes }: JudgedQueue): boolean {
  const absence = facts?.activity.presence.absence;
  if (rule !== "no-consumers" || fired || !facts || !absence || absence.after === "busy") return false;
  const limit = outcomes.find((outcome) => outcome.rule.id === rule)?.measure?.limit;
  return absence.waitedSeconds < (limit ?? facts.limits.wake.value) * 0.6;
}

/** Whoever shows these puts the config first. */
function learnedOf(facts: QueueFacts, gauges: QueueView["gauges"], deadLetters: FailureShare | undefined): QueueView["learned"] {
  const { limits, baselines, activity, role } = facts;
  const learned: QueueView["learned"] = {
    "stuck-consumer.after": limits.job.value,
    "depth-growth.drain_interval": limits.drainInterval,
    "oldest-age.warning": limits.age,
  };
  const add = (name: string, value: number | null): void => {
    if (value !== null) learned[name] = value;
  };
  const usualShare = (failure: Failure) => usualFailures(baselines, failure, facts.sample.at)?.share;
  add("depth-growth.warning", gauges["depth-growth"].warning);
  add(takesFailures(role) ? "dead-letter-rate.per_second" : "dead-letter-rate.warning", gauges["dead-letter-rate"].warning);
  if (deadLetters) add("dead-letter-rate.baseline", deadLetters.baseline);
  else if (usualShare("rejected") !== undefined) add("message-loss.baseline", (usualShare("rejected") ?? 0) + (usualShare("dropped") ?? 0));
  const { absence } = activity.presence;
  if (absence) add("no-consumers.for", (absence.after === "busy" ? limits.outage : limits.wake).value);
  return learned;
}

const idsOf = (states: (QueueState | null)[]): QueueId[] =>
  [...new Set(states)].flatMap((state) => (state ? [{ vhost: state.queue.vhost, name: state.queue.name }] : []));

function viewOf(judged: JudgedQueue, { lookups, config: resolved, alertState, clusterVerdicts, now }: ViewSources): QueueView {
  const { facts, config } = judged;
  const { key, queue } = judged.state;
  const routes = routesOf(lookups, judged.state);
  const alerts = alertState.active[key] ?? {};
  const { role, reason } = roleOf(judged.state, routes, config.role);
  const services = lookups.servicesOf(key);
  const owner = ownershipOf(resolved.services, services);
  const gauges = gaugesOf(judged, alerts);
  const state = stateOf(
    Object.entries(alerts).map(([rule, alert]) => (alert.expected || isUsualWait(rule, alert, judged) ? undefined : alert)),
    facts !== null,
  );
  const rates = facts && ratesOf(facts);
  // Spreading these into so large an object would double the cost of a view.
  const figures = flowFigures(facts, rates);
  const deadLetters = facts ? deadLetterShares(facts, {}) : [];
  const perConsumerPerSecond = facts?.baselines.perConsumerPerSecond;
  // What is wrong now comes before what has always been.
  const allAlreadySo = Object.values(alerts).every(({ alreadySo }) => alreadySo);

  return {
    cluster: resolved.cluster,
    vhost: queue.vhost,
    name: queue.name,
    at: now,
    queue,
    role,
    roleReason: reason,
    team: config.team?.value ?? owner.team,
    runbook: config.runbook?.value ?? owner.runbook,
    services,
    state,
    badness: STATES.indexOf(state) + (allAlreadySo && state !== "ok" ? 0 : nearness(gauges, Boolean(facts?.sample.ready))),
    ready: facts?.sample.ready ?? null,
    unacked: facts?.sample.unacked ?? null,
    consumers: facts?.activeConsumers ?? null,
    delayed: facts?.sample.delayed ?? null,
    inPerSecond: figures.inPerSecond,
    outPerSecond: figures.outPerSecond,
    finishedPerSecond: figures.finishedPerSecond,
    ackPerSecond: figures.ackPerSecond,
    redeliverPerSecond: figures.redeliverPerSecond,
    getPerSecond: figures.getPerSecond,
    deadLettersPerSecond: figures.deadLettersPerSecond,
    lostPerSecond: figures.lostPerSecond,
    refusedPerSecond: figures.refusedPerSecond,
    rateRanges: figures.rateRanges,
    waitingTime: figures.waitingTime,
    totals: figures.totals,
    messageBytes: facts?.activity.messageBytes ?? null,
    capacityPerSecond: perConsumerPerSecond && facts?.activeConsumers ? perConsumerPerSecond * facts.activeConsumers : null,
    perConsumerPerSecond,
    ackGapSeconds: facts?.sample.unacked ? longestAckGap(facts.activity.window.samples) : 0,
    depthOnly: facts?.depthOnly ?? false,
    oldestAge: role === "stream" ? null : (facts?.age ?? null),
    growth: facts &&
      rates && {
        netPerSecond: rates.netPerSecond,
        drainIntervalSeconds: config.rules["depth-growth"]?.settings.drain_interval?.value ?? facts.limits.drainInterval,
        growingForSeconds: facts.activity.rise.seconds,
        secondsToDrain: rates.secondsToDrain,
        consumersNeeded: remedyFor(facts, rates)?.consumers ?? null,
      },
    prefetchCeiling: facts?.ceiling === Infinity ? "unlimited" : (facts?.ceiling ?? null),
    deadLettersTo: idsOf([...routes.deadLettersTo, ...routes.errorQueues]),
    deadLettersFrom: idsOf([...routes.deadLettersFrom, routes.errorSource]),
    gauges,
    verdicts: Object.assign(queueVerdicts(judged, alerts, now), clusterVerdicts.bySubject.get(key)),
    learned: facts ? learnedOf(facts, gauges, deadLetters[0]) : {},
    baselines: facts ? baselineViews(facts) : [],
    consumerViews: facts ? consumerViews(facts, config) : [],
  };
}
