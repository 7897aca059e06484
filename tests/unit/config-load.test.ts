import { describe, expect, test } from "vitest";
import { effectiveRules } from "@/lib/config/effective";
import { inheritedContradictions } from "@/lib/config/inherited";
import { loadConfig, loadPolicy } from "@/lib/config/load";
import { queuePolicy } from "@/lib/config/resolve";
import { policyOf } from "@/tests/support/config";
import { load, rules, vocabulary } from "@/tests/support/config-loading";

const valuesOnly = (config) => JSON.parse(JSON.stringify(config, (key, value) => (key === "origin" || key === "hash" ? undefined : value)));
const queue = (name: string, more = {}) => ({ cluster: "prod", vhost: "/", name, type: "classic", ...more });

const CLEAN = `clusters:
  - name: prod
    url: https://rabbit.example.com:15671
    observe_for: 7d
rules:
  oldest-age: { for: 1m }
queues:
  - match: "orders.*"
    team: checkout
    role: dead-letter
    critical: true
    rules:
      oldest-age:
        warning: 30s
        critical: 2m
  - match: { vhost: staging }
    rules: { oldest-age: off }
  - match: { name: orders.bulk, type: quorum }
    rules: { oldest-age: { critical: off, severity: warning } }
`;

describe("with no file", () => {
  test("the environment is enough", () => {
    const env = {
      RABBITMQ_URL: "https://thump:a,b@one:15671,https://thump:a,b@two:15671",
      RABBITMQ_METRICS_URL: "one:15692, two:15692",
      SLACK_WEBHOOK_URL: "https://hooks.example.com/a\n",
      THUMP_WEBHOOK_URL: "",
      THUMP_PUBLIC_URL: "https://thump.example.com/",
    };
    expect(loadConfig({ file: null, env, vocabulary })).toMatchObject({
      clusters: [{ urls: ["https://thump:a,b@one:15671", "https://thump:a,b@two:15671"], metricsUrls: ["one:15692", "two:15692"] }],
      receivers: [{ name: "slack", kind: "slack", settings: { url: "https://hooks.example.com/a" } }],
      policy: { receivers: [{ name: "slack", kind: "slack" }], clusters: [{ name: "rabbitmq" }] },
      publicUrl: "https://thump.example.com",
      pollIntervalSeconds: 5,
      history: { detailSeconds: 7 * 86_400, keepSeconds: 90 * 86_400 },
    });
  });

  test.each([
    ["is looked for where no address is given", "", {}, { metricsUrls: [], findsPlugin: true }],
    ["is not looked for beside a given address", "", { RABBITMQ_METRICS_URL: "one" }, { metricsUrls: ["one"], findsPlugin: false }],
    ["is forbidden by the variable", "", { RABBITMQ_METRICS_URL: "off" }, { metricsUrls: [], findsPlugin: false }],
    [
      "is forbidden by the key",
      "clusters: [{ metrics_url: off }]",
      { RABBITMQ_METRICS_URL: "one" },
      { metricsUrls: [], findsPlugin: false },
    ],
  ])("the Prometheus plugin %s", (_, text, env, expected) => {
    expect(load(text, env).clusters).toMatchObject([expected]);
  });

  test("a bad receiver variable is named, not shown", () => {
    expect(load("", { SLACK_WEBHOOK_URL: "hooks/T0KEN" })).toEqual([
      "SLACK_WEBHOOK_URL must be a URL that starts with http:// or https://",
    ]);
  });
});

describe("resolving", () => {
  const { policy } = load(CLEAN);
  const ageOf = (key, learned = {}) => effectiveRules(policy, rules, key, learned)[0]!;
  const at = (line: number) => ({ file: "thump.yaml", line });

  test("later entries win value by value, and each value keeps its line", () => {
    expect(ageOf(queue("orders.bulk", { type: "quorum" }))).toMatchObject({
      severity: { value: "warning", origin: at(19) },
      settings: [
        { value: 30, from: at(14) },
        { value: null, from: at(19) },
        { value: 60, from: at(6) },
      ],
    });
    expect(queuePolicy(policy, queue("orders.bulk")).team).toEqual({ value: "checkout", origin: at(9) });
    expect(ageOf(queue("orders.eu", { vhost: "staging" })).offAt).toEqual(at(17));
  });

  test("a configured value beats a learned one, which beats the default", () => {
    expect(ageOf(queue("mail"), { "oldest-age.warning": 900, "oldest-age.for": 5 }).settings).toMatchObject([
      { value: 900, from: "learned" },
      { value: null, from: "default" },
      { value: 60, from: at(6) },
    ]);
  });
});

describe("a file as people type it", () => {
  test.each([
    ["a BOM and CRLF", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
    ["lone CRs", CLEAN.replaceAll("\n", "\r")],
    ["document markers", `---\n${CLEAN.replace("queues:", "---\nqueues:")}...\n`],
    [
      "other spellings",
      CLEAN.replace("dead-letter", "Dead_Letter").replace("true", "YES").replace("off }", "False }").replace("quorum", "QUORUM"),
    ],
    ["keys with nothing under them", `${CLEAN}routes:\nreceivers:\n  # - name: later\n`],
    ["anchors and merges", `x-age: &age { warning: 30s, critical: 1h }\n${CLEAN.replace("warning: 30s", "<<: *age")}`],
  ])("gives the same with %s", (_, text) => {
    expect(valuesOnly(load(text))).toEqual(valuesOnly(load(CLEAN)));
  });

  test.each(["", "# nothing yet\n", "---\n"])("%j is the defaults", (text) => {
    expect(load(text).policy).toEqual(loadPolicy({ file: null, env: {}, vocabulary }));
  });

  test("a rule that is only named is on", () => {
    expect(load("rules:\n  oldest-age:\n").policy.rules["oldest-age"].enabled.value).toBe(true);
  });

  test("text that looks like a number stays as typed", () => {
    const { clusters, policy } = load("clusters: [{ name: 1.10, password: 007 }]\nqueues: [{ match: 0x10, team: no }]");
    expect([clusters[0].name, clusters[0].password, policy.queues[0].team.value]).toEqual(["1.10", "007", "no"]);
    expect(policy.queues[0].match.value).toEqual({ name: ["0x10"] });
  });
});

describe("mistakes", () => {
  test("are all told at once, with line and advice", () => {
    const text = `poll_interval: 45s
queus: []
queues:
  - match: { vhots: a }
    role: dead-leter
    rules:
      oldest_age: off
      confirms-stalled: off
  - match: a
    rules: { oldest-age: { warning: 5m, critical: 2m } }
  - match:
    rules: { oldest-age: { for: 30 } }
receivers:
  - { name: oncall, slak: { url: "https://example.com" } }
routes:
  - { match: { rule: oldest-aeg }, to: [oncal] }
`;
    expect(load(text)).toEqual([
      expect.stringMatching(/^thump.yaml:1: poll_interval must divide a minute/),
      'thump.yaml:2: unknown key "queus"; did you mean "queues"?',
      'thump.yaml:4: unknown key "vhots"; did you mean "vhost"?',
      'thump.yaml:5: queues.role: "dead-leter" is not known; did you mean "dead-letter"?',
      'thump.yaml:7: unknown key "oldest_age"; did you mean "oldest-age"?',
      expect.stringMatching(/^thump.yaml:8: unknown key "confirms-stalled"; it judges a cluster/),
      expect.stringMatching(/^thump.yaml:10: oldest-age.warning is past critical/),
      "thump.yaml:11: queues.match is empty",
      expect.stringMatching(/^thump.yaml:12: oldest-age.for: "30" has no unit/),
      'thump.yaml:14: unknown key "slak"; did you mean "slack"?',
      'thump.yaml:16: unknown receiver "oncal"; did you mean "oncall"?',
      'thump.yaml:16: unknown rule "oldest-aeg"; did you mean "oldest-age"?',
    ]);
  });

  const bomb = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [${`*a${n},`.repeat(9)}]`).join("\n");
  test.each([
    ["a comma that cuts a number short", "rules: { confirms-stalled: { window: 1,000 } }", /:1: .*comma needs quotes/],
    ["a glob taken for an alias", "queues:\n  - match: *.dlq", /:2: .*quotes/],
    ["a bare variable in braces", "receivers:\n  - slack: { url: ${URL} }", /:2: .*variable needs quotes/],
    ["curly quotes", "queues:\n  - match: “orders.*”", /:2: .*curly quotes/],
    ["a no-break space", "poll_interval:\u00a05s\nrules: {}", /:1: .*no-break/],
    ["nothing but a stray bracket", "]", /:1: this is not valid YAML/],
    ["a tab", "rules:\n\toldest-age: off", /:2: .*tabs/],
    ["a repeated key", "rules: {}\nrules: {}", /:2: "rules" is already set on line 1/],
    ["a repeated cluster", "clusters:\n  - { name: a, url: a }\n  - { name: a, url: b }", /:3: clusters each need a name/],
    ["a forgotten dash", "queues:\n  match: a", /:1: queues must be a list/],
    ["UTF-16", Buffer.from("\ufeffrules:", "utf16le"), /save it as UTF-8/],
    ["an alias bomb", `x-0: &a0 [lol]\n${bomb}`, /aliases written out/],
    ["an alias inside its anchor", "x-a: &a [*a]", /no such anchor/],
    ["deep nesting", `x-a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, /nested more than/],
    ["deep nesting through aliases", `x-0: &a0 [a]\n${bomb.replace(/\[(\*a\d+).*/g, "[[[$1]]]")}`, /nested more than/],
    ["a file over 5 MB", `#${"x".repeat(5_000_000)}`, /over 5 MB/],
  ])("%s is refused", (_, text, message) => {
    expect(load(text)[0]).toMatch(message);
  });
});

test("a broker's address that Thump could not use is refused at its line, without its password", () => {
  expect(() => policyOf("clusters:\n  - url: amqp://thump:hunter2@rabbit:5672")).toThrow(
    /^(?!.*hunter2).*:2: clusters.url: .*amqp:\/\/.*rabbit:15672/,
  );
});

test("check finds a warning that is past an inherited critical", () => {
  const policy = policyOf("rules: { oldest-age: { critical: 10m } }\nqueues:\n  - { match: a, rules: { oldest-age: { warning: 30m } } }");
  expect(inheritedContradictions(policy, rules)).toMatchObject([
    { origin: { line: 3 }, message: expect.stringMatching(/30m.*past critical \(10m/) },
  ]);
});
