import type { Role, RuleOverride } from "@/lib/config/policy";
import type { RuleDescription, Settings, Values } from "@/lib/config/setting";
import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import type { Learnable } from "@/lib/engine/baselines/queue/stretches";
import type { Baseline } from "@/lib/signals/baseline";
import type { QueueDescription } from "./description";
import type { Needs, QueueNeed } from "./needs";
import type { Durations, Measure, Verdict } from "./verdict";

export type QueueVerdict = Verdict<QueueDescription>;

export interface RuleInput<Declared extends Settings> {
  /** The rule's own settings, as they apply to this queue. */
  values: Values<Declared>;
  /** Those of them that the config gives, where a default or a learned value is not the same thing. */
  configured: RuleOverride["settings"];
  /** Lets a rule use a lower bar for recovery than for firing. */
  firing: boolean;
  /** Of what it `learns`, once there has been a value. */
  baseline: Baseline | undefined;
  /** How long a message may wait on this queue. */
  deadlineSeconds: number | null;
}

export interface QueueRule<Declared extends Settings & Durations = Settings & Durations, Measured extends Measure = Measure>
  extends RuleDescription, Needs<QueueNeed> {
  scope: "queue";
  settings: Declared;
  /** What `measure` measures, as a heading: "Oldest message". */
  quantity: string;
  roles: readonly Role[];
  onlyIfConfigured?: true;
  /** It can breach on a queue that is empty and unchanged, which is otherwise not sampled. */
  watchesIdle?: true;
  /** Its fault stops work, so its alert stays open until the backlog that built up has gone too. */
  leavesBacklog?: true;
  learns?: Learnable;
  measure(facts: QueueFacts, input: RuleInput<Declared>): Measured;
  /** Called only when the rule has all that it needs. */
  judge(facts: QueueFacts, measured: Measured, input: RuleInput<Declared>): QueueVerdict;
}

export const defineQueueRule = <Declared extends Settings & Durations, Measured extends Measure>(
  rule: Omit<QueueRule<Declared, Measured>, "scope">,
): QueueRule<Declared, Measured> => ({ ...rule, scope: "queue" });
