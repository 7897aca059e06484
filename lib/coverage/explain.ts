/** Why a fault would reach nobody, or wake nobody. */
import { escapeGlob } from "@/lib/config/glob";
import type { Policy, QueueKey } from "@/lib/config/policy";
import { place } from "@/lib/config/problem";
import { queuePolicy } from "@/lib/config/resolve";
import { matchText } from "@/lib/config/snippet";
import type { Alert } from "@/lib/engine/incidents/incident";
import { alertMatches } from "@/lib/engine/notify/match";
import type { Inputs } from "@/lib/engine/step";
import { clockTime } from "@/lib/replay/span";
import { duration } from "@/lib/text/quantities";
import type { Explanation, FaultId } from "./faults";
import type { Played, Setup } from "./play";

const entry = (name: string, rule: string): string =>
  `Add under queues: - { match: ${matchText({ name: [escapeGlob(name)] })}, rules: { ${rule} } }`;

/** The same teams and routes, with every rule at its defaults. */
const withDefaults = (policy: Policy): Policy => ({
  ...policy,
  rules: {},
  clusters: policy.clusters.map((cluster) => ({ ...cluster, rules: {} })),
  queues: policy.queues.map(({ role, ...labels }) => ({ ...labels, rules: {} })),
});

const isWorse = (alert: Alert, than: Alert[]): boolean =>
  than.every(({ severity }) => severity === "warning" && alert.severity === "critical");

/** The line of the config without which the fault would raise more than it does. */
function weakenedBy(policy: Policy, queue: QueueKey, raised: Alert[], playUnder: (policy: Policy) => Played): Explanation | null {
  const { rules, role } = queuePolicy(policy, queue);
  if (!role && Object.keys(rules).length === 0) return null;
  const missed = playUnder(withDefaults(policy)).alerts.filter((alert) => isWorse(alert, raised));
  for (const { rule } of missed) {
    const override = rules[rule];
    if (!override) continue;
    const { enabled, severity, settings } = override;
    if (!enabled.value) return { why: `${rule} is switched off at ${place(enabled.origin)}`, fix: entry(queue.name, `${rule}: on`) };
    if (severity?.value === "warning")
      return { why: `${rule} is held to warning at ${place(severity.origin)}`, fix: "Remove that severity." };
    const [setting] = Object.values(settings);
    if (setting) return { why: `${rule} would catch it, but for its settings at ${place(setting.origin)}`, fix: "Tighten or remove them." };
  }
  return role && missed.length > 0 ? { why: `${place(role.origin)} gives it the role ${role.value}`, fix: "Remove that role." } : null;
}

/** An alert fires, and still nobody is paged. */
function undelivered({ policy, silences }: Inputs, alert: Alert, isObserving: boolean): Explanation {
  const { rule, team, severity } = alert;
  if (policy.receivers.length === 0)
    return { why: `${rule} fires, but Thump has no receiver`, fix: "Set SLACK_WEBHOOK_URL, or add one under receivers." };
  if (isObserving) return { why: `${rule} fires, but the cluster's observe_for keeps it on the dashboard`, fix: "Remove observe_for." };
  const silence = silences.find(({ match }) => alertMatches(match, alert));
  if (silence) return { why: `${silence.author} has silenced it until ${clockTime(silence.endsAt)} UTC`, fix: "End that silence." };
  if (policy.maintenance.some(({ match }) => alertMatches(match, alert)))
    return { why: `${rule} fires, but in a maintenance window that never ends`, fix: "Remove that window." };
  const receiver = (policy.receivers.find(({ capabilities }) => capabilities.pages) ?? policy.receivers[0])?.name;
  const match =
    team === null ? `queue: ${JSON.stringify(escapeGlob(alert.subject.name ?? ""))}` : `team: ${JSON.stringify(escapeGlob(team))}`;
  return {
    why: `${rule} fires as ${severity}, but no route takes it to ${severity === "critical" && policy.receivers.some(({ capabilities }) => capabilities.pages) ? "a pager" : "a receiver"}`,
    fix: `Add first under routes: - { match: { ${match}, severity: ${severity} }, to: ${JSON.stringify(receiver)} }`,
  };
}

export interface Shortfall {
  fault: FaultId;
  setup: Setup;
  played: Played;
  isObserving: boolean;
  playUnder(policy: Policy): Played;
}

export function explain({ fault, setup, played, isObserving, playUnder }: Shortfall): Explanation {
  const { cluster, vhost, name, queue, depthOnly } = setup.queue.view;
  const { alerts, notifications } = played;
  const worst = alerts.find(({ severity }) => severity === "critical") ?? alerts[0];
  if (worst && (notifications.length === 0 || worst.severity === "critical")) return undelivered(setup.inputs, worst, isObserving);
  if (fault === "publisher-stops")
    return {
      why: "it stays connected, and a queue that goes quiet is no fault unless the config says so",
      fix: entry(name, "queue-silent: { for: 15m }"),
    };

  const weakened = weakenedBy(setup.inputs.policy, { cluster, vhost, name, type: queue.type }, alerts, playUnder);
  const span = duration(setup.horizonSeconds);
  if (weakened) return weakened;
  if (worst)
    return { why: `${worst.rule} stays a warning for the first ${span}`, fix: entry(name, `${worst.rule}: { severity: critical }`) };
  if (depthOnly) return { why: "the broker counts nothing that its clients do, so only depth can be judged", fix: null };
  if (fault === "one-hangs")
    return { why: "the others keep up, and its channel's figures do not single it out", fix: "Give each consumer a channel of its own." };
  return { why: `no rule fires within ${span}`, fix: null };
}
