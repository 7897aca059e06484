import type { Policy, RuleOverride, RuleOverrides } from "@/lib/config/policy";
import { type QueuePolicy, matchingEntries, queuePolicy, valuesOf } from "@/lib/config/resolve";
import type { Values } from "@/lib/config/setting";
import { QUEUE_RULES } from "./queue/registry";
import type { Queue } from "@/lib/rabbitmq/snapshot";
import type { QueueRule } from "./queue-rule";

/** Rules differ in shape, which makes their fields slow to read at every poll of every queue. These copies are all alike. */
interface TunedRule extends Pick<QueueRule, "id" | "roles" | "judge"> {
  rule: QueueRule;
  values: Values<QueueRule["settings"]>;
  override: RuleOverride | undefined;
  /** An entry that names this very queue sets the rule, which then applies whatever the queue's role. */
  insisted: boolean;
}

/** The config as it applies to one queue. */
export interface Tuning extends QueuePolicy {
  /** Those that are switched on. */
  tuned: TunedRule[];
  /** Some rule can breach while the queue is empty and unchanged. */
  watchesIdle: boolean;
}

function tune(rules: RuleOverrides, insisted: string[]): TunedRule[] {
  return QUEUE_RULES.filter(({ id, onlyIfConfigured }) => rules[id]?.enabled.value ?? !onlyIfConfigured).map((rule) => ({
    id: rule.id,
    roles: rule.roles,
    judge: rule.judge,
    rule,
    values: valuesOf(rule.settings, rules[rule.id]),
    override: rules[rule.id],
    insisted: insisted.includes(rule.id),
  }));
}

/** Gives a look-up under which queues that are configured alike share one `Tuning`. */
export function tuner(policy: Policy, cluster: string): (queue: Pick<Queue, "vhost" | "name" | "type">) => Tuning {
  const shared = new Map<string, Tuning>();
  return ({ vhost, name, type }) => {
    const key = { cluster, vhost, name, type };
    const resolved = queuePolicy(policy, key);
    const insisted = matchingEntries(policy, key).flatMap(({ match, rules }) =>
      match.value.name?.includes(name) ? Object.keys(rules) : [],
    );
    const likeness = JSON.stringify([resolved, insisted]);
    let tuning = shared.get(likeness);
    if (!tuning) {
      const tuned = tune(resolved.rules, insisted);
      shared.set(likeness, (tuning = { ...resolved, tuned, watchesIdle: tuned.some(({ rule }) => rule.watchesIdle) }));
    }
    return tuning;
  };
}
