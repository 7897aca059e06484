import type { RuleOverride } from "@/lib/config/policy";
import { type Alert, CATCHING_UP, type Ending, type Subject, alertKey } from "./incident";
import type { AlertState, ActiveAlert } from "./alert-state";
import type { Breach, Verdict } from "@/lib/engine/rules/verdict";

/** One rule's say on one subject, with the config that applies there. */
export interface Judgement {
  key: string;
  subject: Subject;
  rule: string;
  verdict: Verdict;
  holds: { for: number; clear_for: number };
  override: RuleOverride | undefined;
  team: string | null;
  runbook: string | null;
}

/** A breach that has outlasted its hold and needs an incident. */
export interface Due {
  key: string;
  track: ActiveAlert;
  alert: Alert;
}

/** The alerts during one tick. */
export interface Evaluation {
  alertState: AlertState;
  now: number;
  /** Those that are firing, by alert key. */
  firing: ReadonlyMap<string, Alert>;
  due: Due[];
}

const NONE_FIRING: Evaluation["firing"] = new Map();

export function startEvaluation(alertState: AlertState, now: number): Evaluation {
  if (alertState.incidents.length === 0) return { alertState, now, firing: NONE_FIRING, due: [] };
  const firing = new Map<string, Alert>();
  for (const { alerts } of alertState.incidents) for (const alert of alerts) if (!alert.ended) firing.set(alert.key, alert);
  return { alertState, now, firing, due: [] };
}

/** Polls jitter, and a hold of one poll should not take two for it. */
const JITTER_MS = 1500;

/** Moves an alert on: pending while it breaches, firing once that has lasted, and ended once it has been clear for long enough. */
export function advance(evaluation: Evaluation, judgement: Judgement): void {
  const { key, rule, verdict, holds } = judgement;
  const { now } = evaluation;
  const track = evaluation.alertState.active[key]?.[rule];
  if (verdict.kind === "breach" && !isFreshStart(track, judgement, verdict, now)) return advanceBreach(evaluation, judgement, verdict);
  if (!track) return;
  if (verdict.kind === "unknown") return suspend(evaluation, rule, track, verdict.reason);
  track.judgedAt = now;
  track.clearSince ??= now;
  const alert = evaluation.firing.get(alertKey(rule, track.subject));
  if (alert) Object.assign(alert, { unknownBecause: null, diagnosis: { ...alert.diagnosis, timeLeft: null } });
  if (!track.fired || now - track.clearSince >= holds.clear_for * 1000 - JITTER_MS) endAlert(evaluation, key, rule, "recovered");
}

function hasHeld({ holds, override }: Judgement, breach: Breach, since: number, now: number): boolean {
  const holdSeconds = override?.settings.for ? holds.for : (breach.holdSeconds ?? holds.for);
  return now - since >= holdSeconds * 1000 - Math.min(JITTER_MS, holdSeconds * 250);
}

/** The rule says that this breach began after the last one was over, so it is not the old one going on. */
function isFreshStart(track: ActiveAlert | undefined, judgement: Judgement, breach: Breach, now: number): boolean {
  const { since } = breach;
  return (
    typeof track?.clearSince === "number" && since !== undefined && since >= track.clearSince && !hasHeld(judgement, breach, since, now)
  );
}

function advanceBreach(evaluation: Evaluation, judgement: Judgement, breach: Breach): void {
  const { key, subject, rule, override, team, runbook } = judgement;
  const { alertState, now } = evaluation;
  const track = ((alertState.active[key] ??= {})[rule] ??= {
    subject,
    since: now,
    judgedAt: now,
    clearSince: null,
    alreadySo: true,
    fired: null,
  });
  track.judgedAt = now;
  track.clearSince = null;
  // Once it has paged, it does not go quiet again.
  track.alreadySo = (breach.alreadySo ?? false) && (!track.fired || track.alreadySo);
  const since = breach.since ?? track.since;
  if (!track.fired && !hasHeld(judgement, breach, since, now)) return;

  const severity = track.alreadySo ? "warning" : (override?.severity?.value ?? breach.severity);
  const news = { team, runbook, unknownBecause: null, diagnosis: breach.describe() };
  const alert = evaluation.firing.get(alertKey(rule, subject));
  if (!alert || !track.fired) {
    evaluation.due.push({
      key,
      track,
      alert: { key: alertKey(rule, subject), rule, subject, severity, since, firedAt: now, ended: null, ...news },
    });
    return;
  }
  if (news.diagnosis.cause === CATCHING_UP) track.worst ??= alert.diagnosis;
  else delete track.worst;
  Object.assign(alert, news);
  if (severity === "critical") alert.severity = severity;
  Object.assign(track.fired, { severity: alert.severity, cause: alert.diagnosis.cause });
}

/** What Thump cannot see neither fires nor resolves: both timers stand still. */
export function suspend({ firing, now }: Evaluation, rule: string, track: ActiveAlert, reason: string): void {
  const blindMs = now - track.judgedAt;
  track.judgedAt = now;
  if (!track.fired) track.since += blindMs;
  if (track.clearSince !== null) track.clearSince += blindMs;
  const alert = firing.get(alertKey(rule, track.subject));
  if (alert) alert.unknownBecause = reason;
}

export function endAlert({ alertState, firing, now }: Evaluation, key: string, rule: string, how: Ending): void {
  const byRule = alertState.active[key];
  const track = byRule?.[rule];
  if (!byRule || !track) return;
  const alert = firing.get(alertKey(rule, track.subject));
  if (alert) Object.assign(alert, { ended: { at: now, how }, unknownBecause: null, diagnosis: track.worst ?? alert.diagnosis });
  delete byRule[rule];
  if (Object.keys(byRule).length === 0) delete alertState.active[key];
}

export function activeAlerts({ active }: AlertState): { key: string; rule: string; track: ActiveAlert }[] {
  const all = [];
  for (const key in active) for (const [rule, track] of Object.entries(active[key] ?? {})) all.push({ key, rule, track });
  return all;
}
