import { type EffectiveRule, effectiveRules } from "@/lib/config/effective";
import type { Policy } from "@/lib/config/policy";
import type { QueueKey } from "@/lib/config/resolve";
import { CORE_RULES, type QueueView } from "./queue-view";
import { queueMissing } from "@/lib/engine/rules/queue/queue-missing";
import { QUEUE_RULES } from "@/lib/engine/rules/queue/registry";
import { RULES } from "@/lib/engine/rules/registry";
import type { QueueType } from "@/lib/rabbitmq/snapshot";
import { tuner } from "@/lib/engine/rules/resolved-config";

export interface AppliedRule extends EffectiveRule {
  /** Null where it judges this queue. */
  idleBecause: string | null;
}

const isCore = ({ id }: EffectiveRule): number => Number(CORE_RULES.some((core) => core === id));

/** Each rule's thresholds on one queue, and whether it acts there; the core rules first. `view` is null for a queue not yet seen. */
export function appliedRules(policy: Policy, queue: QueueKey, view: QueueView | null): AppliedRule[] {
  const tuning = tuner(policy, queue.cluster)({ ...queue, type: queue.type as QueueType });
  const role = tuning.role?.value ?? view?.role;

  function idleBecause({ id, offAt }: EffectiveRule): string | null {
    if (offAt) return "switched off";
    const found = tuning.tuned.find(({ rule }) => rule.id === id);
    const optional = id === queueMissing.id || QUEUE_RULES.some((rule) => rule.id === id);
    if (!found) return optional && !tuning.rules[id] ? "runs only where the config names it" : null;
    return !role || found.insisted || found.rule.roles.includes(role) ? null : `not for a ${role} queue`;
  }

  return effectiveRules(policy, RULES, queue, view?.learned ?? {})
    .sort((one, other) => isCore(other) - isCore(one))
    .map((rule) => ({ ...rule, idleBecause: idleBecause(rule) }));
}
