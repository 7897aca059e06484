/** The life of one alert: pending while it breaches, firing once that has lasted, and ended once it has been clear for long enough. */
import type { QueuePolicy } from "@/lib/config/resolve";
import { type ServiceEntry, ownershipOf } from "@/lib/config/services";
import { LONGEST_EXCUSE_SECONDS } from "@/lib/engine/baselines/queue/limits";
import type { Diagnosis } from "@/lib/engine/rules/description";
import { isFiring } from "@/lib/engine/rules/needs";
import { subjectKey } from "@/lib/engine/rules/subject";
import type { Breach, Verdict } from "@/lib/engine/rules/verdict";
import { POLL_JITTER_SECONDS } from "@/lib/signals/timing";
import type { ActiveAlert, AlertState } from "./alert-state";
import { flappingClearSeconds, forgetOldRecoveries, isFlapping, noteBreach, noteRecovery } from "./flapping";
import { type Alert, CATCHING_UP, type Ending, type Subject, alertKey } from "./incident";

/** One rule's verdict on one subject, with the config that applies there. */
export interface Judgement {
  key: string;
  subject: Subject;
  rule: string;
  verdict: Verdict<Diagnosis>;
  lacked: readonly string[] | undefined;
  durations: { for: number; clear_for: number };
  config: QueuePolicy;
  services: readonly string[];
  /** Asked once, as it fires: the sentence that names the change just before it began. */
  precededBy?(since: number): string | null;
  /** The fault is over, and the alert is open only for the backlog that it left. */
  recovering?: boolean;
  /** How bad it is now: the share that fails, or else the age of the queue's oldest message. */
  extent?: number;
}

/** A breach that has outlasted its `for` and needs an incident. */
export interface Due {
  key: string;
  active: ActiveAlert;
  alert: Alert;
}

/** The alerts during one tick. */
export interface Evaluation {
  alertState: AlertState;
  now: number;
  /** Those that are firing, by alert key. */
  firing: Map<string, Alert>;
  due: Due[];
  serviceEntries: readonly ServiceEntry[];
}

const NONE_FIRING: Evaluation["firing"] = new Map();

export function startEvaluation(alertState: AlertState, now: number, serviceEntries: readonly ServiceEntry[] = []): Evaluation {
  forgetOldRecoveries(alertState, now);
  if (alertState.incidents.length === 0) return { alertState, now, firing: NONE_FIRING, due: [], serviceEntries };
  const firing = new Map<string, Alert>();
  for (const { alerts } of alertState.incidents) for (const alert of alerts) if (!alert.ended) firing.set(alert.key, alert);
  return { alertState, now, firing, due: [], serviceEntries };
}

export function advance(evaluation: Evaluation, judgement: Judgement): void {
  const { key, rule, verdict, durations, config } = judgement;
  const { now } = evaluation;
  const active = evaluation.alertState.active[key]?.[rule];
  if (verdict.kind === "breach" && !isFreshStart(active, judgement, verdict, now)) return advanceBreach(evaluation, judgement, verdict);
  if (!active) return;
  if (verdict.kind === "unknown") return suspend(evaluation, rule, active, verdict.reason);
  active.judgedAt = now;
  active.clearSince ??= now;
  const alert = evaluation.firing.get(alertKey(rule, active.subject));
  if (alert)
    Object.assign(alert, {
      unknownBecause: null,
      recovering: "clear",
      worst: active.worst,
      diagnosis: { ...alert.diagnosis, timeLeft: null },
    });
  const clearSeconds = (now - active.clearSince) / 1000 + POLL_JITTER_SECONDS;
  if ((active.fired || active.expected) && clearSeconds < durations.clear_for) return;
  if (active.fired && !config.rules[rule]?.settings.clear_for && clearSeconds < flappingClearSeconds(active)) active.keptOpen = "clear";
  else recover(evaluation, key, rule, active);
}

function recover(evaluation: Evaluation, key: string, rule: string, active: ActiveAlert): void {
  noteRecovery(evaluation.alertState, key, rule, active);
  endAlert(evaluation, key, rule, "recovered");
}

/** Ends the alerts on a subject that are open only because they are flapping. */
export function endKeptOpen(evaluation: Evaluation, key: string): void {
  for (const [rule, active] of Object.entries(evaluation.alertState.active[key] ?? {}))
    if (active.keptOpen) recover(evaluation, key, rule, active);
}

/** How long a breach must last before it fires. */
export const forSecondsOf = ({ rule, durations, config }: Pick<Judgement, "rule" | "durations" | "config">, breach: Breach): number =>
  config.rules[rule]?.settings.for ? durations.for : (breach.forSeconds ?? durations.for);

/** Polls jitter, and a `for` of one poll should not take two because of it. */
function hasLasted(judgement: Judgement, breach: Breach, since: number, now: number): boolean {
  const forSeconds = forSecondsOf(judgement, breach);
  return (now - since) / 1000 >= forSeconds - Math.min(POLL_JITTER_SECONDS, forSeconds / 4);
}

/** The rule says that this breach began after the last one was over, so it is not the old one going on. */
function isFreshStart(active: ActiveAlert | undefined, judgement: Judgement, breach: Breach, now: number): boolean {
  const { since } = breach;
  if (typeof active?.clearSince !== "number" || since === undefined) return false;
  return since >= active.clearSince && !hasLasted(judgement, breach, since, now);
}

function noteIfWorst(active: ActiveAlert, { extent = 0 }: Judgement, diagnosis: Diagnosis): void {
  // A rule still breaches for a poll or two after the fault is over, and the figures of that time are not the fault's.
  const isEasing = extent < (active.worstExtent ?? 0) * 0.9;
  active.worstExtent = Math.max(active.worstExtent ?? 0, extent);
  if (!isEasing) active.worst = diagnosis;
}

function advanceBreach(evaluation: Evaluation, judgement: Judgement, breach: Breach<Diagnosis>): void {
  const { key, subject, rule, config, lacked, recovering, services } = judgement;
  const { alertState, now } = evaluation;
  const byRule = (alertState.active[key] ??= {});
  const active = (byRule[rule] ??= { subject, since: now, judgedAt: now, clearSince: null, alreadySo: true, fired: null });
  active.judgedAt = now;
  if (active.keptOpen === "clear") Object.assign(active, { keptOpen: "pending", since: now });
  const since = breach.since ?? active.since;
  if (active.keptOpen && !hasLasted(judgement, breach, since, now)) return;
  delete active.keptOpen;
  noteBreach(alertState, key, rule, active, now);
  active.clearSince = null;
  active.lacked = lacked?.length ? lacked : undefined;
  // Once it has paged, it does not go quiet again.
  active.alreadySo = (breach.alreadySo ?? false) && (!active.fired || active.alreadySo);
  const { expected } = active;
  if (expected && now < expected.until && (expected.severity === "critical" || breach.severity === "warning")) return;
  delete active.expected;
  if (!active.fired && !hasLasted(judgement, breach, since, now)) return;

  const severity = active.alreadySo ? "warning" : (config.rules[rule]?.severity?.value ?? breach.severity);
  const alert = evaluation.firing.get(alertKey(rule, subject));
  const owner = ownershipOf(evaluation.serviceEntries, services);
  const precededBy = alert ? alert.precededBy : judgement.precededBy?.(since);
  const diagnosis = breach.describe();
  const latest = {
    team: config.team?.value ?? owner.team,
    runbook: config.runbook?.value ?? owner.runbook,
    ...(services.length > 0 && { services }),
    ...(precededBy && { precededBy }),
    unknownBecause: null,
    diagnosis: precededBy ? { ...diagnosis, summary: `${diagnosis.summary} ${precededBy}` } : diagnosis,
    ...(isFlapping(active) && { flapping: true as const }),
  };
  const catchingUp = recovering || latest.diagnosis.cause === CATCHING_UP;
  if (catchingUp) active.worst ??= alert?.diagnosis;
  else noteIfWorst(active, judgement, latest.diagnosis);
  if (!alert || !active.fired) {
    // A fault of another kind is news, and must not slip into an incident that people have come to ignore.
    if (!isFlapping(active)) endKeptOpen(evaluation, key);
    evaluation.due.push({
      key,
      active,
      alert: { key: alertKey(rule, subject), rule, subject, severity, since, firedAt: now, ended: null, ...latest },
    });
    return;
  }
  Object.assign(alert, latest);
  delete alert.recovering;
  delete alert.worst;
  if (catchingUp) Object.assign(alert, { recovering: "backlog", worst: active.worst });
  if (severity === "critical") alert.severity = severity;
  Object.assign(active.fired, { severity: alert.severity, cause: alert.diagnosis.cause });
}

/** What Thump cannot see neither fires nor resolves: both timers stand still. */
export function suspend({ firing, now }: Evaluation, rule: string, active: ActiveAlert, reason: string): void {
  const blindMs = now - active.judgedAt;
  active.judgedAt = now;
  if (!isFiring(active)) active.since += blindMs;
  if (active.clearSince !== null) active.clearSince += blindMs;
  const alert = firing.get(alertKey(rule, active.subject));
  if (alert) alert.unknownBecause = reason;
}

export function endAlert({ alertState, firing, now }: Evaluation, key: string, rule: string, how: Ending): void {
  const byRule = alertState.active[key];
  const active = byRule?.[rule];
  if (!byRule || !active) return;
  const alert = firing.get(alertKey(rule, active.subject));
  if (alert) {
    Object.assign(alert, {
      ended: { at: now, how },
      unknownBecause: null,
      diagnosis: { ...(active.worst ?? alert.diagnosis), timeLeft: null },
    });
    delete alert.recovering;
    delete alert.worst;
  }
  delete byRule[rule];
  if (Object.keys(byRule).length === 0) delete alertState.active[key];
}

export function endAsExpected({ alertState, firing, now }: Evaluation, alert: Alert): void {
  firing.delete(alert.key);
  const active = alertState.active[subjectKey(alert.subject)]?.[alert.rule];
  Object.assign(alert, { ended: { at: now, how: "expected" }, unknownBecause: null, diagnosis: active?.worst ?? alert.diagnosis });
  if (active) Object.assign(active, { fired: null, expected: { severity: alert.severity, until: now + LONGEST_EXCUSE_SECONDS * 1000 } });
  delete active?.worst;
  delete active?.keptOpen;
}
