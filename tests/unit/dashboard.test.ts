import { describe, expect, test } from "vitest";
import { summarise } from "@/app/api/v1/status/summary";
import { postmortemOf } from "@/app/incidents/[id]/postmortem";
import { chartContents } from "@/app/queue/chart-contents";
import { admit } from "@/lib/access/admit";
import { clientAddress } from "@/lib/access/peer";
import { SESSION_COOKIE, sealSession } from "@/lib/access/session";
import { checkListening, readAccess } from "@/lib/access/settings";

describe("access", () => {
  const visit = (headers, { method = "GET", seal = "" } = {}) => ({
    method,
    headers: new Headers({ host: "localhost:3000", ...headers }),
    cookies: new Map([[SESSION_COOKIE, { value: seal }]]),
  });

  test.each(["127.0.0.1", "127.8.0.1", "::1", "localhost"])("%s needs no sign-in", (host) => {
    expect(() => checkListening({}, host)).not.toThrow();
  });

  test.each(["0.0.0.0", "::", "10.0.0.5", "127.0.0.1.example.com"])("%s needs sign-in, and a blank password is none", (host) => {
    expect(() => checkListening({ THUMP_PASSWORD: " " }, host)).toThrow("Set THUMP_PASSWORD");
    expect(() => checkListening({ THUMP_PASSWORD: "secret" }, host)).not.toThrow();
  });

  test.each([
    [{ THUMP_USER_HEADER: "X-User" }, "needs THUMP_TRUSTED_PROXIES"],
    [{ THUMP_USER_HEADER: "X-User:", THUMP_TRUSTED_PROXIES: "10.0.0.1" }, "name of a header"],
    [{ THUMP_TRUSTED_PROXIES: "proxy.example" }, "not an IP address"],
    [{ THUMP_TRUSTED_PROXIES: "10.0.0.0/" }, "not an IP address"],
    [{ THUMP_API_TOKENS: "short" }, "at least 20 characters"],
  ])("%j is refused at start", (env, words) => {
    expect(() => readAccess(env)).toThrow(words);
  });

  test("a new password ends old sessions", async () => {
    const seal = await sealSession("old", "");
    expect(await admit(readAccess({ THUMP_PASSWORD: "old" }), visit({}, { seal }))).toEqual({
      user: { via: "password", name: null },
      sessionId: expect.any(String),
    });
    expect(await admit(readAccess({ THUMP_PASSWORD: "new" }), visit({}, { seal }))).toMatchObject({ status: 401 });
  });

  test.each([
    ["http://localhost:3000", true],
    ["https://thump.example", true],
    ["http://localhost:3001", false],
    ["null", false],
  ])("a write from %s is let in: %s", async (origin, admitted) => {
    const admission = await admit(readAccess({ THUMP_PUBLIC_URL: "https://thump.example/" }), visit({ origin }, { method: "POST" }));
    expect("user" in admission).toBe(admitted);
  });

  test("attempts count against the nearest hop that is not a trusted proxy", () => {
    const access = readAccess({ THUMP_TRUSTED_PROXIES: "10.0.0.0/24" });
    const from = (peer) =>
      clientAddress(access, new Headers({ "x-thump-peer": peer, "x-forwarded-for": "192.0.2.1, 192.0.2.2, 10.0.0.8" }));
    expect([from("::ffff:10.0.0.9"), from("192.0.2.3")]).toEqual(["192.0.2.2", "192.0.2.3"]);
  });
});

describe("a cluster's verdict", () => {
  const view = { name: "prod", seenAt: 0, problem: null, blindSpots: [], nodes: null };
  test.each([
    ["ok", "No incidents", {}, { ok: 3 }, {}],
    ["critical", "1 critical incident and 2 warnings", {}, { ok: 3 }, { critical: 1, warning: 2 }],
    ["unknown", "Its queues were last seen 20 s ago", { problem: {} }, { ok: 3 }, {}],
    ["unknown", "No incidents, but Thump cannot see every queue", { blindSpots: [{ hidesQueues: true }] }, { ok: 3 }, {}],
    ["unknown", "Waiting for figures on its queues", {}, { unknown: 3 }, {}],
  ])("is %s: %s", (state, verdict, more, queues, incidents) => {
    expect(summarise({ ...view, ...more }, { queues, incidents }, 20_000)).toMatchObject({ state, verdict });
  });
});

describe("the depth chart", () => {
  const at = Array.from({ length: 11 }, (_, index) => index * 10_000);
  const series = new Proxy(
    { at, delayed: [] },
    { get: (given, signal) => given[signal] ?? at.map((time) => (time === 50_000 ? null : 100)) },
  );
  function depth(netPerSecond, live = true) {
    const view = { ready: 100, growth: { netPerSecond }, gauges: {}, deadLettersFrom: [], queue: { settings: {} } };
    return chartContents({ from: 0, to: 100_000, series, incidents: [], changes: [] }, { view, live, depthLevels: [] })[0];
  }

  test("keeps a gap, and forecasts from the present rate down to empty", () => {
    const [waiting, forecast] = depth(5).lines;
    expect(waiting.values.slice(4, 7)).toEqual([100, null, 100]);
    expect([forecast.values[9], forecast.values[10], forecast.values.at(-1)]).toEqual([null, 100, 200]);
    expect(depth(-50).lines[1].values.at(-1)).toBe(0);
  });

  test("has no forecast for a steady queue or a range in the past", () => {
    expect([depth(0.1).lines.length, depth(5, false).lines.length]).toEqual([1, 1]);
  });
});

test("names and notes stay text in the postmortem", () => {
  const name = "<b>|[x](http://a) @here\n# *y*";
  const diagnosis = { title: name, summary: name, nextStep: name, figures: [] };
  const incident = {
    story: { title: name, diagnosis },
    cluster: name,
    severity: "warning",
    openedAt: 0,
    ended: null,
    alertCount: 1,
    alerts: [{ rule: "depth", since: 0, subject: { vhost: name }, diagnosis }],
  };
  const markdown = postmortemOf({ ...incident, timeline: [{ at: 0, text: "Acknowledged", detail: name }] }, "http://thump");
  expect(markdown).toContain("| 1970-01-01 00:00:00 UTC | Acknowledged. \\<b\\>\\|\\[x\\](http\\://a) \\@here \\# \\*y\\* |");
  expect(markdown).not.toContain("<b>");
});
