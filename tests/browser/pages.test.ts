/** The queue list, palette, cluster, capacity and audit pages where they could mislead. */
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { queuePath } from "@/lib/text/links";
import { flawsOf } from "@/tests/support/browser";
import { type StoredSite, startStoredSite } from "./stored-site";
import { LONG_NAME, storeQueues, storedCluster } from "./troubled-clusters";

let site: StoredSite;
let prod: ReturnType<typeof storedCluster>;

beforeAll(async () => {
  site = await startStoredSite((db) => storeQueues(db, { faults: false }));
  prod = storedCluster(site.db);
  for (let n = 1; n <= 7; n++) prod.model.queue(`ledger.${n}`, { members: ["a", "b", "c"] });
  prod.model.queue("lonely", { members: ["a"] });
  await prod.run(60);
});
afterAll(() => site?.stop());

test.each(["desktop", "phone"] as const)("on a %s, long names in three vhosts are shown whole", async (screen) => {
  const { page } = await site.open("/queues?search=shipment", { screen });
  const links = page.locator("[data-row]");
  expect(new Set(await links.allInnerTexts()).size).toBe(6);
  expect(await links.first().innerText()).toContain(LONG_NAME);
  expect(await links.locator("span").evaluateAll((spans) => spans.filter((span) => span.scrollWidth > span.clientWidth + 1).length)).toBe(
    0,
  );
  expect(await flawsOf(page)).toEqual([]);
});

test("the palette puts an exact name first, and shows nothing as healthy while the worker is down", async () => {
  const { page } = await site.open("/queues");
  await page.keyboard.press("/");
  const palette = page.getByRole("dialog");
  await palette.getByRole("combobox").fill("stamped");
  await expect
    .poll(() => palette.getByRole("option").allInnerTexts(), { timeout: 30_000 })
    .toEqual([expect.stringMatching(/^stamped/), expect.stringMatching(/^a.unstamped/)]);
  expect(await palette.locator(".text-ok").count()).toBeGreaterThan(0);
  onTestFinished(() => site.tickAt(Date.now()));
  await site.tickAt(1);
  await page.getByText("This page is stale").waitFor();
  expect(await palette.locator(".text-ok").count()).toBe(0);
});

test.each([
  [`${queuePath({ cluster: "calm", vhost: "/", name: "orders" })}&from=99999999999999999&to=-5`, "Zoom out"],
  ["/queues?sort=foo&direction=up&state=fine&role=x&page=99999999999999999999", "Worst first"],
  ["/incidents?page=1e30&status=x", "Nothing here"],
])("nonsense in the address %s counts as left out", async (path, shown) => {
  const { page, errors } = await site.open(path);
  await page.getByText(shown).waitFor();
  expect(errors).toEqual([]);
});

test("the audit finds a one-member quorum queue, and capacity takes 0 consumers and a single active one", async () => {
  const { page } = await site.open("/audit?search=lonely");
  await page.getByText("A quorum queue has one member").waitFor();
  await site.go(page, "/capacity?calc=scaling&rate=60&work=25ms&consumers=0");
  await page
    .getByText(/^It takes 2 consumers.*Nothing is consumed/)
    .first()
    .waitFor();
  await page.getByRole("button", { name: "single" }).click();
  await page.getByText(/^More consumers will not help/).waitFor();
});

test("the cluster page opens on the worst, and accounts for every publisher and quorum queue", async () => {
  const { model, run } = prod;
  for (let n = 0; n < 61; n++) model.publisher(`shop-${n}`, { blocked: true });
  model.node("a").memoryAlarm = true;
  model.node("c").state = "down";
  await run(60);
  const { page, errors } = await site.open("/cluster");
  await page.getByRole("heading", { name: "prod" }).waitFor();
  await page.getByText("61 in all · 61 connections blocked").waitFor();
  await page.getByRole("button", { name: "Next" }).click();
  await page.getByText("51 to 61 of 61").waitFor();
  expect(await page.getByRole("link", { name: /^ledger/ }).count()).toBe(7);
  expect(await flawsOf(page)).toEqual([]);

  model.node("b").state = "unresponsive";
  model.fail(["queues", "channels", "connections"], "timeout");
  await run(30);
  await page.getByText("Thump cannot see the publishers").waitFor();
  await page.getByText("No majority").waitFor();

  await site.go(page, "/queues");
  await page.getByText("Thump last saw the queues of prod").waitFor();
  expect(errors).toEqual([]);
});
