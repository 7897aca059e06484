import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Message } from "@/lib/engine/notify/message";
import { alertOn, notifier, createNotifier, gist } from "@/tests/support/notifier";

const queues = (many: number, from = 0) => Array.from({ length: many }, (_, index) => alertOn(`q${from + index}`));

describe("storms", () => {
  test("however 1,000 queues fail, people get at most five messages in any minute and hear of each, and a webhook gets each at once", () => {
    const { policy } = notifier(["chat", "hook"]);
    const batch = fc.oneof(fc.integer({ min: 0, max: 3 }), fc.integer({ min: 0, max: 60 }));
    fc.assert(
      fc.property(fc.array(batch, { maxLength: 14 }), (batches) => {
        const it = createNotifier(policy);
        const all: Message[] = [];
        for (const many of [...batches, 1000 - batches.reduce((sum, one) => sum + one, 0)]) {
          for (const alert of queues(many, it.incidents.length)) it.open(alert);
          const messages = it.run();
          expect(messages.filter(({ receiver }) => receiver === "hook")).toHaveLength(many);
          all.push(...messages);
        }
        const chat = [...all, ...it.run(40)].filter(({ receiver }) => receiver === "chat");
        for (const { at } of chat) expect(chat.filter((other) => other.at >= at && other.at <= at + 60_000).length).toBeLessThanOrEqual(5);
        expect(chat.flatMap(({ reports }) => reports)).toHaveLength(1000);
        expect(new Set(all.map(({ id }) => id)).size).toBe(all.length);
      }),
      { seed: 4, numRuns: 4 },
    );
  });

  test("recoveries that wait for the next digest survive a restart", () => {
    const it = notifier(["chat"]);
    const incidents = queues(10).map((alert) => it.open(alert));
    expect(it.run()).toHaveLength(1);
    for (const incident of incidents) it.end(incident);
    expect(it.run()).toEqual([]);
    it.restart();
    expect(it.run(60).map(({ reports }) => reports.length)).toEqual([10]);
  });

  test("an incident that ends while it waits for a digest is still in it", () => {
    const it = notifier(["chat"]);
    for (const alert of queues(10)) it.open(alert);
    it.run();
    const [brief] = queues(3, 10).map((alert) => it.open(alert));
    expect(it.run()).toEqual([]);
    it.end(brief!);
    expect(gist(it.run(60))).toEqual(["chat came-and-went+opened+opened"]);
  });

  test("a fault unlike the storm's goes out by itself, to people and to the pager", () => {
    const it = notifier(["chat", "pager"]);
    for (const alert of queues(50)) it.open(alert);
    it.open(alertOn("payments", { rule: "dead-letter-rate" }));
    const sizes = it.run().map(({ receiver, reports }) => `${receiver} ${reports.length + (reports[0].others?.length ?? 0)}`);
    expect(sizes).toEqual(["chat 1", "chat 50", "pager 50", "pager 1"]);
  });

  test("a storm's page ends with its last incident, and pages again if it grows after a lull", () => {
    const it = notifier(["pager"]);
    const [last, ...others] = queues(10).map((alert) => it.open(alert));
    const [opened] = it.run();
    for (const incident of others) it.end(incident);
    expect(gist(it.run(600))).toEqual(["pager refresh"]);
    const more = queues(10, 10).map((alert) => it.open(alert));
    expect(it.run().map(({ reports: [{ page, ended }] }) => [page, !!ended])).toEqual(
      [true, false].map((ended) => [opened!.reports[0].page, ended]),
    );
    for (const incident of [last!, ...more]) it.end(incident);
    expect(gist(it.run())).toEqual(["pager ended"]);
  });

  const ROUTES = "routes: [{ match: { team: checkout }, to: checkout }]";
  const nodeAndQueues = (many: number) =>
    [alertOn("rabbit@a", { kind: "node" }), ...queues(many).map((alert) => ({ ...alert, team: "checkout" }))] as const;

  test("a cluster-wide cause holds back its queues' teams, and a webhook still gets every alert and its end", () => {
    const it = notifier(["chat", "checkout", "hook"], ROUTES);
    const incident = it.open(...nodeAndQueues(1000));
    const [chat, hook, ...others] = it.run(60);
    expect([chat!.receiver, hook!.receiver, others]).toEqual(["chat", "hook", []]);
    expect(chat!.reports[0]).toMatchObject({ alertCount: 1001, alerts: { length: 8 } });
    expect(hook!.reports[0].alerts).toHaveLength(1001);
    it.endAlert(incident, incident.alerts[5]!);
    const updates = it.run();
    expect(gist(updates)).toEqual(["hook updated"]);
    it.end(incident);
    const ended = [...updates, ...it.run()].filter(({ receiver }) => receiver === "hook").flatMap(({ reports }) => reports[0].alerts);
    expect(ended.filter((alert) => alert.ended)).toHaveLength(1001);
  });

  test("a queue that outlasts its cause goes to its own team, and a webhook does not hear it end before it does", () => {
    const it = notifier(["chat", "checkout", "hook"], ROUTES);
    const incident = it.open(...nodeAndQueues(1));
    it.run();
    it.endAlert(incident, incident.alerts[0]);
    expect(gist(it.run(120))).toEqual(["hook updated"]);
    const own = it.open(incident.alerts.shift()!);
    it.end(incident);
    const moved = it.run(600);
    expect(gist(moved)).toEqual(["chat ended", "checkout opened", "hook updated"]);
    expect(moved[2]!.reports).toMatchObject([{ incident: own.id, alerts: [{ subject: { name: "q0" }, ended: null }] }]);
    it.end(own);
    expect(gist(it.run())).toEqual(["checkout ended", "hook ended"]);
  });

  test("silencing the cause silences what it explains", () => {
    const it = notifier(["chat", "checkout", "hook"], ROUTES);
    it.silence({ rule: ["node-down"] }, 600);
    it.open(...nodeAndQueues(3));
    expect(it.run(600)).toEqual([]);
  });

  test("a queue that only came after a silenced cause goes to its own team", () => {
    const it = notifier(["chat", "checkout"], ROUTES);
    it.silence({ rule: ["node-down"] }, 600);
    it.open(...nodeAndQueues(3), { ...alertOn("later", { team: "checkout" }), coincident: true });
    expect(it.run(300)).toMatchObject([{ receiver: "checkout", reports: [{ alerts: [{ subject: { name: "later" } }] }] }]);
  });
});

describe("quiet incidents", () => {
  test("what was already so is one digest that pages nobody, until it gets worse", () => {
    const it = notifier(["chat", "pager", "hook"]);
    const incidents = queues(3).map((alert) => {
      const incident = Object.assign(it.open(alert), { quiet: "already-so" });
      expect(it.run(30)).toEqual([]);
      return incident;
    });
    const digests = it.run(5 * 3600);
    expect(gist(digests)).toEqual(["chat", "hook"].map((name) => `${name} already-so+already-so+already-so`));
    expect(new Set(digests.flatMap(({ reports }) => reports.flatMap(({ alerts }) => alerts.map(({ severity }) => severity))))).toEqual(
      new Set(["info"]),
    );
    Object.assign(incidents[0]!, { quiet: null });
    expect(gist(it.run())).toEqual(["chat opened", "pager opened", "hook opened"]);
  });

  test("nothing is sent under observation, and what is open at its end is sent then", () => {
    const it = notifier(["chat", "hook"]);
    const [stays, ends] = queues(2).map((alert) => Object.assign(it.open(alert), { quiet: "observation" }));
    it.run();
    it.end(ends!);
    expect(it.run(600)).toEqual([]);
    Object.assign(stays!, { quiet: null });
    expect(gist(it.run())).toEqual(["chat opened", "hook opened"]);
  });
});

test("Alertmanager is told again every minute, even under a silence, lest the alert lapse", () => {
  const it = notifier(["am"]);
  for (const alert of queues(2)) it.open(alert);
  expect(gist(it.run())).toEqual(["am opened+opened"]);
  it.silence({ cluster: ["*"] }, 600);
  expect(gist(it.run(120))).toEqual(["am refresh+refresh", "am refresh+refresh"]);
});

test("a changed cause edits the bot's message and does not disturb a plain channel", () => {
  const it = notifier(["chat", "bot"]);
  const incident = it.open(alertOn("orders"));
  it.run();
  incident.alerts[0].diagnosis.cause = "traffic-rose";
  expect(gist(it.run(600))).toEqual(["bot updated"]);
});
