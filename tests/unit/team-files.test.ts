import { describe, expect, test } from "vitest";
import { configSource } from "@/alerts/config";
import { inspectConfig } from "@/lib/config/load";
import { teamOverlaps } from "@/lib/config/overlaps";
import { type ConfigProblem, problemLines } from "@/lib/config/problem";
import { queuePolicy } from "@/lib/config/resolve";
import { folderWith } from "@/tests/support/config";

const queue = (name: string, vhost = "/") => ({ cluster: "rabbitmq", vhost, name, type: "classic" });

function load(files: Record<string, string>) {
  using folder = folderWith(files);
  const main = folder.at("thump.yaml");
  const { problems, unknownOwners, config } = inspectConfig(configSource({}, main));
  const lines = (found: ConfigProblem[]) => problemLines(found).map((line) => line.replaceAll(`${folder.path}/`, ""));
  return {
    problems: lines(problems),
    unknownOwners: lines(unknownOwners),
    policy: config?.policy,
    of(name: string, vhost?: string) {
      const { team, rules } = queuePolicy(config!.policy, queue(name, vhost));
      return { team: team?.value, watched: rules["no-consumers"]?.enabled.value ?? true };
    },
    overlaps: (...names: string[]) =>
      teamOverlaps(
        config!.policy,
        names.map((name) => queue(name)),
        main,
      ).map((overlap) => [lines([overlap])[0], overlap.isMistake]),
  };
}

const OFF = "rules: { no-consumers: off }";
const CHECKOUT = "queues: [{ match: orders.*, team: checkout }]";

describe("with no binding", () => {
  const teams = (search: string, main = "") =>
    load({ "thump.yaml": `include: teams\n${main}`, "teams/checkout.yaml": CHECKOUT, "teams/search.yaml": search });

  test.each([
    ["names its team", `queues: [{ match: "*", team: search, ${OFF} }]`],
    ["stands in its team's file", `queues: [{ match: search.*, team: search }, { match: "*", ${OFF} }]`],
    ["has no match", `queues: [{ team: search, ${OFF} }]`],
    ["lists a long name beside the wildcard", `queues: [{ match: [search.a.very.long.name, "*"], team: search, ${OFF} }]`],
    ["hides the wildcard in braces", `queues: [{ match: "{search.a.very.long.name,*}", team: search, ${OFF} }]`],
    ["names only the vhost", `queues: [{ match: { vhost: / }, team: search, ${OFF} }]`],
  ])("a wide entry that %s leaves another team's queue alone", (_, search) => {
    const config = teams(search);
    expect(config.of("orders.eu")).toEqual({ team: "checkout", watched: true });
    expect(config.of("search.index")).toEqual({ team: "search", watched: false });
  });

  test("entries for no team apply to every team's queues", () => {
    expect(teams("{}", `queues: [{ match: x, team: platform }, { match: "*", ${OFF} }]`).of("orders.eu")).toEqual({
      team: "checkout",
      watched: false,
    });
  });

  test("within one file the later entry still wins", () => {
    expect(load({ "thump.yaml": "queues: [{ match: orders.eu, team: a }, { match: orders.*, team: b }]" }).of("orders.eu").team).toBe("b");
  });

  test("a catch-all and a tie are mistakes, and a queue carved out of a range is only reported", () => {
    expect(teams(`queues: [{ match: "*", team: search, ${OFF} }]`).overlaps("orders.eu", "orders.us", "search.index")).toEqual([
      [
        "teams/search.yaml:1: overlap: this entry of team search also matches orders.eu and orders.us, which team checkout (teams/checkout.yaml:1) names more exactly, so it does not apply there",
        true,
      ],
    ]);
    expect(teams("queues: [{ match: orders.*, team: search }]").overlaps("orders.eu")).toEqual([
      [expect.stringContaining("just as exactly"), true],
    ]);
    expect(teams("queues: [{ match: orders.index, team: search }]").overlaps("orders.index")).toEqual([
      [expect.stringMatching(/^teams\/checkout/), false],
    ]);
    expect(teams("{}", "queues: [{ team: platform }]").overlaps("orders.eu")).toEqual([]);
  });
});

describe("a bound include", () => {
  const MAIN =
    "include:\n  - { path: search.yaml, team: search, scope: { vhost: search } }\nreceivers: [{ name: hook, webhook: { url: 'http://127.0.0.1:9' } }]";
  const bound = (search: string, more = {}) => load({ "thump.yaml": MAIN, "search.yaml": search, ...more });

  test("gives the team its scope, and reaches no queue outside it, through its own includes either", () => {
    expect(bound("{}").of("index", "search")).toEqual({ team: "search", watched: true });
    const config = bound("include: more.yaml", { "more.yaml": `queues: [{ match: orders.eu, scope: "*", ${OFF} }]` });
    expect(config.of("orders.eu", "search")).toEqual({ team: "search", watched: false });
    expect(config.of("orders.eu", "shop")).toEqual({ team: undefined, watched: true });
  });

  test("routes and quiets only the team's alerts", () => {
    const { policy } = bound(
      "routes: [{ to: [], final: true }]\nmaintenance: [{ match: { rule: depth }, from: '00:00', to: '24:00', timezone: UTC }]",
    );
    expect(policy!.routes[0]!.match).toEqual({ team: ["search"] });
    expect(policy!.maintenance[0]!.match).toEqual({ team: ["search"], rule: ["depth"] });
  });

  test.each([
    [OFF, 'cannot set "rules"; put rules in an entry under queues'],
    ["access: [{ group: search, role: admin }]", 'cannot set "access"'],
    ["queues: [{ match: x, team: checkout }]", "cannot name another"],
    ["routes: [{ match: { team: '*' }, to: hook }]", "cannot name another"],
    ["include: [{ path: thump.yaml, team: checkout }]", "and so are those that it includes"],
  ])("refuses %s", (text, message) => {
    expect(bound(text).problems).toEqual([expect.stringMatching(new RegExp(`^search.yaml:1: .*${message}`))]);
  });

  test.each([
    ["[{ path: a.yaml }]", "needs both a path and a team"],
    ["[{ path: a.yaml, team: a, scoep: x }]", 'did you mean "scope"'],
    ["[{ path: a.yaml, team: a, scope: { vhots: x } }]", 'did you mean "vhost"'],
    ["['*.yaml', { path: a.yaml, team: a }]", "already included"],
  ])("names the mistake in include: %s", (include, message) => {
    expect(load({ "thump.yaml": `include: ${include}`, "a.yaml": "{}" }).problems).toEqual([expect.stringContaining(message)]);
  });
});

test("a route or a role for a team that no entry names fails the check, but does not stop Thump", () => {
  const routes = ["chekout", "check*", "pay*", "*"].map((team) => `  - { match: { team: "${team}" }, to: [] }`).join("\n");
  const config = load({ "thump.yaml": `${CHECKOUT}\nroutes:\n${routes}\naccess: [{ group: g, role: responder, teams: Checkout }]` });
  expect(config.problems).toEqual([]);
  expect(config.unknownOwners).toEqual([
    'thump.yaml:3: no entry names the team "chekout"; did you mean "checkout"?',
    'thump.yaml:5: no entry names the team "pay*"; give it its queues under queues',
    'thump.yaml:7: no entry names the team "Checkout"; did you mean "checkout"?',
  ]);
});
