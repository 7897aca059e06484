/** How soon each page shows its data in Chromium, and how much script it loads. The real worker fills the store from a stand-in API. */
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { incidentPath, queuePath, servicePath } from "@/lib/text/links";
import { count } from "@/lib/text/quantities";
import { firstIncident, startEstateApi, worstService } from "@/tests/bench/estate-api";
import { quantile } from "@/tests/bench/quantile";
import { type TestBrowser, startBrowser } from "@/tests/support/browser";
import { startThump } from "@/tests/support/thump";

const SIZES = [10, 10_000];
const LOADS = 3;

type Row = Record<string, string>;

/** Runs in the page before its own scripts: notes when everything in `parts` is there and nothing is still loading. */
const stopwatch = (parts: string[]) => `
  globalThis.shownAt = new Promise((resolve) => new MutationObserver(() => {
    const there = (selector) => document.querySelector("main " + selector);
    if (${JSON.stringify(parts)}.every(there) && !there("[aria-busy=true]")) requestAnimationFrame(() => resolve(performance.now()));
  }).observe(document, { subtree: true, childList: true }))`;

const scriptBytes = (page: Page) =>
  page.evaluate<number>(
    `performance.getEntriesByType("resource").filter(({ name }) => /\\.js(\\?|$)/.test(name)).reduce((sum, file) => sum + file.encodedBodySize, 0)`,
  );

/** From the start of navigation, with an empty cache. */
async function load(browser: TestBrowser, url: string, parts: string[]) {
  const { page, errors } = await browser.visit();
  await page.addInitScript(stopwatch(parts));
  await page.goto(url);
  const ms = await Promise.race([page.evaluate<number>("shownAt"), sleep(60_000, Infinity, { ref: false })]);
  const bytes = await scriptBytes(page);
  await page.context().close();
  if (errors.length > 0) throw new Error(`${url}: ${errors[0]}`);
  return { ms, bytes };
}

/** The first visit to Coverage or the report starts this, and shows its progress. The answer is then kept. */
async function surveyMs(url: string): Promise<number> {
  const startedAt = performance.now();
  while (!(await (await fetch(`${url}/api/v1/coverage`)).json()).teams) await sleep(250);
  return performance.now() - startedAt;
}

async function measure(size: number, browser: TestBrowser, pages: Record<string, Row>) {
  const estate = await startEstateApi(size);
  const thump = await startThump({ web: true, env: { RABBITMQ_URL: estate.url } });
  try {
    const { id, cluster } = await firstIncident(thump.url);
    const queue = { cluster, vhost: "/", name: estate.troubledQueue };
    const service = await worstService(thump.url);
    const search = new URLSearchParams(queue);
    const visits: [name: string, path: string, parts: string[]][] = [
      ["overview", "/", ["article", "tbody tr"]],
      ["queues", "/queues", ["tbody tr"]],
      ["queues, searched", "/queues?search=service-9", ["tbody tr"]],
      ["a queue", queuePath(queue), ["canvas", "tbody tr"]],
      ["a healthy queue", queuePath({ ...queue, name: estate.healthyQueue }), ["canvas", "tbody tr"]],
      ["incidents", "/incidents", ["tbody tr"]],
      ["an incident", incidentPath(id), ["canvas", "ol li"]],
      ["services", "/services", ["tbody tr"]],
      ["a service", servicePath(service), ["tbody tr"]],
      ["map", "/map", ["[aria-label=Map] a"]],
      ["coverage", "/coverage", ["section li"]],
      ["weekly report", "/reports", ["dl"]],
      ["cluster", "/cluster", ["li"]],
      ["silences", "/silences", ["section"]],
      ["new silence", "/silences/new?queue=service-*", ["[aria-label=Preview] p.font-medium"]],
      ["capacity", `/capacity?${search}`, ["input"]],
      ["audit", "/audit", ["section"]],
      ["status", "/status", ["dl"]],
    ];
    const survey = "playing the faults for Coverage";
    pages[survey] = { script: "", ...pages[survey], [`${count(size)} queues`]: `${count(await surveyMs(thump.url))} ms` };
    for (const [name, path, parts] of visits) {
      const loads = [];
      for (let turn = 0; turn < LOADS; turn++) loads.push(await load(browser, thump.url + path, parts));
      const median = quantile(
        loads.map(({ ms }) => ms),
        0.5,
      );
      pages[name] = {
        script: `${count(loads[0]!.bytes / 1000)} kB`,
        ...pages[name],
        [`${count(size)} queues`]: `${count(median)} ms (${count(loads[0]!.ms)})`,
      };
    }
  } finally {
    await Promise.all([thump.stop(), estate.stop()]);
  }
}

export async function run() {
  const browser = await startBrowser();
  const pages = {};
  try {
    for (const size of SIZES) await measure(size, browser, pages);
  } finally {
    await browser.stop();
  }
  console.log(
    `Until the data is on screen, from an empty cache; median of ${LOADS} (and the first). Targets: 1 s, and 200 kB of compressed script for the overview.`,
  );
  console.table(pages);
}
