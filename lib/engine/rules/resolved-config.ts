/** The config as it applies to one cluster and to each of its queues. It follows from the policy, so it is not stored. */
import type { Policy, RuleOverride, RuleOverrides } from "@/lib/config/policy";
import { type QueueKey, type QueuePolicy, clusterRules, applyingEntries, queuePolicy, valuesOf } from "@/lib/config/resolve";
import type { ServiceEntry } from "@/lib/config/services";
import type { Values } from "@/lib/config/setting";
import type { Learnables } from "@/lib/engine/baselines/queue/stretches";
import type { QueueState } from "@/lib/engine/observe/queue/state";
import type { QueueRule } from "./queue-rule";
import { QUEUE_RULES } from "./queue/registry";

/** Rules differ in shape, which makes their fields slow to read at every poll of every queue. These copies all have one shape. */
export interface ConfiguredRule extends Pick<QueueRule, "id" | "roles" | "needs" | "measure" | "judge"> {
  rule: QueueRule;
  values: Values<QueueRule["settings"]>;
  override: RuleOverride | undefined;
  /** An entry with this queue's exact name sets the rule, which then applies whatever the queue's role. */
  appliesToAnyRole: boolean;
}

export interface QueueConfig extends QueuePolicy {
  /** The queue rules that are switched on. */
  enabled: ConfiguredRule[];
  learnables: Learnables;
  /** Some rule can breach while the queue is empty and unchanged. */
  watchesIdle: boolean;
  /** How long a message may wait. Users set it as the critical age. */
  deadlineSeconds: number | null;
}

function queueConfig(resolved: QueuePolicy, setByName: string[]): QueueConfig {
  const { rules } = resolved;
  const on = QUEUE_RULES.filter(({ id, onlyIfConfigured }) => rules[id]?.enabled.value ?? !onlyIfConfigured);
  const age = rules["oldest-age"];
  return {
    ...resolved,
    enabled: on.map((rule) => {
      const { id, roles, needs, measure, judge, settings } = rule;
      const override = rules[id];
      return {
        id,
        roles,
        needs,
        measure,
        judge,
        rule,
        values: valuesOf(settings, override),
        override,
        appliesToAnyRole: setByName.includes(id),
      };
    }),
    learnables: QUEUE_RULES.flatMap(({ id, learns }) => (learns ? [[id, learns] as const] : [])),
    watchesIdle: on.some(({ watchesIdle }) => watchesIdle),
    deadlineSeconds: age?.enabled.value ? (age.settings.critical?.value ?? null) : null,
  };
}

export class ResolvedConfig {
  readonly observeForSeconds: number;
  readonly clusterRules: RuleOverrides;
  readonly services: readonly ServiceEntry[];
  /** Rules that are off for the cluster, and that no queue entry switches on again. */
  readonly offEverywhere: ReadonlySet<string>;
  /** Queues that are configured alike share one `QueueConfig`. */
  private readonly byContent = new Map<string, QueueConfig>();
  private readonly byQueue = new WeakMap<QueueState, { type: string; config: QueueConfig }>();

  constructor(
    readonly policy: Policy,
    readonly cluster: string,
  ) {
    this.observeForSeconds = policy.clusters.find(({ name }) => name === cluster)?.observeForSeconds ?? 0;
    this.services = policy.services ?? [];
    this.clusterRules = clusterRules(policy, cluster);
    const off = Object.keys(this.clusterRules).filter((id) => !this.clusterRules[id]?.enabled.value);
    this.offEverywhere = new Set(off.filter((id) => !policy.queues.some((entry) => entry.rules[id]?.enabled.value)));
  }

  of(state: QueueState): QueueConfig {
    const { type } = state.queue;
    let known = this.byQueue.get(state);
    if (known?.type !== type) this.byQueue.set(state, (known = { type, config: this.resolve(state.queue) }));
    return known.config;
  }

  resolve({ vhost, name, type }: Omit<QueueKey, "cluster">): QueueConfig {
    const key = { cluster: this.cluster, vhost, name, type };
    const resolved = queuePolicy(this.policy, key);
    const setByName = applyingEntries(this.policy, key).flatMap(({ match, rules }) =>
      match.value.name?.includes(name) ? Object.keys(rules) : [],
    );
    const content = JSON.stringify([resolved, setByName]);
    let config = this.byContent.get(content);
    if (!config) this.byContent.set(content, (config = queueConfig(resolved, setByName)));
    return config;
  }
}
