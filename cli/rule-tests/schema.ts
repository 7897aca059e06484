/** The file of a user's own rule tests. */
import * as z from "zod";
import { checkAgainst } from "@/lib/config/issues";
import { type Located, toPlain } from "@/lib/config/located";
import { QUEUE_TYPES, SEVERITIES } from "@/lib/config/policy";
import { ConfigError } from "@/lib/config/problem";
import { suggest } from "@/lib/config/suggest";
import { readText } from "@/lib/config/text-file";
import { count, duration, oneOf, oneOrMore, quantityOrOff, rate, share, size, toggle } from "@/lib/config/values";
import { parseYaml } from "@/lib/config/yaml-file";
import { RULES } from "@/lib/engine/rules/registry";

const time = duration.refine((seconds) => seconds <= 30 * 86_400, "must be within 30d");
const consumers = count.refine((many) => many <= 1000, "must be at most 1,000");
const rule = oneOf(RULES.map(({ id }) => id));

/** Each value holds from `at` until a later change replaces it. */
const change = z.strictObject({
  at: time.prefault("0s"),
  publish: rate.optional(),
  burst: count.optional(),
  consumers: consumers.optional(),
  each: rate.optional(),
  prefetch: count.optional(),
  hung: consumers.optional(),
  rejects: share.optional(),
  errors: share.optional(),
  requeues: rate.optional(),
  polled_every: quantityOrOff("duration").optional(),
  deleted: toggle.optional(),
});

const names = z.union([z.array(z.string()), z.string().transform((name) => [name])]);

/** The same, for the cluster around the queues. */
const brokerChange = z.strictObject({
  at: time.prefault("0s"),
  reachable: toggle.optional(),
  down: names.optional(),
  partitioned: names.optional(),
  memory: share.optional(),
  disk_free: size.optional(),
  descriptors: share.optional(),
  unroutable: rate.optional(),
  connections_opened: rate.optional(),
  confirms: toggle.optional(),
  links_down: names.optional(),
});

const queue = z
  .strictObject({
    name: z.string().min(1),
    vhost: z.string().default("/"),
    type: oneOf(QUEUE_TYPES).default("classic"),
    node: z.string().optional(),
    ttl: duration.optional(),
    max_length: count.optional(),
    dead_letter_to: z.string().optional(),
    error_queue: z.string().optional(),
    traffic: z.array(change).default([]),
  })
  .refine((keys) => keys.error_queue !== undefined || keys.traffic.every(({ errors }) => !errors), "with errors need an error_queue");

const expectation = z
  .strictObject({
    at: time,
    until: time.optional(),
    rule: oneOrMore(rule).optional(),
    alerts: z
      .array(z.strictObject({ queue: z.string().optional(), rule: rule.optional(), severity: oneOf(SEVERITIES).optional() }))
      .optional(),
    told: names.optional(),
  })
  .refine(({ alerts, told }) => alerts ?? told, "needs alerts or told; for no alerts, write alerts: []")
  .refine(({ at, until = at }) => at <= until, { path: ["until"], message: "is before at" });

const ruleTest = z
  .strictObject({
    name: z.string().min(1),
    cluster: z.string().optional(),
    nodes: oneOrMore(z.string()).default(["a", "b", "c"]),
    broker: z.array(brokerChange).default([]),
    queues: z.array(queue).default([]),
    expect: z.array(expectation).min(1),
  })
  .superRefine(({ nodes, broker, queues }, context) => {
    if (broker.length + queues.length === 0) context.addIssue("need queues, or changes to the broker");
    const named = [
      ...broker.flatMap(({ down = [], partitioned = [] }) => [...down, ...partitioned]),
      ...queues.flatMap(({ node }) => node ?? []),
    ];
    const unknown = named.find((name) => !nodes.includes(name));
    if (unknown !== undefined) context.addIssue(`name a node that is not in nodes; ${suggest(unknown, nodes)}`);
  });

const testFile = z.strictObject({ config: z.string().optional(), tests: z.array(ruleTest).min(1) });

export type RuleTest = z.output<typeof ruleTest>;
export type Change = z.output<typeof change>;
export type BrokerChange = z.output<typeof brokerChange>;
export type Expectation = z.output<typeof expectation>;

/** A suite for each document in the file. */
export function readTestFile(file: string): (z.output<typeof testFile> & { root: Located })[] {
  const roots = parseYaml(file, readText(file));
  if (roots.length === 0) throw new ConfigError([{ origin: { file, line: 1 }, message: "there are no tests here" }]);
  return roots.map((root) => {
    if (root.value instanceof Map) root.value = new Map([...root.value].filter(([key]) => !key.startsWith("x-")));
    const { value, problems } = checkAgainst(testFile, toPlain(root), root);
    if (!value) throw new ConfigError(problems);
    return { ...value, root };
  });
}
