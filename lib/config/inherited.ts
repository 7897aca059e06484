/** Contradictions between an entry and the general rules below it. They do not stop a load, so only `thump check` reports them. */
import type { Policy, RuleOverrides } from "./policy";
import { type ConfigProblem, place } from "./problem";
import { writeQuantity } from "./quantity";
import { clusterRules } from "./resolve";
import { warnsTooLate } from "./rules-schema";
import { matchesAny } from "./glob";
import type { RuleDescription } from "./setting";

function clash(rule: RuleDescription, below: RuleOverrides, above: RuleOverrides): ConfigProblem[] {
  const own = above[rule.id];
  const { warning, critical } = { ...below[rule.id]?.settings, ...own?.settings };
  const unit = rule.settings.warning?.unit;
  const origin = (own?.settings.warning ?? own?.settings.critical)?.origin;
  if (!origin || !unit || !warning?.value || !critical?.value || !warnsTooLate(rule, warning.value, critical.value)) return [];
  const [early, late] = [warning, critical].map(({ value, origin }) => `${writeQuantity(unit, value ?? 0)}, ${place(origin)}`);
  return [{ origin, message: `${rule.id}.warning (${early}) is past critical (${late}); set both here` }];
}

export function inheritedContradictions(policy: Policy, rules: readonly RuleDescription[]): ConfigProblem[] {
  const ordered = rules.filter(({ settings }) => settings.warning && settings.critical);
  return policy.clusters.flatMap(({ name, rules: own }) => {
    const general = clusterRules(policy, name);
    const entries = policy.queues.filter(({ match }) => matchesAny(match.value.cluster, name));
    return ordered.flatMap((rule) => {
      // Another entry may supply the other value for the same queues, which only the broker's queues could settle.
      const setters = (key: string): number => entries.filter((entry) => entry.rules[rule.id]?.settings[key]).length;
      const splitOverEntries = setters("warning") > 0 && setters("critical") > 0;
      return [
        ...clash(rule, policy.rules, own),
        ...(splitOverEntries ? [] : entries.flatMap((entry) => clash(rule, general, entry.rules))),
      ];
    });
  });
}

/** The same, for what all its entries together make of one real queue. */
export const contradictionsIn = (resolved: RuleOverrides, rules: readonly RuleDescription[]): ConfigProblem[] =>
  rules.flatMap((rule) => clash(rule, {}, resolved));
