import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { inspectConfig, loadConfig, loadPolicy } from "@/lib/config/load";
import { folderWith, writeFiles } from "@/tests/support/config";
import { load, vocabulary } from "@/tests/support/config-loading";

describe("secrets", () => {
  const text = 'clusters:\n  - password: ${PASSWORD}\nreceivers:\n  - { name: chat, slack: { url: "${file:run/slack}" } }\n';

  test("are filled in after parsing, and stay out of the policy", () => {
    const PASSWORD = "a\nrules: {x: ${OTHER}} # $&";
    const config = load({ "thump.yaml": text, "run/slack": "https://example.com/T0KEN\n" }, { PASSWORD });
    expect([config.clusters[0].password, config.receivers[0].settings.url]).toEqual([PASSWORD, "https://example.com/T0KEN"]);
    expect(JSON.stringify(config.policy)).not.toMatch(/T0KEN|OTHER/);
  });

  test("have fallbacks, escapes and files of their own", () => {
    const cluster = 'clusters: [{ name: "${NAME:-eu}", username: "$${USER}", password_file: pw, tls: { ca_file: ca.pem, verify: no } }]';
    expect(load({ "thump.yaml": cluster, pw: " p \r\n", "ca.pem": "PEM" }).clusters).toMatchObject([
      { name: "eu", username: "${USER}", password: " p ", tls: { ca: "PEM", verify: false } },
    ]);
  });

  test("are needed to run, but not to check or replay", () => {
    expect(load(text)).toEqual(["thump.yaml:2: the variable PASSWORD is not set", "thump.yaml:4: run/slack does not exist"]);
    using folder = folderWith({ "thump.yaml": text, "tuned.yaml": "rules:\n  oldest-age:\n    for: ${HOLD}" });
    const source = (name: string) => ({ file: folder.at(name), env: {}, vocabulary });
    expect(inspectConfig(source("thump.yaml")).problems).toEqual([]);
    expect(loadPolicy(source("thump.yaml")).receivers).toEqual([{ name: "chat", kind: "slack", capabilities: { people: true } }]);
    expect(() => loadPolicy(source("tuned.yaml"))).toThrow(/HOLD is not set/);
  });

  test.each([
    ...[
      "*hunter2",
      "!hunter2",
      "&hunter2",
      "@hunter2",
      ">hunter2",
      '"\\hunter2"',
      '"a"hunter2',
      "[hunter2]",
      "a: hunter2",
      "{hunter2}",
    ].map((password) => `clusters:\n  - password: ${password}`),
    "clusters: [{ password: a,hunter2 }]",
    "clusters: [{ password:hunter2 }]",
    "clusters: [{ password_file: hunter2 }]",
    "clusters: [{ observe_for: 'http://a:hunter2@b' }]",
    "clusters: ['http://a:hunter2@b']",
    "receivers: [{ name: a, slack: { url: hunter2 } }]",
    "receivers: [{ name: a, slack: hunter2 }]",
    "poll_interval: ${SECRET}",
    "routes:\n  - to: ${SECRET}",
  ])("no error shows the one in %j", (file) => {
    expect(load(file, { SECRET: "hunter2" })).toEqual(expect.arrayContaining([expect.stringMatching(/^thump.yaml:\d/)]));
    expect(load(file, { SECRET: "hunter2" }).join()).not.toContain("unter2");
  });

  test("a receiver in the environment is added unless the file has it", () => {
    const env = { SLACK_WEBHOOK_URL: "https://example.com/a", THUMP_WEBHOOK_URL: "https://example.com/b" };
    const { receivers } = load('receivers: [{ name: oncall, slack: { url: "${SLACK_WEBHOOK_URL}" } }]', env);
    expect(receivers.map(({ name }) => name)).toEqual(["oncall", "webhook"]);
  });
});

describe("several files", () => {
  const entry = (team: string) => `queues: [{ match: "*", team: ${team} }]`;

  test("apply after the file that includes them, in name order, each once", () => {
    const { policy } = load({
      "thump.yaml": `include: [teams, "teams/*.yaml"]\n${entry("main")}`,
      "teams/b.yaml": `include: ../thump.yaml\n${entry("b")}`,
      "teams/a.yml": entry("a"),
      "teams/a.test.yaml": "tests: []",
      "teams/..data/a.yml": entry("copy"),
      "teams/eu/c.yaml": entry("c"),
    });
    expect(policy.queues.map(({ team }) => `${team.value} ${team.origin.file}`)).toEqual([
      "main thump.yaml",
      "a teams/a.yml",
      "b teams/b.yaml",
      "c teams/eu/c.yaml",
    ]);
  });

  test("may not disagree, and an include must find something", () => {
    expect(load({ "thump.yaml": "poll_interval: 5s\ninclude: [a.yaml, taems/*.yaml]", "a.yaml": "\npoll_interval: 10s" })).toEqual([
      'a.yaml:2: "poll_interval" is already set at thump.yaml:1',
      'thump.yaml:2: include: "taems/*.yaml" matches no file',
    ]);
  });

  test("share a hash and a commit", () => {
    using folder = folderWith({ "thump.yaml": "include: a.yaml", "a.yaml": entry("a") });
    const git = (...words: string[]) =>
      execFileSync("git", ["-c", "user.name=test", "-c", "user.email=test@example.com", ...words], {
        cwd: folder.path,
        stdio: "pipe",
      });
    const now = () => loadConfig({ file: folder.at("thump.yaml"), env: {}, vocabulary });
    expect(now().commit).toBeNull();
    for (const words of [["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Thresholds"]]) git(...words);
    const committed = now();
    expect(committed.commit).toBe(String(git("rev-parse", "--short", "HEAD")).trim());
    writeFiles(folder.path, { "a.yaml": entry("b") });
    expect(now().commit).toBe(`${committed.commit}-dirty`);
    expect(now().hash).not.toBe(committed.hash);
  });
});
