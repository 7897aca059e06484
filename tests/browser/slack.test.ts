/** From a click in Slack, through its own Socket Mode library, to pages that are already open. */
import { expect, onTestFinished, test } from "vitest";
import { startBrowser } from "@/tests/support/browser";
import { startSlackSite } from "@/tests/support/slack-site";

test("each button's click shows on open pages, with no reload", async () => {
  const [site, browser] = await Promise.all([startSlackSite(), startBrowser()]);
  onTestFinished(async () => void (await Promise.all([site.stop(), browser.stop()])));
  const [overview, incident] = [await browser.visit(), await browser.visit({ screen: "phone" })];
  for (const { page } of [overview, incident]) await page.goto(site.url);
  await incident.page.getByRole("article").getByRole("heading").getByRole("link").click();
  const card = overview.page.getByRole("article");
  const timeline = incident.page.locator("section", { has: incident.page.getByRole("heading", { name: "Timeline" }) });
  await Promise.all([card.getByRole("button", { name: "Acknowledge" }).waitFor(), timeline.waitFor()]);

  await site.click("Acknowledge", "ann");
  await Promise.all([card, timeline].map((part) => part.getByText("Acknowledged by ann").waitFor()));
  expect(await card.getByRole("button", { name: "Acknowledge" }).count()).toBe(0);

  await site.click("Silence 1 h", "bob");
  await Promise.all([card.getByText("Silenced").waitFor(), timeline.getByText("Silenced by bob for 1 h").waitFor()]);

  await site.click("This is expected", "cy");
  await timeline.getByText("Marked as expected by cy").waitFor();
  await timeline.getByText("Closed: expected").waitFor();
  expect([overview.errors, incident.errors]).toEqual([[], []]);
});
