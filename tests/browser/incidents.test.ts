/** Finding, reading, acknowledging and silencing incidents. */
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { currentSilences } from "@/lib/store/alerting/silences";
import { incidentPath } from "@/lib/text/links";
import { flawsOf } from "@/tests/support/browser";
import { PASSWORD, type StoredSite, startStoredSite } from "./stored-site";
import { storeQueues } from "./troubled-clusters";

let site: StoredSite;
beforeAll(async () => void (site = await startStoredSite(storeQueues)));
afterAll(() => site?.stop());

const incidentOn = async (name: string, vhost = "/") =>
  (await listIncidents(site.db, { queue: { cluster: "calm", vhost, name } })).items[0]!;
const pathOf = async (name: string, vhost = "/") => incidentPath((await incidentOn(name, vhost)).id);
const timelineOf = (page: Page) => page.locator("section", { has: page.getByRole("heading", { name: "Timeline" }) });
const titlesOn = (page: Page) => expect.poll(async () => (await page.locator("[data-row]").allInnerTexts()).sort(), { timeout: 30_000 });

test("the list names vhosts, and narrows by team, vhost, rule and words", async () => {
  const { page, errors } = await site.open("/incidents");
  await page.getByLabel("team").selectOption("shop");
  await titlesOn(page).toEqual(["orders has no consumers", "orders has no consumers (eu)"]);
  await page.getByLabel("vhost").selectOption("eu");
  await titlesOn(page).toEqual(["orders has no consumers (eu)"]);
  await page.getByRole("button", { name: "Reset" }).click();
  await page.getByLabel("rule").selectOption("no-consumers");
  await page.getByLabel("Search incidents").fill("MAIL");
  await titlesOn(page).toEqual(["mail has no consumers"]);
  expect([await flawsOf(page), errors]).toEqual([[], []]);
});

test("an incident whose cause is gone says so, under the title of its worst moment", async () => {
  const { page } = await site.open(await pathOf("billing"));
  await page.getByRole("heading", { name: "billing has no consumers" }).waitFor();
  await page.getByText("Recovering", { exact: true }).waitFor();
  expect(await page.getByLabel("Diagnosis").innerText()).toMatch(/^Now[^]*At worst/);
});

test("two people acknowledge, and every note is kept", async () => {
  const path = await pathOf("payments");
  const [ann, bob] = [(await site.open(path, { name: "Ann" })).page, (await site.open(path, { name: "Bob" })).page];
  for (const [page, note] of [
    [ann, "Looking"],
    [bob, "Rolling back"],
  ] as const) {
    await page.getByRole("button", { name: "Note" }).click();
    await page.getByRole("dialog").getByLabel("Note").fill(note);
  }
  await ann.keyboard.press("Enter");
  await timelineOf(ann).getByText("Acknowledged by Ann").waitFor();
  await bob.keyboard.press("Enter");
  await timelineOf(bob).getByText("Note from Bob").waitFor();
  expect(await timelineOf(bob).innerText()).toMatch(/Acknowledged by Ann[^]*Looking[^]*Note from Bob[^]*Rolling back/);
});

test("a typed name is not blank, and does not outlast its session", async () => {
  const { page } = await site.open(await pathOf("orders"));
  const dialog = page.getByRole("dialog");
  await page.getByRole("button", { name: "Acknowledge" }).click();
  await dialog.getByLabel("Your name").fill("  ");
  await page.keyboard.press("Enter");
  await dialog.getByLabel("Your name").fill(" Cy ");
  await page.keyboard.press("Enter");
  await timelineOf(page).getByText("Acknowledged by Cy").waitFor();

  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByLabel("Password").fill(PASSWORD);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Sign out" }).waitFor();
  await site.go(page, await pathOf("orders", "eu"));
  await page.getByRole("button", { name: "Acknowledge" }).click();
  expect(await dialog.getByLabel("Your name").inputValue()).toBe("");
});

test("the silence form takes names as people type them, shows its end, and makes one silence of a double click", async () => {
  const { page } = await site.open("/silences/new", { name: "Ann" });
  const create = page.getByRole("button", { name: "Create silence" });
  await page.getByLabel("Reason").fill("Database migration");
  await create.click();
  await page.getByRole("alert").getByText("Fill in at least one of the fields").waitFor();
  await page.getByLabel("Queue", { exact: true }).fill("payments , billing ");
  await page.getByText("It covers 2 queues: billing and payments.").waitFor();
  await page.getByLabel("For", { exact: true }).fill("2M");
  await page.getByText("M could mean minutes or months").waitFor();
  await page.getByLabel("For", { exact: true }).fill("2 hours");
  await page.getByText(/^Lasts 2 h, and ends \w+ \d+, \d\d:\d\d/).waitFor();
  expect(await flawsOf(page)).toEqual([]);
  await create.dblclick();
  await page.getByRole("button", { name: "End now" }).click();
  await page.getByText("Nothing is silenced").waitFor();
  expect(await currentSilences(site.db, Date.now())).toEqual([]);

  await site.go(page, await pathOf("payments"));
  expect(await timelineOf(page).innerText()).toMatch(/Silenced by Ann for .*, until \w+ \d+[^]*Database migration[^]*Ann's silence ended/);
});

test("a deleted queue's last message is no all-clear", async () => {
  const incident = await incidentOn("mail");
  const { at } = incident.ended!;
  const deleted = JSON.stringify({ ...incident, ended: { at, how: "deleted" } });
  await site.db.updateTable("incidents").set({ incident: deleted }).where("id", "=", incident.id).execute();
  const sent = {
    message_id: "m",
    incident_id: incident.id,
    receiver: "chat",
    incident_count: 1,
    queued_at: at,
    finished_at: at,
    error: null,
  };
  await site.db
    .insertInto("deliveries")
    .values({ ...sent, reason: "ended", severity: "critical", status: "sent" })
    .execute();
  const { page } = await site.open(incidentPath(incident.id));
  expect(await timelineOf(page).innerText()).toContain("Word that it was closed sent to chat");
});

test.each(["light", "dark"] as const)("on a phone in the %s theme, buttons fit a thumb and the postmortem has the width", async (theme) => {
  const { page } = await site.open(await pathOf("orders", "eu"), { screen: "phone", theme });
  await page.getByText("Markdown for the postmortem").click();
  const heights = await page
    .locator("main button:visible")
    .evaluateAll((buttons) => buttons.map(({ offsetHeight }: HTMLElement) => offsetHeight));
  expect(Math.min(...heights)).toBeGreaterThanOrEqual(44);
  expect((await page.locator("pre").boundingBox())!.width).toBeGreaterThan(0.75 * page.viewportSize()!.width);
  expect(await page.locator("pre").innerText()).toMatch(/^# orders has no consumers \(eu\)/);
  expect(await flawsOf(page)).toEqual([]);
});
