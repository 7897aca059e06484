/** Coverage, the team switch and the weekly report, on a store that a simulated broker has filled. */
import { DateTime } from "luxon";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type TestBrowser, flawsOf, settled, startBrowser } from "@/tests/support/browser";
import { writeFiles } from "@/tests/support/config";
import { startReceiver } from "@/tests/support/receiver";
import { type Thump, startThump } from "@/tests/support/thump";
import { watchedStore } from "@/tests/support/watched-store";

const CONFIG = `
receivers:
  - { name: chat, slack: { url: "http://127.0.0.1:9" } }
  - { name: pager, pagerduty: { routing_key: ${"a".repeat(32)} } }
routes: [{ to: chat }, { match: { team: checkout, severity: critical }, to: pager }]
queues:
  - { match: orders.*, team: checkout, rules: { oldest-age: { critical: 2m } } }
  - { match: search.*, team: search, critical: true }
`;
const BUSY = { publishPerSecond: 20, consumers: 3, perConsumerPerSecond: 10 };

let site: Awaited<ReturnType<typeof watchedStore>>;
let thump: Thump;
let browser: TestBrowser;

beforeAll(async () => {
  site = await watchedStore(CONFIG, { startAt: Date.now() - 1_800_000 });
  const [orders, , mail] = ["orders.eu", "search.index", "search.mail"].map((name) => site.broker.declare({ name }).set(BUSY));
  await site.watch(600);
  orders!.set({ consumers: 0 });
  await site.watch(240);
  orders!.set({ ...BUSY, perConsumerPerSecond: 30 });
  await site.watch(660);
  mail!.set({ consumers: 0 });
  await site.watch(300);
  [thump, browser] = await Promise.all([startThump({ web: "only", dataDir: site.env.THUMP_DATA_DIR }), startBrowser()]);
});
afterAll(async () => {
  await Promise.all([thump?.stop(), browser?.stop()]);
  await site?.[Symbol.asyncDispose]();
});

test("the switch narrows each page to a team, and stays in the address", async () => {
  const { page, errors } = await browser.visit();
  const main = page.getByRole("main");
  await page.goto(thump.url);
  await main
    .getByText(/search\.mail.* no consumers/)
    .first()
    .waitFor();
  await page.getByLabel("Show only").selectOption("checkout");
  await main.getByText("search.mail").first().waitFor({ state: "detached" });
  for (const name of ["Incidents", "Queues", "Audit", "Coverage", "Weekly report"]) {
    await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
    await main.getByRole("heading", { level: 1, name: name === "Weekly report" ? "The week of checkout" : name }).waitFor();
    await settled(page);
    if (name !== "Audit") await main.getByRole("link", { name: "orders.eu" }).first().waitFor();
    expect(new URL(page.url()).searchParams.get("team"), name).toBe("checkout");
    expect(await main.getByRole("link", { name: /search\.(index|mail)/ }).count(), name).toBe(0);
  }
  expect(errors).toEqual([]);
});

test.each([
  ["/coverage", "no route takes it to a pager"],
  ["/reports", "Median to recover"],
  ["/queue?cluster=rabbitmq&vhost=%2F&name=orders.eu", "pager critical after"],
])("%s gives its answer, on a desk and on a phone", async (path, words) => {
  for (const screen of ["desktop", "phone"] as const) {
    const { page, errors } = await browser.visit({ screen });
    await page.goto(thump.url + path);
    await page.getByText(words).first().waitFor();
    await settled(page);
    expect([...(await flawsOf(page)), ...errors]).toEqual([]);
  }
});

test("the command answers alike from the store and over the API, and fails a change that loses a page", async () => {
  const local = await thump.command("coverage", "orders.eu");
  expect(local.stdout).toMatch(/consumers die .*pager critical after/);
  expect(await thump.command("coverage", "orders.eu", "--url", thump.url)).toMatchObject({ exitCode: 0, stdout: local.stdout });

  writeFiles(thump.folder, { "old.yaml": CONFIG, "thump.yaml": CONFIG.replace("team: checkout, sev", "team: chekout, sev") });
  expect(await thump.command("coverage", "--against", "old.yaml", "--url", thump.url)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("Team checkout loses"),
  });
  expect(await thump.command("coverage", "--against", "old.yaml", "--config", "old.yaml")).toMatchObject({ exitCode: 0 });
  expect(await thump.command("check")).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('did you mean "checkout"') });
});

test("the worker sends a report that is due, once", async () => {
  const chat = await startReceiver();
  const due = DateTime.utc().setLocale("en").plus({ seconds: -1 });
  const schedule = `reports: [{ team: checkout, to: chat, day: ${due.toFormat("ccc")}, at: "${due.toFormat("HH:mm")}" }]`;
  const config = `poll_interval: 1s${CONFIG.replace("http://127.0.0.1:9", chat.url)
    .replace(/.*pagerduty.*\n/, "")
    .replace(/routes.*\n/, "")}${schedule}`;
  const worker = await startThump({ config, dataDir: site.env.THUMP_DATA_DIR });
  const reports = () => chat.requests.filter(({ text }) => text.includes("The week of checkout"));
  const tickedAt = async () => (await site.db.selectFrom("worker").select("ticked_at").executeTakeFirstOrThrow()).ticked_at;
  try {
    await vi.waitUntil(() => reports().length > 0, { timeout: 90_000 });
    expect(reports()[0]!.text).toMatch(/1 incident, 1 critical.*orders\.eu.*\/reports\?team=checkout/s);
    await worker.restart("SIGTERM");
    const restartedAt = Date.now();
    await vi.waitUntil(async () => (await tickedAt()) > restartedAt + 6000, { timeout: 90_000, interval: 500 });
    expect(reports()).toHaveLength(1);
  } finally {
    await Promise.all([worker.stop(), chat.stop()]);
  }
});
