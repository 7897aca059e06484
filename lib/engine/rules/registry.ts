import type { Data } from "@/lib/rabbitmq/snapshot";
import type { ClusterRule } from "./cluster-rule";
import { CLUSTER_RULES } from "./cluster/registry";
import { CLUSTER_NEEDS, QUEUE_NEEDS, dataBehind } from "./needs";
import type { QueueRule } from "./queue-rule";
import { QUEUE_RULES } from "./queue/registry";

/** Every rule, likeliest root cause first. */
export const RULES: readonly (ClusterRule | QueueRule)[] = [...CLUSTER_RULES, ...QUEUE_RULES];

function rulesDeclaring(list: "needs" | "uses", missing: readonly Data[]): string[] {
  const isHit = (data: Data[]): boolean => data.some((one) => missing.includes(one));
  const hit = [
    ...CLUSTER_RULES.filter((rule) => isHit(dataBehind(CLUSTER_NEEDS, rule[list]))),
    ...QUEUE_RULES.filter((rule) => isHit(dataBehind(QUEUE_NEEDS, rule[list]))),
  ];
  return hit.map(({ id }) => id);
}

/** The rules that cannot work without this data. */
export const rulesNeeding = (missing: readonly Data[]): string[] => [
  ...(missing.includes("queues") ? ["every queue rule"] : []),
  ...rulesDeclaring("needs", missing),
];

/** The rules that work without this data, but see less. */
export function rulesLimitedBy(missing: readonly Data[]): string[] {
  const off = rulesNeeding(missing);
  return rulesDeclaring("uses", missing).filter((id) => !off.includes(id));
}
