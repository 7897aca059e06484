import type { Config } from "@/lib/config/config";
import { type Located, closestTo } from "@/lib/config/located";
import { ConfigError, type ConfigProblem } from "@/lib/config/problem";
import { writeQuantity } from "@/lib/config/quantity";
import { suggest } from "@/lib/config/suggest";
import type { Alert } from "@/lib/engine/incidents/incident";
import { newState } from "@/lib/engine/state";
import { stepUnder } from "@/lib/replay/stepping";
import { messageOutcome } from "@/lib/replay/outcome";
import type { Expectation, RuleTest } from "./schema";
import { polls } from "./traffic";

type Wanted = NonNullable<Expectation["alerts"]>[number];

const fits = ({ queue, rule, severity }: Wanted, alert: Alert): boolean =>
  (queue ?? alert.subject.name) === alert.subject.name &&
  (rule ?? alert.rule) === alert.rule &&
  (severity ?? alert.severity) === alert.severity;

const named = ({ queue, rule, severity }: Wanted): string => [severity, rule ?? "alert", queue && `on ${queue}`].filter(Boolean).join(" ");

/** Each wanted alert must fire, and each that fires must be wanted. */
function unmetExpectations({ rule: rules, alerts, told }: Expectation, firing: Alert[], heard: Set<string>): string[] {
  const considered = firing.filter(({ rule }) => rules?.includes(rule) ?? true);
  const absent = alerts?.filter((wanted) => !considered.some((alert) => fits(wanted, alert))) ?? [];
  const unwanted = considered.filter((alert) => alerts && !alerts.some((wanted) => fits(wanted, alert)));
  const names = (receivers: Iterable<string>): string => [...new Set(receivers)].sort().join(", ") || "nobody";
  return [
    ...absent.map((wanted) => `expected, but not firing: ${named({ rule: rules?.join(" or "), ...wanted })}`),
    ...unwanted.map(
      ({ subject, rule, severity, diagnosis }) =>
        `firing, but not expected: ${named({ queue: subject.name, rule, severity })}. ${diagnosis.summary}`,
    ),
    ...(told && names(told) !== names(heard) ? [`expected to have told ${names(told)}, but told ${names(heard)}`] : []),
  ];
}

/** Polls times queues and consumers: about a minute's work. */
const MOST_WORK = 10_000_000;

function refuseIfTooLarge({ queues, expect }: RuleTest, everySeconds: number, { origin }: Located): void {
  const most = (values: number[]): number => values.reduce((a, b) => Math.max(a, b), 0);
  const parts = queues.reduce((sum, { traffic }) => sum + 1 + most(traffic.map(({ consumers = 0 }) => consumers)), 1);
  if ((parts * most(expect.map(({ at, until = at }) => until))) / everySeconds <= MOST_WORK) return;
  throw new ConfigError([{ origin, message: "this test is too large: its polls times its queues and consumers come to over 10 million" }]);
}

/** Gives what went against the test's expectations, each at the first poll where it did. `node` is the test's place in its file. */
export function runTest(test: RuleTest, node: Located, config: Pick<Config, "policy" | "pollIntervalSeconds">): ConfigProblem[] {
  const clusters = config.policy.clusters.map(({ name }) => name);
  const { cluster = clusters[0] ?? "" } = test;
  if (!clusters.includes(cluster))
    return [{ origin: closestTo(node, ["cluster"]).origin, message: `unknown cluster; ${suggest(cluster, clusters)}` }];
  refuseIfTooLarge(test, config.pollIntervalSeconds, node);
  // A test is about the time after the cluster's observation has ended.
  const policy = { ...config.policy, clusters: config.policy.clusters.map((one) => ({ ...one, observeForSeconds: 0 })) };
  const state = newState(cluster);
  const heard = new Set<string>();
  const open = new Map(test.expect.map((expectation, index) => [expectation, closestTo(node, ["expect", index]).origin]));
  const failures: ConfigProblem[] = [];

  for (const { seconds, snapshot } of polls(test, cluster, config.pollIntervalSeconds)) {
    const { incidents, messages } = stepUnder(policy, state, { snapshot, now: snapshot.at });
    for (const message of messages) if (messageOutcome(message)) heard.add(message.receiver);
    const firing = incidents.flatMap(({ alerts }) => alerts.filter(({ ended }) => !ended));
    // A poll's result applies until the next poll.
    const nextPoll = seconds + config.pollIntervalSeconds;
    for (const [expectation, origin] of open) {
      if (expectation.at >= nextPoll) continue;
      const found = unmetExpectations(expectation, firing, heard);
      failures.push(...found.map((message) => ({ origin, message: `at ${writeQuantity("duration", seconds)}, ${message}` })));
      if (found.length > 0 || (expectation.until ?? expectation.at) < nextPoll) open.delete(expectation);
    }
    if (open.size === 0) break;
  }
  return failures;
}
