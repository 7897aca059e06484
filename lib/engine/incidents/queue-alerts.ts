import { type Evaluation, advance, endAlert, activeAlerts, suspend } from "./alerts";
import type { Subject } from "./incident";
import { type Context, tuningOf } from "@/lib/engine/observe/queue/lookups";
import type { QueueStates } from "@/lib/engine/observe/queue/state";
import type { Round } from "@/lib/engine/observe/queue/observe";
import { type Breach, type Verdict, clear, unknown } from "@/lib/engine/rules/verdict";
import { QUEUE_RULE_IDS } from "@/lib/engine/rules/queue/registry";

/** A large or slow broker is not asked for every queue on every tick. */
const SLOWEST_LISTING_MS = 150_000;
const NO_COUNTS = unknown("the broker gave no counts for it");

/** `warning: off` leaves only what is critical; `critical: off` makes that a warning. */
const withoutLevel = (breach: Breach): Verdict => (breach.severity === "warning" ? clear() : { ...breach, severity: "warning" });

export function judgeQueues(evaluation: Evaluation, round: Round, queueStates: QueueStates, context: Context, cluster: string): void {
  const { active } = evaluation.alertState;
  for (const { memory, facts } of round.active) {
    const { key } = memory;
    const tuning = tuningOf(context, memory);
    const byRule = active[key];
    for (const { id, roles, judge, values, override, insisted } of tuning.tuned) {
      const track = byRule?.[id];
      if (facts && !insisted && !roles.includes(facts.role)) {
        if (track) endAlert(evaluation, key, id, "switched-off");
        continue;
      }
      let verdict = facts ? judge(facts, values, Boolean(track?.fired)) : NO_COUNTS;
      if (verdict.kind === "breach" && override?.settings[verdict.severity]?.value === null) verdict = withoutLevel(verdict);
      if (!track && verdict.kind !== "breach") continue;
      const subject: Subject = track?.subject ?? { kind: "queue", cluster, vhost: memory.queue.vhost, name: memory.queue.name };
      advance(evaluation, {
        key,
        subject,
        rule: id,
        verdict,
        holds: values,
        override,
        team: tuning.team?.value ?? null,
        runbook: tuning.runbook?.value ?? null,
      });
    }
  }

  for (const { key, rule, track } of activeAlerts(evaluation.alertState)) {
    if (track.judgedAt === evaluation.now || !QUEUE_RULE_IDS.has(rule)) continue;
    const memory = queueStates.queues[key];
    if (!memory && queueStates.connectedAt !== null) endAlert(evaluation, key, rule, "deleted");
    else if (memory && !tuningOf(context, memory).tuned.some((tuned) => tuned.id === rule)) endAlert(evaluation, key, rule, "switched-off");
    else if (queueStates.blindBecause !== null) suspend(evaluation, rule, track, queueStates.blindBecause);
    else if (!memory || memory.absences > 0 || evaluation.now - memory.listedAt > SLOWEST_LISTING_MS)
      suspend(evaluation, rule, track, "the broker did not list it");
  }
}
