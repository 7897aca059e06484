import type { ActiveAlert } from "@/lib/engine/incidents/alert-state";
import { CORE_RULES, type ConsumerView, type CoreRule, type Gauge, type QueueView } from "./queue-view";
import { shedding } from "@/lib/engine/rules/queue/dead-letter-rate";
import { stuckChannels } from "@/lib/engine/rules/queue/stuck-consumer";
import type { QueueId } from "@/lib/rabbitmq/snapshot";
import type { FailureShare } from "@/lib/signals/failure-share";
import { type Context, routesOf, tuningOf } from "@/lib/engine/observe/queue/lookups";
import { type QueueFacts, factsOf } from "@/lib/engine/baselines/queue/facts";
import { follow } from "@/lib/engine/observe/queue/sampling";
import type { QueueStates, QueueState } from "@/lib/engine/observe/queue/state";
import { outlookOf } from "@/lib/engine/observe/queue/rates";
import { roleOf, takesFailures } from "@/lib/engine/observe/queue/role";
import { type Round, lookAt } from "@/lib/engine/observe/queue/observe";
import type { Tuning } from "@/lib/engine/rules/resolved-config";

type Tracks = Record<string, ActiveAlert>;

const STATES: readonly QueueView["state"][] = ["ok", "unknown", "pending", "warning", "critical"];
const MOST_CONSUMER_VIEWS = 200;

export function viewsOf(round: Round, queueStates: QueueStates, context: Context, cluster: string, now: number): QueueView[] {
  const view = (memory: QueueState, facts: QueueFacts | null): QueueView => viewOf(memory, facts, queueStates, context, cluster, now);
  const views = round.active.map(({ memory, facts }) => view(memory, facts));
  if (round.restyled.length === 0) return views;
  const resting = new Set(round.restyled);
  for (const { memory } of round.active) resting.delete(memory);
  for (const memory of round.gone) resting.delete(memory);
  for (const memory of resting)
    views.push(view(memory, queueStates.blindBecause === null ? restingFacts(memory, queueStates, context, now) : null));
  return views;
}

/** The facts of a queue that was not looked at, from a copy, so that showing it changes nothing. */
function restingFacts(memory: QueueState, queueStates: QueueStates, context: Context, now: number): QueueFacts | null {
  const copy = { ...memory, activity: memory.activity && structuredClone(memory.activity) };
  const look = lookAt(memory, now, queueStates, context);
  follow(copy, { ...look, at: now - 1000 });
  const move = follow(copy, { ...look, broken: false });
  return move && factsOf(copy, move, routesOf(context, memory), tuningOf(context, memory));
}

function stateOf(tracks: (ActiveAlert | undefined)[], known: boolean): QueueView["state"] {
  if (!tracks.some(Boolean)) return known ? "ok" : "unknown";
  const states: unknown[] = tracks.map((track) => track && (track.fired?.severity ?? "pending"));
  return STATES.findLast((state) => states.includes(state)) ?? "ok";
}

/** Work that waits for a scaler or a timetable is no cause for a second look until much of the allowance has gone. */
function isUsualWait(rule: string, { fired }: ActiveAlert, facts: QueueFacts | null): boolean {
  const absence = facts?.activity.presence.absence;
  return (
    rule === "no-consumers" &&
    !fired &&
    Boolean(facts && absence && absence.after !== "busy" && absence.waitedSeconds < facts.limits.wait * 0.6)
  );
}

const blank = (state: Gauge["state"], note: string): Gauge => ({ state, unit: "count", value: null, warning: null, critical: null, note });

function gaugeOf(id: CoreRule, facts: QueueFacts | null, { tuned }: Tuning, tracks: Tracks, blindBecause: string | null): Gauge {
  const found = tuned.find(({ rule }) => rule.id === id);
  if (!found?.rule.gauge) return blank("off", "switched off");
  if (!facts) return blank(stateOf([tracks[id]], false), blindBecause ?? "the broker gave no counts");
  const { unit, value, warning, critical, note } = found.rule.gauge(facts, found.values);
  if (found.insisted || found.rule.roles.includes(facts.role))
    return { state: stateOf([tracks[id]], facts.flow !== null), unit, value, warning, critical, note };
  return { state: "off", unit, value, warning: null, critical: null, note: `not judged on a ${facts.role} queue` };
}

/** How near the nearest signal is to its threshold, from 0 to just under 1. */
function nearness(gauges: QueueView["gauges"], facts: QueueFacts | null): number {
  const shares = CORE_RULES.map((id) => {
    const { value, warning, critical } = gauges[id];
    // Full consumers with nothing behind them are merely busy.
    const weight = id === "unacked-saturation" && !facts?.sample.ready ? 0.1 : 1;
    return (weight * (value ?? 0)) / ((warning ?? critical) || Infinity);
  });
  const most = Math.max(...shares);
  return most / (1 + most);
}

function consumerViews(facts: QueueFacts): ConsumerView[] {
  const holds = new Map(facts.activity.channelStalls.map((hold) => [hold.channel, hold]));
  const stuck = new Set(stuckChannels(facts));
  const views = (facts.consumers ?? []).map(({ tag, connection, host, prefetch, manualAck, active, lag, channel }): ConsumerView => {
    const hold = holds.get(channel ?? "");
    const unacked = facts.clients.channels.get(channel ?? "")?.unacked ?? null;
    const ackPerSecond = hold?.ackPerSecond ?? null;
    const progressAt = hold ? facts.sample.at - hold.seconds * 1000 : null;
    const label = facts.clients.connections.get(connection ?? "")?.label;
    return {
      tag,
      connection: label ?? connection,
      host,
      prefetch,
      manualAck,
      active,
      lag,
      unacked,
      ackPerSecond,
      progressAt,
      stuck: hold !== undefined && stuck.has(hold),
    };
  });
  return views.sort((a, b) => Number(b.stuck) - Number(a.stuck)).slice(0, MOST_CONSUMER_VIEWS);
}

/** Configured values are listed too; whoever shows these puts the config first. */
function learnedOf(
  { limits, activity: { habits, presence }, role }: QueueFacts,
  gauges: QueueView["gauges"],
  shed: FailureShare | undefined,
): QueueView["learned"] {
  const learned: QueueView["learned"] = { "stuck-consumer.after": limits.hold, "depth-growth.drain_interval": limits.drainInterval };
  const add = (name: string, value: number | null | undefined): void => {
    if (typeof value === "number") learned[name] = value;
  };
  add("depth-growth.warning", gauges["depth-growth"].warning);
  add("oldest-age.warning", limits.ageWarning);
  add(takesFailures(role) ? "dead-letter-rate.per_second" : "dead-letter-rate.warning", gauges["dead-letter-rate"].warning);
  if (shed) add("dead-letter-rate.baseline", shed.baseline);
  else if (habits.failures) add("message-loss.baseline", habits.failures.rejected.mean + habits.failures.dropped.mean);
  if (presence.absence) add("no-consumers.for", limits.wait);
  return learned;
}

const idsOf = (memories: (QueueState | null)[]): QueueId[] =>
  [...new Set(memories)].flatMap((memory) => (memory ? [{ vhost: memory.queue.vhost, name: memory.queue.name }] : []));

function viewOf(
  memory: QueueState,
  facts: QueueFacts | null,
  queueStates: QueueStates,
  context: Context,
  cluster: string,
  now: number,
): QueueView {
  const { queue } = memory;
  const tuning = tuningOf(context, memory);
  const routes = routesOf(context, memory);
  const tracks = context.alertState.active[memory.key] ?? {};
  const { role, reason } = roleOf(memory, routes, tuning.role);
  const gauge = (id: CoreRule): Gauge => gaugeOf(id, facts, tuning, tracks, queueStates.blindBecause);
  const gauges = {
    "depth-growth": gauge("depth-growth"),
    "unacked-saturation": gauge("unacked-saturation"),
    "oldest-age": gauge("oldest-age"),
    "dead-letter-rate": gauge("dead-letter-rate"),
  };
  const state = stateOf(
    Object.entries(tracks).map(([rule, track]) => (isUsualWait(rule, track, facts) ? undefined : track)),
    facts !== null,
  );
  const outlook = facts && outlookOf(facts);
  const counted = facts?.depthOnly ? null : facts?.flow;
  const perSecond = (what: "acked" | "redelivered" | "polls"): number | null => (counted ? counted[what] / counted.seconds : null);
  const shed = facts ? shedding(facts, {}) : [];
  const habits = facts?.activity.habits;
  const inPerSecond = outlook && (counted || queue.counters.publish !== null) ? outlook.inPerSecond : null;
  // What is wrong now comes before what has always been.
  const dormant = Object.values(tracks).every(({ alreadySo }) => alreadySo);

  return {
    cluster,
    vhost: queue.vhost,
    name: queue.name,
    at: now,
    queue,
    role,
    roleReason: reason,
    team: tuning.team?.value ?? null,
    runbook: tuning.runbook?.value ?? null,
    state,
    badness: STATES.indexOf(state) + (dormant && state !== "ok" ? 0 : nearness(gauges, facts)),
    ready: facts?.sample.ready ?? null,
    unacked: facts?.sample.unacked ?? null,
    consumers: facts?.activeConsumers ?? null,
    inPerSecond,
    outPerSecond: outlook && counted ? outlook.outPerSecond : null,
    ackPerSecond: perSecond("acked"),
    redeliverPerSecond: perSecond("redelivered"),
    getPerSecond: perSecond("polls"),
    messageBytes: habits?.messageBytes ?? null,
    capacityPerSecond: habits?.perConsumerPerSecond && facts?.activeConsumers ? habits.perConsumerPerSecond * facts.activeConsumers : null,
    depthOnly: facts?.depthOnly ?? false,
    oldestAge: role === "stream" ? null : (facts?.age ?? null),
    growth: facts &&
      outlook && {
        netPerSecond: outlook.netPerSecond,
        drainIntervalSeconds: facts.limits.drainInterval,
        growingForSeconds: facts.activity.rise.seconds,
        secondsToDrain: outlook.secondsToDrain,
        consumersNeeded: outlook.remedy?.consumers ?? null,
      },
    prefetchCeiling: facts?.ceiling === Infinity ? "unlimited" : (facts?.ceiling ?? null),
    deadLettersPerSecond: takesFailures(role)
      ? inPerSecond
      : shed.length > 0
        ? shed.reduce((sum, { perSecond }) => sum + perSecond, 0)
        : null,
    deadLettersTo: idsOf([...routes.deadLettersTo, ...routes.errorQueues]),
    deadLettersFrom: idsOf([...routes.deadLettersFrom, routes.errorSource]),
    gauges,
    learned: facts ? learnedOf(facts, gauges, shed[0]) : {},
    consumerViews: facts ? consumerViews(facts) : [],
  };
}
