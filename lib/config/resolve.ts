import { addTo } from "@/lib/text/grouping";
import { literalPrefix, matcher, matchesAny } from "./glob";
import { outrankedBy } from "./ownership";
import type { ClusterPolicy, Policy, QueueEntry, QueueKey, RuleOverride, RuleOverrides } from "./policy";
import type { Settings, Values } from "./setting";

export type { QueueKey };

/** Everything that the config says about one queue. */
export type QueuePolicy = Omit<QueueEntry, "match" | "scope" | "owner">;

function overlay(below: RuleOverrides, above: RuleOverrides): RuleOverrides {
  const merged = { ...below };
  for (const [id, rule] of Object.entries(above)) {
    merged[id] = { ...below[id], ...rule, settings: { ...below[id]?.settings, ...rule.settings } };
  }
  return merged;
}

const knownClusterRules = new WeakMap<ClusterPolicy, { general: RuleOverrides; rules: RuleOverrides }>();

export function clusterRules(policy: Policy, cluster: string): RuleOverrides {
  const own = policy.clusters.find(({ name }) => name === cluster);
  if (!own) return policy.rules;
  let known = knownClusterRules.get(own);
  if (known?.general !== policy.rules)
    knownClusterRules.set(own, (known = { general: policy.rules, rules: overlay(policy.rules, own.rules) }));
  return known.rules;
}

function entryMatches({ match, scope }: QueueEntry, queue: QueueKey): boolean {
  return (["name", "vhost", "cluster", "type"] as const).every(
    (key) => matchesAny(match.value[key], queue[key]) && matchesAny(scope?.value[key], queue[key]),
  );
}

interface Candidate {
  position: number;
  entry: QueueEntry;
  matchesName(name: string): boolean;
}

/** Entries by the text that their names start with, so that a queue is tried against few of them. */
interface Index {
  byPrefix: Map<string, Candidate[]>;
  prefixLengths: number[];
}

const indexes = new WeakMap<QueueEntry[], Index>();

function indexOf(entries: QueueEntry[]): Index {
  const known = indexes.get(entries);
  if (known) return known;
  const byPrefix = new Map<string, Candidate[]>();
  entries.forEach((entry, position) => {
    const names = entry.match.value.name ?? ["*"];
    const candidate = { position, entry, matchesName: matcher(names) };
    for (const prefix of new Set(names.map(literalPrefix))) {
      addTo(byPrefix, prefix, candidate);
    }
  });
  const index = { byPrefix, prefixLengths: [...new Set([...byPrefix.keys()].map(({ length }) => length))] };
  indexes.set(entries, index);
  return index;
}

/** In the order of the files. */
export function matchingEntries(policy: Policy, queue: QueueKey): QueueEntry[] {
  const { byPrefix, prefixLengths } = indexOf(policy.queues);
  const found = new Set<Candidate>();
  for (const length of prefixLengths) {
    for (const candidate of byPrefix.get(queue.name.slice(0, length)) ?? []) {
      if (candidate.matchesName(queue.name) && entryMatches(candidate.entry, queue)) found.add(candidate);
    }
  }
  return [...found].sort((a, b) => a.position - b.position).map(({ entry }) => entry);
}

/** Those that match, but for one team's where another team's file names the queue more exactly. */
export function applyingEntries(policy: Policy, queue: QueueKey): QueueEntry[] {
  const matching = matchingEntries(policy, queue);
  return matching.filter((entry) => !outrankedBy(entry, matching, queue));
}

/** Later entries win, value by value. */
export function queuePolicy(policy: Policy, queue: QueueKey): QueuePolicy {
  let resolved: QueuePolicy = { rules: clusterRules(policy, queue.cluster) };
  for (const { match, scope, owner, rules, ...labels } of applyingEntries(policy, queue)) {
    resolved = { ...resolved, ...labels, rules: overlay(resolved.rules, rules) };
  }
  return resolved;
}

const knownValues = new WeakMap<RuleOverride | Settings, { declared: Settings; values: Values<Settings> }>();

/** A rule's settings with the configured values in place of its defaults. The engine asks at every tick, so the answer is shared. */
export function valuesOf<Declared extends Settings>(declared: Declared, override: RuleOverride | undefined): Values<Declared> {
  let known = knownValues.get(override ?? declared);
  if (known?.declared !== declared) {
    const values = Object.entries(declared).map(([key, { fallback }]) => [key, (override?.settings[key] ?? { value: fallback }).value]);
    knownValues.set(override ?? declared, (known = { declared, values: Object.fromEntries(values) }));
  }
  return known.values as Values<Declared>;
}

/** `policy` as the running Thump would load it: with the receivers of that one's environment, not of this shell's. */
export function inPlaceOf(running: Policy, policy: Policy): Policy {
  const own = policy.receivers.filter(({ fromEnvironment }) => !fromEnvironment);
  const kept = running.receivers.filter(({ name, fromEnvironment }) => fromEnvironment && !own.some((other) => other.name === name));
  return { ...policy, receivers: [...own, ...kept] };
}
