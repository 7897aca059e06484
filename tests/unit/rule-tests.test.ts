import { expect, test } from "vitest";
import { runTest } from "@/cli/rule-tests/run";
import { readTestFile } from "@/cli/rule-tests/schema";
import { closestTo } from "@/lib/config/located";
import { problemLines } from "@/lib/config/problem";
import { folderWith, policyOf } from "@/tests/support/config";

const policy = policyOf(`
clusters: [{ observe_for: 7d }]
receivers: [{ name: chat, slack: { url: "https://example.com" } }]
`);

function failures(queue: string, ...expectations: string[]): string[] {
  const text = `tests:\n  - name: t\n    queues: [${queue}]\n    expect:\n${expectations.map((one) => `      - ${one}\n`).join("")}`;
  using folder = folderWith({ "a.test.yaml": text });
  const [{ tests, root }] = readTestFile(folder.at("a.test.yaml"));
  const found = runTest(tests[0], closestTo(root, ["tests", 0]), { policy, pollIntervalSeconds: 5 });
  return problemLines(found).map((line) => line.replace(/^.*a\.test\.yaml:/, ""));
}

const working = (change: string, more = "") =>
  `{ name: jobs, ${more} traffic: [{ publish: 20/s, consumers: 2, each: 20/s }, { at: 5m, ${change} }] }`;

test.each([
  ["consumers: 0", "", "no-consumers"],
  ["hung: 1", "", "stuck-consumer"],
  ["publish: 60/s", "", "depth-growth"],
  ["rejects: 30%", "dead_letter_to: jobs.dlq,", "dead-letter-rate"],
  ["errors: 30%", "error_queue: jobs_error,", "dead-letter-rate"],
  ["requeues: 50/s", "", "redelivery-loop"],
  ["publish: 60/s", "max_length: 100,", "message-loss"],
])("%s %s makes %s fire, and nothing fires before", (change, more, rule) => {
  const expectations = ["{ at: 0s, until: 5m, alerts: [], told: [] }", `{ at: 8m, rule: ${rule}, alerts: [{ queue: jobs }], told: chat }`];
  expect(failures(working(change, more), ...expectations)).toEqual([]);
});

test("a failure gives the expectation's line, the time, and what fired instead", () => {
  const expectations = [
    "{ at: 4m, alerts: [{ rule: no-consumers }], told: chat }",
    "{ at: 0s, until: 10m, rule: no-consumers, alerts: [] }",
  ];
  expect(failures(working("consumers: 0"), ...expectations)).toEqual([
    "5: at 4m, expected, but not firing: no-consumers",
    "5: at 4m, expected to have told chat, but told nobody",
    expect.stringMatching(/^6: at 3\d\ds, firing, but not expected: warning no-consumers on jobs\. .*waiting/),
  ]);
});

test("a test that is mistyped, asserts nothing or is too large is refused", () => {
  expect(() => failures(working("consumer: 0"), "{ at: 1m, alerts: [] }")).toThrow(/:3: unknown key "consumer"; did you mean "consumers"/);
  expect(() => failures(working("hung: 1"), "{ at: 1m }")).toThrow(/:5: .*needs alerts or told/);
  expect(() => failures(working("consumers: 1000"), "{ at: 30d, alerts: [] }")).toThrow(/too large/);
});

const PUBLISHED = "[{ name: jobs, traffic: [{ publish: 20/s, consumers: 2 }] }]";

test.each([
  ["reachable: off", "cluster-unreachable"],
  ["down: b", "node-down"],
  ["partitioned: c", "partition"],
  ["memory: 100%", "publishers-blocked"],
  ["descriptors: 97%", "node-resources"],
  ["unroutable: 10/s", "unroutable"],
  ["connections_opened: 200/s", "connection-churn"],
  ["confirms: off", "confirms-stalled"],
  ["links_down: to-archive", "link-down"],
  ["down: a", "queue-unavailable"],
])("a broker with %s raises %s, and nothing before", (change, rule) => {
  const expectations = `[{ at: 0s, until: 20m, alerts: [] }, { at: 35m, rule: ${rule}, alerts: [{ rule: ${rule} }], told: chat }]`;
  using folder = folderWith({
    "a.test.yaml": `tests: [{ name: t, queues: ${PUBLISHED}, broker: [{ at: 21m, ${change} }], expect: ${expectations} }]`,
  });
  const [{ tests, root }] = readTestFile(folder.at("a.test.yaml"));
  expect(problemLines(runTest(tests[0], closestTo(root, ["tests", 0]), { policy, pollIntervalSeconds: 5 }))).toEqual([]);
});
