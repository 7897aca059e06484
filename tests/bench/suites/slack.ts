/** From a click in a stand-in for Slack, through its own Socket Mode library, to an incident's page that is open in Chromium. */
import { setTimeout as sleep } from "node:timers/promises";
import { incidentPath } from "@/lib/text/links";
import { count } from "@/lib/text/quantities";
import { firstIncident } from "@/tests/bench/estate-api";
import { quantile } from "@/tests/bench/quantile";
import { startBrowser } from "@/tests/support/browser";
import { startSlackSite } from "@/tests/support/slack-site";

const CLICKS = 20;
/** Each click comes this much later after a refresh than the one before, from the worst moment to the best. */
const STEP_MS = 100;

/** Runs in the page, since Playwright's own waiting looks only every half second. */
const shown = (text: string) => `new Promise((resolve, reject) => {
  const look = () => document.querySelector("main").textContent.includes("${text}") ? resolve() : setTimeout(look, 10);
  look();
  setTimeout(() => reject(new Error("The click never showed.")), 30000);
})`;

export async function run() {
  const [site, browser] = await Promise.all([startSlackSite(), startBrowser()]);
  try {
    const { page } = await browser.visit();
    await page.goto(site.url + incidentPath((await firstIncident(site.url)).id));
    await page.getByRole("heading", { name: "Timeline" }).waitFor();
    const times: number[] = [];
    for (let click = 0; click < CLICKS; click++) {
      await sleep(click * STEP_MS);
      const [name, clickedAt] = [`person-${click}-of-${CLICKS}`, performance.now()];
      await site.click("Acknowledge", name);
      await page.evaluate(shown(name));
      times.push(performance.now() - clickedAt);
    }
    console.table([{ clicks: CLICKS, "median, ms": count(quantile(times, 0.5)), "longest, ms": count(Math.max(...times)) }]);
  } finally {
    await Promise.all([site.stop(), browser.stop()]);
  }
}
