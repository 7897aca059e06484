import type { Role } from "@/lib/config/policy";
import type { RuleDescription, Settings, Values } from "@/lib/config/setting";
import type { Gauge } from "@/lib/engine/views/queue-view";
import type { Holds, Verdict } from "./verdict";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";

export interface QueueRule<Declared extends Settings & Holds = Settings & Holds> extends RuleDescription {
  scope: "queue";
  settings: Declared;
  roles: readonly Role[];
  onlyIfConfigured?: true;
  /** It can breach on a queue that is empty and unchanged, which is otherwise not looked at. */
  watchesIdle?: true;
  /** `firing` lets a rule use a lower bar for recovery than for firing. */
  judge(facts: QueueFacts, values: Values<Declared>, firing: boolean): Verdict;
  /** For the core rules: the signal against its thresholds. */
  gauge?(facts: QueueFacts, values: Values<Declared>): Omit<Gauge, "state">;
}

export const defineQueueRule = <Declared extends Settings & Holds>(rule: Omit<QueueRule<Declared>, "scope">): QueueRule<Declared> => ({
  ...rule,
  scope: "queue",
});
