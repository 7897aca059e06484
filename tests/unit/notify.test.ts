import { describe, expect, test } from "vitest";
import { alertOn, notifier, gist } from "@/tests/support/notifier";

describe("routes", () => {
  test("with none, a pager gets what is critical and the rest get everything, once and at once", () => {
    const it = notifier(["chat", "pager"]);
    const incident = it.open(alertOn("orders", { severity: "warning" }));
    expect(gist(it.run())).toEqual(["chat opened"]);
    expect(it.run(600)).toEqual([]);
    it.worsen(incident);
    expect(gist(it.run(600))).toEqual(["chat severity-rose", "pager opened"]);
    it.end(incident);
    expect(gist(it.run(600))).toEqual(["chat ended", "pager ended"]);
    expect(it.state().incidents).toEqual({});
  });

  test("a recovery goes only to those who were told", () => {
    const it = notifier(["chat", "pager"]);
    const incident = it.open(alertOn("orders", { severity: "warning" }));
    it.run();
    it.end(incident, "deleted");
    expect(it.run()).toMatchObject([{ receiver: "chat", reports: [{ ended: { how: "deleted" } }] }]);
  });

  test.each([
    ["cluster: prod", true],
    ["cluster: test", false],
    ["vhost: sh*", true],
    ["vhost: /", false],
    ["queue: [a, orders.*]", true],
    ["queue: orders", false],
    ["team: checkout", true],
    ["team: search", false],
    ["rule: no-*", true],
    ["rule: oldest-age", false],
    ["severity: critical", true],
    ["severity: warning", false],
    ["team: checkout, severity: warning", false],
  ])("{ %s } matches: %s", (match, matches) => {
    const it = notifier(["chat", "checkout"], `routes: [{ match: { ${match} }, to: checkout }]`);
    it.open(alertOn("orders.eu", { vhost: "shop", team: "checkout" }));
    expect(gist(it.run())).toEqual([matches ? "checkout opened" : "chat opened"]);
  });

  test("an alert that matches no route is not lost when every receiver has one, and does not go to the escalation", () => {
    const it = notifier(["checkout", "boss"], "routes: [{ match: { team: checkout }, to: checkout, escalate: { after: 1m, to: boss } }]");
    it.open(alertOn("rabbit@a", { kind: "node" }));
    expect(gist(it.run(600))).toEqual(["checkout opened"]);
  });

  test("every route that matches applies, up to a final one", () => {
    const routes =
      "routes: [{ match: { vhost: staging }, to: [], final: true }, { to: chat }, { match: { severity: critical }, to: [pager, chat] }]";
    const it = notifier(["chat", "pager"], routes);
    it.open(alertOn("orders", { vhost: "staging" }));
    expect(it.run()).toEqual([]);
    it.open(alertOn("orders"));
    expect(gist(it.run())).toEqual(["chat opened", "pager opened"]);
  });

  test("those who were told of a warning hear that it is critical, though that has another route", () => {
    const it = notifier(
      ["chat", "boss"],
      "routes: [{ match: { severity: warning }, to: chat }, { match: { severity: critical }, to: boss }]",
    );
    const incident = it.open(alertOn("orders", { severity: "warning" }));
    it.run();
    it.worsen(incident);
    expect(gist(it.run(600))).toEqual(["chat severity-rose", "boss opened"]);
  });

  test("a reload tells a new receiver of what is open, and one that lost its route still hears the end", () => {
    const it = notifier(["chat", "checkout"], "routes: [{ to: chat }]");
    const incident = it.open(alertOn("orders"));
    it.run();
    it.policy = notifier(["chat", "checkout"], "routes: [{ to: checkout }]").policy;
    expect(gist(it.run())).toEqual(["checkout opened"]);
    it.end(incident);
    expect(gist(it.run())).toEqual(["chat ended", "checkout ended"]);
  });
});

describe("reminders and escalation", () => {
  const ROUTES = "routes: [{ to: chat, remind: 1h, escalate: { after: 15m, to: boss } }]";

  test("an incident that nobody acknowledges is escalated and repeated, across restarts", () => {
    const it = notifier(["chat", "boss"], ROUTES);
    const incident = it.open(alertOn("orders"));
    expect(gist(it.run(900))).toEqual(["chat opened"]);
    it.restart();
    expect(gist(it.run())).toEqual(["boss unacknowledged"]);
    expect(gist(it.run(3000))).toEqual(["chat reminder"]);
    it.end(incident);
    expect(gist(it.run())).toEqual(["chat ended", "boss ended"]);
  });

  test("an acknowledgement stops both, until the incident gets worse", () => {
    const it = notifier(["chat", "boss"], ROUTES);
    const incident = it.open(alertOn("orders", { severity: "warning" }));
    it.run(60);
    it.acknowledge(incident);
    expect(gist(it.run(3 * 3600))).toEqual(["chat acknowledged"]);
    it.worsen(incident);
    expect(gist(it.run(900))).toEqual(["chat severity-rose"]);
    expect(gist(it.run())).toEqual(["boss unacknowledged"]);
  });

  test("reminders come every four hours unless they are off", () => {
    const it = notifier(["chat", "checkout"], "routes: [{ to: chat }, { to: checkout, remind: off }]");
    it.open(alertOn("orders"));
    it.run();
    expect(gist(it.run(8 * 3600))).toEqual(["chat reminder", "chat reminder"]);
  });
});

describe("silences", () => {
  test("what is still wrong when a silence ends is sent then, and what came and went is not", () => {
    const it = notifier(["chat", "hook"]);
    it.silence({ queue: ["orders*"] }, 600);
    it.open(alertOn("orders"));
    const brief = it.open(alertOn("orders.eu"));
    expect(it.run(300)).toEqual([]);
    it.end(brief);
    expect(it.run(300)).toEqual([]);
    expect(gist(it.run(600))).toEqual(["chat silence-ended", "hook silence-ended"]);
  });

  test("a silence holds back a rise, reminders and escalation, but not the recovery of what was told", () => {
    const it = notifier(["chat", "boss"], "routes: [{ to: chat, remind: 5m, escalate: { after: 5m, to: boss } }]");
    const [stays, recovers] = ["a", "b"].map((name) => it.open(alertOn(name, { severity: "warning" })));
    it.run();
    it.silence({ cluster: ["prod"] }, 1200);
    it.worsen(stays!);
    expect(it.run(600)).toEqual([]);
    it.end(recovers!);
    expect(gist(it.run(600))).toEqual(["chat ended"]);
    expect(gist(it.run(60))).toEqual(["chat severity-rose"]);
  });

  test("silencing one rule of a queue leaves its other alerts audible", () => {
    const it = notifier(["chat"]);
    it.silence({ rule: ["depth-growth"] }, 600);
    it.open(alertOn("orders", { rule: "depth-growth" }), alertOn("orders", { rule: "oldest-age" }));
    expect(it.run()).toMatchObject([{ reports: [{ alerts: [{ rule: "oldest-age" }] }] }]);
  });

  test.each([
    ["2030-01-12T22:29:55+01:00", false],
    ["2030-01-12T22:30:00+01:00", true],
    ["2030-01-13T01:59:55+01:00", true],
    ["2030-01-13T02:00:00+01:00", false],
    ["2030-01-13T23:00:00+01:00", false],
    ["2030-01-12T01:00:00+01:00", false],
    ["2030-07-13T22:30:00+02:00", true],
    ["2030-07-14T02:00:00+02:00", false],
  ])("a Saturday night's window in Berlin is open at %s: %s", (time, open) => {
    const it = notifier(["chat"], "maintenance: [{ days: Saturday, from: 22:30, to: 2:00, timezone: Europe/Berlin }]");
    it.now = Date.parse(time);
    it.open(alertOn("orders"));
    expect(it.run()).toHaveLength(open ? 0 : 1);
  });

  test("a window that starts on Sunday runs into Monday, and then tells", () => {
    const it = notifier(["chat"], "maintenance: [{ days: sun, from: 23:00, to: 00:10, timezone: UTC }]");
    it.open(alertOn("orders"));
    expect(it.run(600)).toEqual([]);
    expect(gist(it.run())).toEqual(["chat silence-ended"]);
  });
});
