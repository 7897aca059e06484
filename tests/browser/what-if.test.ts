/** The queue page's what-if panel, and the commands that reach a running Thump, on an hour of made history. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { queuePath } from "@/lib/text/links";
import { type TestBrowser, flawsOf, startBrowser } from "@/tests/support/browser";
import { policyOf, writeFiles } from "@/tests/support/config";
import { makeHistory, troubledHour } from "@/tests/support/made-history";
import { temporaryStore } from "@/tests/support/store";
import { type Thump, startThump } from "@/tests/support/thump";

const TOKEN = "0123456789abcdef0123456789abcdef";
const CONFIG = "queues: [{ match: orders, rules: { depth-growth: off, oldest-age: { warning: 2m } } }]";

let store: Awaited<ReturnType<typeof temporaryStore>>;
let thump: Thump;
let browser: TestBrowser;

beforeAll(async () => {
  store = await temporaryStore();
  await makeHistory(store.db, { policy: policyOf(CONFIG), minutes: 60, play: troubledHour });
  [thump, browser] = await Promise.all([
    startThump({ web: "only", dataDir: store.env.THUMP_DATA_DIR, env: { THUMP_API_TOKENS: TOKEN } }),
    startBrowser(),
  ]);
});

afterAll(async () => {
  await Promise.all([browser?.stop(), thump?.stop()]);
  await store?.[Symbol.asyncDispose]();
});

test("moving a threshold shows what would have fired, and the YAML that does it", async () => {
  const { page, errors } = await browser.visit();
  await page.setExtraHTTPHeaders({ Authorization: `Bearer ${TOKEN}` });
  await page.goto(thump.url + queuePath({ cluster: "rabbitmq", vhost: "/", name: "orders" }));
  const panel = page.locator("section", { has: page.getByRole("heading", { name: "What if" }) });

  await panel.getByLabel("New value").fill("30");
  await panel.getByText("has no unit").waitFor();
  await panel.getByLabel("New value").fill("30 sec");
  await page.keyboard.press("Enter");
  await panel.getByText("1 before, 2 after: 1 added, 1 moved").waitFor();
  expect(await panel.getByRole("row").allInnerTexts()).toMatchObject({
    1: expect.stringMatching(/^added[^]*orders has old messages/),
  });
  expect(policyOf(`queues:\n${await panel.locator("pre").innerText()}`).queues).toMatchObject([
    { match: { value: { name: ["orders"] } }, rules: { "oldest-age": { settings: { warning: { value: 30 } } } } },
  ]);
  expect(await flawsOf(page)).toEqual([]);

  await panel.getByRole("slider").press("End");
  await panel.getByText("1 before, 0 after: 1 lost").waitFor();
  // Writes to the address are throttled, so one can come after its answer.
  await page.waitForURL(/value=7d/);
  await page.reload();
  await panel.getByText("1 before, 0 after: 1 lost").waitFor();
  expect(errors).toEqual([]);
});

test("what-ifs take turns and each gets its own answer; a span with no history is refused", async () => {
  async function ask(params) {
    const query = new URLSearchParams({ cluster: "rabbitmq", vhost: "/", name: "orders", ...params });
    const response = await fetch(`${thump.url}/api/v1/what-if?${query}`, { headers: { Authorization: `Bearer ${TOKEN}` } });
    const { fired, error } = await response.json();
    return [response.status, fired?.length ?? error];
  }
  const moves = ["30s", "2m", "1d"].map((value) => ({ threshold: "oldest-age.warning", value }));
  expect(await Promise.all([moves[0], { since: "3d", until: "2d" }, moves[1], moves[2]].map(ask))).toEqual([
    [200, 2],
    [400, "Thump has no history in that span."],
    [200, 1],
    [200, 0],
  ]);
});

test("twenty people who open one queue at once all get its coverage", async () => {
  const url = `${thump.url}/api/v1/queue/coverage?${new URLSearchParams({ cluster: "rabbitmq", vhost: "/", name: "orders" })}`;
  const ask = async () => (await (await fetch(url, { headers: { Authorization: `Bearer ${TOKEN}` } })).json()).name;
  expect(await Promise.all(Array.from({ length: 20 }, ask))).toEqual(Array(20).fill("orders"));
});

test("export, replay and status reach it by URL and token", async () => {
  writeFiles(thump.folder, { "new.yaml": CONFIG.replace("2m", "10m") });
  const remote = ["--url", thump.url, "--token", TOKEN];
  expect(await thump.command("export", "--url", thump.url)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("wants a token"),
  });
  expect(await thump.command("export", ...remote, "--cluster", "rabbit")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('"rabbitmq"'),
  });
  expect((await thump.command("export", "hour.gz", ...remote)).exitCode).toBe(0);

  for (const source of [["hour.gz"], remote]) {
    const { stdout } = await thump.command("replay", ...source, "--config", "new.yaml", "--format", "markdown");
    expect(stdout).toMatch(/3 before, 2 after: 1 lost[^]*\| lost \|.*orders has old messages/);
  }
  const status = await thump.command("status", ...remote, "--json");
  expect([status.exitCode, JSON.parse(status.stdout)]).toEqual([2, { watching: false, total: 0, items: [] }]);
});
