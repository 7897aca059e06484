/** Plays one fault through the engine, on a copy of its state. */
import type { Policy, Severity } from "@/lib/config/policy";
import type { Alert } from "@/lib/engine/incidents/incident";
import type { Message } from "@/lib/engine/notify/message";
import { routedTargets } from "@/lib/engine/notify/routes";
import type { EngineState } from "@/lib/engine/state";
import { type Inputs, step } from "@/lib/engine/step";
import type { Load } from "@/lib/simulator/queue";
import { Continuation } from "./continuation";
import type { PresentQueue } from "./present";

/** The first that one receiver hears at one severity. */
export interface Notification {
  receiver: string;
  kind: string;
  severity: Severity;
  /** From the first message that the fault affects. */
  afterSeconds: number;
  rule: string;
  /** It wakes somebody: the receiver is a pager or, where there is no pager, the alert is critical. */
  pages: boolean;
  /** It goes out only because nobody has acknowledged. */
  escalated: boolean;
}

export interface Played {
  notifications: Notification[];
  /** Those that the fault raised, as they last were, first first. */
  alerts: Alert[];
  /** How many more messages the queue held at the end than at the start. */
  gained: number;
}

export interface Setup {
  /** The engine's state as JSON, narrowed to the queue. */
  state: string;
  queue: PresentQueue;
  pollSeconds: number;
  inputs: Inputs;
  horizonSeconds: number;
}

/** A broker's statistics show a change about this much later than the simulator's do. */
const LAG_SECONDS = 5;
/** Polls grow rarer as time passes, which costs this share of it in precision. */
const PRECISION = 0.08;
const LONGEST_POLL_SECONDS = 60;
/** A storm's messages wait to be grouped, but no longer than this. */
const SETTLING_SECONDS = 60;

/** A change in traffic alone that has left no backlog and nothing pending by now never will. */
const STEADY_SECONDS = 300;

function notificationsIn({ receiver, at, reports }: Message, policy: Policy, startAt: number): Notification[] {
  const { kind = "", capabilities } = policy.receivers.find(({ name }) => name === receiver) ?? {};
  const hasPager = policy.receivers.some((other) => other.capabilities.pages);
  return reports.flatMap(({ reason, severity, alerts }) => {
    const rule = alerts.find(({ firedAt, ended }) => firedAt > startAt && !ended)?.rule;
    if (!rule || severity === "info" || reason === "updated" || reason === "refresh") return [];
    const pages = hasPager ? capabilities?.pages === true : severity === "critical";
    return {
      receiver,
      kind,
      severity,
      afterSeconds: Math.round((at - startAt) / 1000),
      rule,
      pages,
      escalated: reason === "unacknowledged",
    };
  });
}

export function play({ state: saved, queue, pollSeconds, inputs, horizonSeconds }: Setup, change: Partial<Load>): Played {
  const state = JSON.parse(saved) as EngineState;
  const broker = new Continuation(state, queue);
  const { subject, now: startAt } = broker;
  const depth = subject.depth;
  const isTrafficOnly = Object.keys(change).every((key) => key === "publishPerSecond");
  const [notifications, alerts] = [new Map<string, Notification>(), new Map<string, Alert>()];

  let [seconds, endSeconds, hasBegun] = [0, horizonSeconds, false];
  while (seconds < endSeconds) {
    if (!hasBegun && seconds >= LAG_SECONDS - pollSeconds / 2) {
      hasBegun = true;
      subject.set(change);
      // On a slow queue the fault counts from the next message.
      if (subject.load.publishPerSecond > 0 && subject.load.publishPerSecond * pollSeconds < 1) subject.publish(1);
    }
    const interval = Math.max(pollSeconds, Math.min(LONGEST_POLL_SECONDS, pollSeconds * Math.floor((seconds * PRECISION) / pollSeconds)));
    seconds += interval;
    const { messages, incidents } = step(state, broker.poll(interval), inputs, broker.now, { unsettled: false });
    for (const found of messages.flatMap((message) => notificationsIn(message, inputs.policy, startAt))) {
      const key = `${found.severity} ${found.receiver}`;
      if (!notifications.has(key)) notifications.set(key, found);
    }
    for (const alert of incidents.flatMap((incident) => incident.alerts)) {
      if (alert.firedAt <= startAt) continue;
      // Nothing comes after critical but escalations, and other rules' routes.
      if (alert.severity === "critical" && alerts.get(alert.key)?.severity !== "critical") {
        const waits = routedTargets(inputs.policy, alert)?.map(({ afterSeconds = 0 }) => afterSeconds) ?? [];
        const routesByRule = inputs.policy.routes.some(({ match }) => match.rule);
        const settled = seconds + SETTLING_SECONDS + Math.max(0, ...waits);
        endSeconds = routesByRule ? Math.max(endSeconds, settled) : settled;
      }
      alerts.set(alert.key, { ...alert });
    }
    const isSteady =
      Object.keys(state.alertState.active).length === 0 && subject.depth <= depth + subject.load.publishPerSecond * pollSeconds;
    if (isTrafficOnly && isSteady && seconds >= STEADY_SECONDS) break;
  }
  return { notifications: [...notifications.values()], alerts: [...alerts.values()], gained: subject.depth - depth };
}
