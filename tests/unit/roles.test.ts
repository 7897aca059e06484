/** Every API handler that writes, called in each role, on a real store. */
import { readdirSync } from "node:fs";
import { dirname, resolve, sep } from "node:path";
import { NextRequest } from "next/server";
import { afterAll, describe, expect, test, vi } from "vitest";
import { rightsOf, slackRights } from "@/lib/access/rights";
import { readAccess } from "@/lib/access/settings";
import { newState } from "@/lib/engine/state";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { incidentRow } from "@/lib/store/alerting/incidents";
import { createSilence } from "@/lib/store/alerting/silences";
import { saveLoadedConfig } from "@/lib/store/worker/loaded-config";
import { folderWith, policyOf } from "@/tests/support/config";
import { alertOn, notifier } from "@/tests/support/notifier";
import { simulatedRun } from "@/tests/support/simulated-run";

const policy = policyOf(`
queues: [{ match: orders.*, team: checkout }, { match: search.*, team: search }]
services: [{ name: basket, team: checkout }]
access:
  - { token: viewer, role: viewer }
  - { token: checkout, slack_user: U1, group: shop, role: responder, teams: checkout }
  - { token: search, role: responder, teams: search }
  - { token: all-teams, role: responder, teams: "*" }
  - { token: admin, role: admin }
  - { group: shop, role: viewer, teams: search }
`);
const NAMED = ["unlisted", "viewer", "search", "checkout", "all_teams", "admin"];
const CALLERS = [...NAMED, "unnamed"];
const secretOf = (caller: string) => caller.padEnd(24, "0");

const folder = folderWith();
vi.stubEnv("THUMP_DATA_DIR", folder.path);
vi.stubEnv("THUMP_API_TOKENS", secretOf("unnamed"));
for (const name of NAMED) vi.stubEnv(`THUMP_API_TOKEN_${name.toUpperCase()}`, secretOf(name));
const db = await (await import("@/app/api/store")).store();
afterAll(() => db.destroy().then(() => folder[Symbol.dispose]()));

await saveLoadedConfig(db, { policy, hash: "", commit: null, loadedAt: 0, error: null });
const broker = new SimulatedBroker({ cluster: "prod", startAt: Date.now() });
for (const name of ["orders.eu", "search.index", "nobodys"]) broker.declare({ name });
const run = simulatedRun(broker, newState("prod"), policy);
run.tick();
await run.journal.commit(db);
const incidents = notifier(["chat"]);
const ownIncident = incidents.open(alertOn("orders.eu", { team: "checkout" }));
const lostNode = incidents.open(alertOn("rabbit@a", { kind: "node" }), alertOn("orders.eu", { team: "checkout" }));
await db.insertInto("incidents").values([ownIncident, lostNode].map(incidentRow)).execute();

type Handler = (request: NextRequest, context: { params: Promise<object> }) => Promise<Response>;
const writers = new Map<string, Handler>();
for (const file of readdirSync("app/api/v1", { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith("route.ts"))) {
  const route = await import(resolve("app/api/v1", file));
  for (const method of ["POST", "PUT", "PATCH", "DELETE"])
    if (route[method]) writers.set(`${method} ${dirname(file).replaceAll(sep, "/")}`, route[method]);
}

function send(caller: string, route: string, { id, ...body }: Record<string, unknown>) {
  const headers = { Authorization: `Bearer ${secretOf(caller)}` };
  const request = new NextRequest("http://localhost/", { method: route.split(" ")[0], headers, body: JSON.stringify(body) });
  return writers.get(route)!(request, { params: Promise.resolve({ id }) });
}

const ADMINS = ["admin", "unnamed"];
const FOR_ALL = ["all_teams", ...ADMINS];
const FOR_CHECKOUT = ["checkout", ...FOR_ALL];
const author = "someone";
const wanted = (match: object) => () => ({ match, author, reason: "deploy", duration: "1h" });
const standing = (match: object) => async () => ({
  id: (await createSilence(db, { match, author, reason: "deploy", startsAt: 0, endsAt: Date.now() + 60_000 })).id,
});

/** A route, what is sent to it, and the only callers whom it serves. */
const CASES: [string, string, () => Record<string, unknown> | Promise<Record<string, unknown>>, string[]][] = [
  ["POST acknowledgements", "a team's incident", () => ({ incident: ownIncident.id, author }), FOR_CHECKOUT],
  ["POST acknowledgements", "a lost node that hits the team's queue", () => ({ incident: lostNode.id, author }), FOR_ALL],
  ["POST incidents/[id]/expected", "a team's incident", () => ({ id: ownIncident.id, author }), FOR_CHECKOUT],
  ["POST queue/baselines/reset", "a team's queue", () => ({ cluster: "prod", vhost: "/", name: "orders.eu", author }), FOR_CHECKOUT],
  ["POST silences", "a team's queues", wanted({ queue: "orders.*" }), FOR_CHECKOUT],
  ["POST silences", "a team by name", wanted({ team: "checkout" }), FOR_CHECKOUT],
  ["POST silences", "two teams", wanted({ team: ["checkout", "search"] }), FOR_ALL],
  ["POST silences", "a glob on teams", wanted({ team: "check*" }), FOR_ALL],
  ["POST silences", "everything", wanted({ cluster: "*" }), FOR_ALL],
  ["POST silences", "a cluster rule", wanted({ rule: "node-down" }), FOR_ALL],
  ["POST silences", "a queue of no team", wanted({ queue: "nobodys" }), FOR_ALL],
  ["DELETE silences/[id]", "a team's", standing({ team: ["checkout"] }), FOR_CHECKOUT],
  ["DELETE silences/[id]", "one on a team's queue", standing({ queue: ["orders.eu"] }), FOR_CHECKOUT],
  ["DELETE silences/[id]", "one on everything", standing({ cluster: ["*"] }), FOR_ALL],
  ["POST changes", "of a team's queue", () => ({ text: "deploy", queue: "orders.eu" }), FOR_CHECKOUT],
  ["POST changes", "of a team's service", () => ({ text: "deploy", service: "basket" }), FOR_CHECKOUT],
  ["POST changes", "of the whole cluster", () => ({ text: "upgrade" }), FOR_ALL],
  ["DELETE session", "one's own", () => ({}), CALLERS.slice(1)],
];

test.each(CASES)("%s: %s", async (route, _, bodyOf, served) => {
  const statuses = [];
  for (const caller of CALLERS) {
    const response = await send(caller, route, await bodyOf());
    statuses.push([caller, response.ok ? "served" : response.status]);
  }
  expect(statuses).toEqual(CALLERS.map((caller) => [caller, served.includes(caller) ? "served" : 403]));
});

test("every other route that writes is closed to all but admins", async () => {
  const covered = [...CASES.map(([route]) => route), "POST session"];
  expect([...writers.keys()]).toEqual(expect.arrayContaining(covered));
  for (const route of [...writers.keys()].filter((name) => !covered.includes(name)))
    for (const caller of CALLERS)
      expect((await send(caller, route, {})).status === 403, `${route} as ${caller}`).toBe(!ADMINS.includes(caller));
});

test("a responder's silence is tied to their teams, and a refusal says whose the queue is", async () => {
  const tied = await (await send("checkout", "POST silences", wanted({ queue: "not.declared.yet" })())).json();
  expect(tied.match).toEqual({ queue: ["not.declared.yet"], team: ["checkout"] });
  expect(await (await send("checkout", "POST silences", wanted({ queue: "search.*" })())).json()).toEqual({
    error: "This silence would cover search.index, which belongs to search, and you are a responder for checkout.",
  });
});

describe("rights", () => {
  test("viewing one team does not make a responder for it", () => {
    expect(rightsOf(policy.access!, { groups: ["shop"], email: null })).toEqual({ role: "responder", teams: ["checkout"] });
  });

  test("in Slack everyone may act until there are roles, and then only those with one", () => {
    expect([slackRights([], "U2"), slackRights(policy.access!, "U2"), slackRights(policy.access!, "U1")].map(({ role }) => role)).toEqual([
      "admin",
      "viewer",
      "responder",
    ]);
  });

  test("a responder needs teams", () => {
    expect(() => policyOf("access: [{ group: a, role: responder }]")).toThrow("needs teams");
  });

  const oidc = {
    THUMP_OIDC_ISSUER: "https://login.example.com",
    THUMP_OIDC_CLIENT_ID: "a",
    THUMP_OIDC_CLIENT_SECRET: "b",
    THUMP_PUBLIC_URL: "https://thump.example.com",
  };
  test.each([
    [{ ...oidc, THUMP_OIDC_ISSUER: "http://login.example.com" }, "must be an https://"],
    [{ ...oidc, THUMP_PUBLIC_URL: "" }, "needs THUMP_PUBLIC_URL"],
    [{ ...oidc, THUMP_OIDC_SESSION: "60" }, "must be a duration"],
    [{ THUMP_API_TOKEN_CI: "short" }, "THUMP_API_TOKEN_CI: a token needs"],
    [{ THUMP_API_TOKEN_CI: secretOf("a"), THUMP_API_TOKENS: secretOf("a") }, "hold the same token"],
  ])("refuses the settings %j", (env, message) => {
    expect(() => readAccess(env)).toThrow(message);
  });
});
