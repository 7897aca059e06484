import { DEFAULT_REMINDER_SECONDS } from "@/lib/config/delivery";
import type { Policy } from "@/lib/config/policy";
import type { Alert } from "@/lib/engine/incidents/incident";
import { alertMatches } from "./match";

/** One way in which an alert reaches a receiver. */
export interface Target {
  receiver: string;
  remindSeconds: number | null;
  /** Set for an escalation: how long the incident must go unacknowledged first. */
  afterSeconds?: number;
}

/** Where the routes send an alert; null if none matches it. */
export function routedTargets({ routes }: Policy, alert: Alert): Target[] | null {
  let targets: Target[] | null = null;
  for (const { match, to, remind: remindSeconds, escalate, final } of routes) {
    if (!alertMatches(match, alert)) continue;
    targets ??= [];
    for (const receiver of to) targets.push({ receiver, remindSeconds });
    for (const receiver of escalate?.to ?? []) targets.push({ receiver, remindSeconds, afterSeconds: escalate?.after });
    if (final) break;
  }
  return targets;
}

/** An alert that no route matches goes to the receivers that no route names or, failing those, to everyone but escalations. */
export function fallbackTargets({ routes, receivers }: Policy, alert: Alert): Target[] {
  const willing = receivers.filter((receiver) => alert.severity === "critical" || !receiver.capabilities.pages);
  const routed = willing.filter(({ name }) => routes.some(({ to }) => to.includes(name)));
  const spare = willing.filter(({ name }) => !routes.some(({ to, escalate }) => to.includes(name) || escalate?.to.includes(name)));
  const chosen = [spare, routed, willing].find((group) => group.length > 0) ?? [];
  return chosen.map(({ name }) => ({ receiver: name, remindSeconds: DEFAULT_REMINDER_SECONDS }));
}
