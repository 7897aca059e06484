import type { Policy } from "@/lib/config/policy";
import type { RuleDescription, Settings, Values } from "@/lib/config/setting";
import type { ClusterFacts } from "@/lib/engine/baselines/cluster/facts";
import type { NodeRecord } from "@/lib/engine/observe/cluster/nodes";
import type { Data } from "@/lib/rabbitmq/snapshot";
import type { Diagnosis } from "./description";
import type { ClusterNeed, Needs } from "./needs";
import type { LocalSubject } from "./subject";
import type { Durations, Measure, NoBreach, Verdict } from "./verdict";

export interface Finding {
  subject: LocalSubject;
  verdict: Verdict<Diagnosis>;
  /** The services that it is about, where its subject is no queue. */
  services?: readonly string[];
}

export interface ClusterRuleInput<Declared extends Settings> {
  values: Values<Declared>;
  /** The rule's settings as a queue's config entries change them. */
  valuesOn(subject: LocalSubject): Values<Declared>;
  /** Lets a rule use a lower bar for recovery than for firing. */
  firing(subject: LocalSubject): boolean;
  policy: Policy;
  /** The ids of the rules that cannot work without these. */
  rulesNeeding(missing: readonly Data[]): string[];
}

/** Judges the whole cluster at once. With `scope: "queue"` its subjects are queues, and their config entries apply. */
export interface ClusterRule<Declared extends Settings & Durations = Settings & Durations> extends RuleDescription, Needs<ClusterNeed> {
  settings: Declared;
  /** What `measure` measures, as a heading: "Nodes away". */
  quantity: string;
  onlyIfConfigured?: true;
  /** Its alert stands for a while after its queue is deleted, and then ends as "deleted". */
  outlivesQueue?: true;
  /** The reason for the verdict on a subject that `judge` leaves out. */
  clearBecause: string;
  /** For the whole cluster. It is called only to be shown. */
  measure(facts: ClusterFacts, input: ClusterRuleInput<Declared>): Measure;
  /** Called only when the rule has all that it needs. A bare verdict speaks for every subject. */
  judge(facts: ClusterFacts, input: ClusterRuleInput<Declared>): Finding[] | NoBreach;
}

/** Gives `judge` the types of the rule's own settings. */
export const defineClusterRule = <Declared extends Settings & Durations>(rule: ClusterRule<Declared>): ClusterRule => rule;

export const wholeCluster = ({ cluster }: ClusterFacts): LocalSubject => ({ kind: "cluster", vhost: null, name: cluster });

export const nodeSubject = ({ node }: NodeRecord): LocalSubject => ({ kind: "node", vhost: null, name: node.name });

export const secondsSince = (at: number, { now }: ClusterFacts): number => (now - at) / 1000;

/** As in a rolling upgrade, where each node is away for some minutes. */
export const ONE_NODE_GRACE_SECONDS = 600;
