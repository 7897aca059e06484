import { expect, test } from "vitest";
import { weeklyReport } from "@/lib/report/report";
import { dueAt } from "@/lib/report/schedule";
import { summarise } from "@/lib/report/wording";
import { acknowledge } from "@/lib/store/alerting/acknowledgements";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { policyOf } from "@/tests/support/config";
import { watchedStore } from "@/tests/support/watched-store";

const CONFIG = `
queues:
  - { match: orders, team: checkout, rules: { oldest-age: { critical: 2m } } }
  - { match: mail, team: checkout, rules: { min-consumers: { warning: 2 } } }
  - { match: search, team: search }
`;
const BUSY = { publishPerSecond: 10, consumers: 2, perConsumerPerSecond: 50 };

/** The mail service loses a consumer for a while four times, and orders loses all once, which somebody acknowledges. */
async function playWeek(config: string) {
  const site = await watchedStore(config);
  const [orders, mail] = [
    site.broker.declare({ name: "orders", settings: { maxLength: 3500 } }).set(BUSY),
    site.broker.declare({ name: "mail" }).set(BUSY),
  ];
  site.broker.declare({ name: "search" }).set(BUSY);
  for (let times = 0; times < 4; times++) {
    await site.watch(3600);
    mail.set({ consumers: 1 });
    await site.watch(240);
    mail.set(BUSY);
  }
  await site.watch(900);
  orders.set({ consumers: 0 });
  await site.watch(300);
  const [open] = (await listIncidents(site.db, { status: "open" })).items;
  await acknowledge(site.db, { incident: open!.id, author: "on call", note: null, at: open!.openedAt + 90_000 });
  orders.set(BUSY);
  await site.watch(900);
  return site;
}

test("tells a team of its own week, with a change that does quiet its noisiest rule", async () => {
  await using site = await playWeek(CONFIG);
  const report = await weeklyReport(site.db, { team: "checkout", to: site.broker.now });
  expect(report.incidents).toMatchObject({ total: 5, critical: 1, stillOpen: 0, acknowledged: 1, secondsToAcknowledge: 90 });
  expect(report.noisiest).toMatchObject([{ rule: "min-consumers", subject: { name: "mail" }, times: 4, change: { quiets: 4 } }]);
  expect(report.waits[0]).toMatchObject({ name: "orders", deadlineSeconds: 120, longestSeconds: expect.closeTo(300, -2) });
  expect(report.headroom).toMatchObject([{ name: "orders", limit: "max-length", share: expect.closeTo(0.86, 1) }]);
  expect(summarise(report, [])).toMatch(/^5 incidents, 1 critical.*Past their deadline: orders.*Short of headroom: orders\.$/s);

  expect(await weeklyReport(site.db, { team: "search", to: site.broker.now })).toMatchObject({
    incidents: { total: 0 },
    noisiest: [],
    headroom: [],
  });
  const later = await weeklyReport(site.db, { to: site.broker.now + 7 * 86_400_000 });
  expect([later.incidents.total, later.weekBefore.total]).toEqual([0, 5]);
  expect(summarise(later, [])).toContain("the week before had 5");
  expect(summarise(report, []), "Thump was not watching then").not.toContain("week before");

  await using quieter = await playWeek(CONFIG + report.noisiest[0]!.change!.yaml.replace("queues:\n", ""));
  expect((await weeklyReport(quieter.db, { to: quieter.broker.now })).incidents.total).toBe(1);
});

test.each([
  ["2027-03-28T06:59Z", null],
  ["2027-03-28T07:00Z", "2027-03-28T07:00Z"],
  ["2027-03-29T06:59Z", "2027-03-28T07:00Z"],
  ["2027-03-29T07:00Z", null],
])("a report goes by local clocks, on the day that they change too: at %s", (now, due) => {
  const config =
    'receivers: [{ name: chat, slack: { url: "http://127.0.0.1:9" } }]\nreports: [{ to: chat, day: Sunday, timezone: Europe/Berlin }]';
  expect(dueAt(policyOf(config).reports![0]!, Date.parse(now))).toBe(due && Date.parse(due));
});
