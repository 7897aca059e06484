/** Moves the alerts of the queue rules on by one poll. */
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { isHeldUpBySlowJobs } from "@/lib/engine/baselines/queue/pace";
import { isAtStandstill } from "@/lib/engine/observe/queue/observation";
import type { QueueState, QueueStates } from "@/lib/engine/observe/queue/state";
import type { Diagnosis, QueueDescription } from "@/lib/engine/rules/description";
import type { QueueResult } from "@/lib/engine/rules/evaluate-queue";
import { isFiring } from "@/lib/engine/rules/needs";
import { QUEUE_RULE_IDS } from "@/lib/engine/rules/queue/registry";
import type { QueueConfig, ResolvedConfig } from "@/lib/engine/rules/resolved-config";
import { queueSubject } from "@/lib/engine/rules/subject";
import { breach, clear } from "@/lib/engine/rules/verdict";
import { SMALLEST_BACKLOG } from "@/lib/signals/growth";
import { SLOWEST_LISTING_SECONDS } from "@/lib/signals/timing";
import { depthOf } from "@/lib/signals/window";
import { type ActiveAlert, activeAlerts } from "./alert-state";
import { type Evaluation, advance, endAlert, suspend } from "./alerts";
import { withHarm } from "./harm";
import { inhibitsOnQueue } from "./inhibition";

/** A rule's result, and what the queue's other alerts make of it. */
export interface QueueOutcome extends QueueResult {
  inhibitedBy?: string;
  /** The fault is over, and the alert is open only for the backlog that it left. */
  recovering?: true;
}

export interface JudgedQueue {
  state: QueueState;
  config: QueueConfig;
  /** Null where the broker gave no counts. */
  facts: QueueFacts | null;
  outcomes: QueueOutcome[];
}

/** The diagnose stage, which comes after this one and is handed in. */
export interface Diagnoser {
  diagnose(facts: QueueFacts, description: QueueDescription, deadlineSeconds: number | null): Diagnosis;
  precededBy(facts: QueueFacts, since: number): string | null;
}

type Alerts = Record<string, ActiveAlert> | undefined;

/** One that was already so never pages, so it goes on inhibiting after it has fired. */
function isPending({ rule, verdict }: QueueResult, alerts: Alerts): boolean {
  const active = alerts?.[rule.id];
  return verdict.kind === "pending" || (verdict.kind === "breach" && (!isFiring(active) || Boolean(active?.alreadySo)));
}

function inhibitorOf({ rule, measure }: QueueResult, { facts, outcomes }: JudgedQueue, alerts: Alerts): string | undefined {
  if (!facts || !measure || isFiring(alerts?.[rule.id])) return undefined;
  const inhibits = (source: QueueResult): boolean => inhibitsOnQueue(source.rule.id, !isPending(source, alerts), rule.id, facts, measure);
  return outcomes.find((source) => ["pending", "breach"].includes(source.verdict.kind) && inhibits(source))?.rule.id;
}

/** A few messages are no backlog once work moves again. Until it does, the same fault may only be between two of its turns. */
function backlogRemains(facts: QueueFacts, since: number): boolean {
  const { baselines, sample } = facts;
  // What passed for a stall may be a slowdown, whose backlog is still building.
  if (isHeldUpBySlowJobs(facts)) return true;
  if (!baselines.backlog) return false;
  return depthOf(sample) - baselines.backlog.fromDepth >= SMALLEST_BACKLOG || isAtStandstill(facts, (sample.at - since) / 1000);
}

/** An incident stays open until the fault and its backlog are both gone, so its last alert waits for the backlog. */
function isRecovering({ rule, verdict }: QueueResult, { facts, outcomes }: JudgedQueue, alerts: Alerts): boolean {
  const active = alerts?.[rule.id];
  if (!facts || !rule.rule.leavesBacklog || !active?.fired || active.alreadySo || verdict.kind === "unknown") return false;
  // A backlog that began after the fault was over is not the fault's.
  if (active.clearSince !== null || !backlogRemains(facts, active.since)) return false;
  return !outcomes.some((other) => other.verdict.kind === "breach" && isFiring(alerts?.[other.rule.id]));
}

const INHIBITED = clear("it gives way to another rule");
const BACKLOG_REMAINS = breach("warning", (): QueueDescription => ({ figures: [] }));

function advanceQueue(evaluation: Evaluation, queue: JudgedQueue, cluster: string, { diagnose, precededBy }: Diagnoser): void {
  const { state, config, facts, outcomes } = queue;
  const { key } = state;
  const alerts = evaluation.alertState.active[key];
  for (const id in alerts)
    if (QUEUE_RULE_IDS.has(id) && !outcomes.some(({ rule }) => rule.id === id)) endAlert(evaluation, key, id, "switched-off");

  for (const outcome of outcomes) {
    const { rule, lacked } = outcome;
    const active = alerts?.[rule.id];
    if (outcome.verdict.kind === "breach") outcome.inhibitedBy = inhibitorOf(outcome, queue, alerts);
    else if (!active) continue;
    else if (isRecovering(outcome, queue, alerts)) outcome.recovering = true;
    if (outcome.verdict.kind === "breach" && facts && !active?.expected) outcome.verdict = withHarm(outcome.verdict, facts, rule, config);
    const said = outcome.inhibitedBy ? INHIBITED : outcome.recovering ? BACKLOG_REMAINS : outcome.verdict;
    // Without facts every verdict is unknown.
    const verdict =
      said.kind !== "breach" ? said : facts && { ...said, describe: () => diagnose(facts, said.describe(), config.deadlineSeconds) };
    if (!verdict) continue;
    const subject = active?.subject ?? { ...queueSubject(state.queue), cluster };
    advance(evaluation, {
      key,
      subject,
      rule: rule.id,
      verdict,
      lacked,
      durations: rule.values,
      config,
      recovering: outcome.recovering,
      services: facts?.services ?? [],
      precededBy: (since) => facts && precededBy(facts, since),
      extent: outcome.measure && "failures" in outcome.measure ? (outcome.measure.value ?? 0) : facts?.age.seconds,
    });
  }
}

/** The alerts on queues that this poll did not judge. */
function advanceUnjudged(evaluation: Evaluation, states: QueueStates, config: ResolvedConfig): void {
  for (const { key, rule, active } of activeAlerts(evaluation.alertState)) {
    if (active.judgedAt === evaluation.now || !QUEUE_RULE_IDS.has(rule)) continue;
    const state = states.queues[key];
    if (!state && states.connectedAt !== null) endAlert(evaluation, key, rule, "deleted");
    else if (state && !config.of(state).enabled.some(({ id }) => id === rule)) endAlert(evaluation, key, rule, "switched-off");
    else if (states.blindBecause !== null) suspend(evaluation, rule, active, states.blindBecause);
    else if (!state || state.absences > 0 || evaluation.now - state.listedAt > SLOWEST_LISTING_SECONDS * 1000)
      suspend(evaluation, rule, active, "the broker did not list it");
  }
}

export function advanceQueueAlerts(
  evaluation: Evaluation,
  judged: JudgedQueue[],
  states: QueueStates,
  config: ResolvedConfig,
  diagnoser: Diagnoser,
): void {
  for (const queue of judged) advanceQueue(evaluation, queue, config.cluster, diagnoser);
  advanceUnjudged(evaluation, states, config);
}
