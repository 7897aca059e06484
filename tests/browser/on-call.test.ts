import { readFile } from "node:fs/promises";
import type { Locator, Page } from "playwright-core";
import { afterAll, beforeAll, test, vi } from "vitest";
import { incidentPath, queuePath, silenceFormPath } from "@/lib/text/links";
import { flawsOf, settled } from "@/tests/support/browser";
import { PASSWORD, type Site, WAIT, startSite } from "./site";

const MARKUP = `=1+1,"<img src=x onerror=alert(1)><b id=bold>&amp;/..*`;

// Five browsers share the machine with the other suites.
vi.setConfig({ testTimeout: 480_000 });

const config = `
poll_interval: 1s
rules:
  no-consumers: { for: 3s, clear_for: 2s }
  stuck-consumer: { after: 5s }
  depth-growth: off
queues:
  - match: "orders.*"
    team: checkout
    runbook: https://wiki.example.com/orders
    rules:
      oldest-age: { warning: 8m, critical: 10m }
# More than three incidents in a minute would reach Slack as a digest, which offers no silence.
receivers:
  - { name: slack, slack: { url: "\${SLACK_WEBHOOK_URL}" } }
  - { name: others, webhook: { url: "\${SLACK_WEBHOOK_URL}" } }
routes:
  - { match: { queue: [orders.desktop, orders.phone] }, to: [slack] }
`;

let site: Site;
beforeAll(async () => {
  site = await startSite(config);
});
afterAll(() => site?.stop());

async function needsNoScrolling(page: Page, part: Locator) {
  const { y, height } = (await part.boundingBox())!;
  return y >= 0 && y + height <= page.viewportSize()!.height;
}

test.concurrent.for([
  { screen: "desktop", theme: "light", name: "on call" },
  { screen: "phone", theme: "dark", name: "" },
] as const)(
  "on a $screen, from an alert's link to the cause, acknowledging, silencing and recovery",
  async ({ name, ...visitor }, { expect }) => {
    const { queue, workers } = await site.busyQueue(`orders.${visitor.screen}`, 1);
    await workers[0]!.stop();
    const link = await site.alertLinkTo(queue.name);

    const { page, errors } = await site.browser.visit(visitor);
    await page.goto(link);
    await page.getByLabel("Your name").fill(name);
    await page.getByLabel("Password").fill(PASSWORD);
    expect(await flawsOf(page)).toEqual([]);
    await page.getByRole("button", { name: "Sign in" }).click();

    const card = page.getByRole("article");
    for (const answer of [`${queue.name} has no consumers`, "Its consumers left", /deadline passes/, /Check that .* is running/]) {
      expect(await needsNoScrolling(page, card.getByText(answer)), String(answer)).toBe(true);
    }
    await page.getByText("nobody is consuming", { exact: false }).first().waitFor();
    await settled(page);
    await expect.poll(() => page.title(), WAIT).toMatch(new RegExp(`^\\(\\d+\\) Critical · ${queue.name} · Thump$`));
    expect(await card.getByRole("link", { name: "Runbook" }).getAttribute("href")).toBe("https://wiki.example.com/orders");
    expect(await flawsOf(page)).toEqual([]);

    await card.getByRole("button", { name: "Acknowledge" }).click();
    const dialog = page.getByRole("dialog");
    if (!name) {
      await dialog.getByLabel("Your name").fill("on call");
      await dialog.getByRole("button", { name: "Acknowledge" }).click();
    }
    await card.getByText("Acknowledged by on call").waitFor();

    await card.getByRole("button", { name: "Silence" }).click();
    await dialog.getByText(`It covers 1 queue: ${queue.name}.`).waitFor();
    await dialog.getByText(`${queue.name} has no consumers`).waitFor();
    await dialog.getByLabel("Reason").fill(`Rolling back from a ${visitor.screen}`);
    expect(await flawsOf(page)).toEqual([]);
    await dialog.getByRole("button", { name: "Create silence" }).click();
    await card.getByText("Silenced").waitFor();

    await card.getByRole("link", { name: /has no consumers/ }).click();
    await page.getByText(/^Alert sent to slack/).waitFor();
    await queue.consumers(4, { prefetch: 50, workMs: 1 });
    await page.getByRole("listitem").getByText("Recovered", { exact: true }).waitFor();
    await page.getByText("Markdown for the postmortem").click();
    expect(await page.locator("pre").innerText()).toMatch(/^# orders\.\w+ has no consumers[^]*Acknowledged by on call[^]*Recovered/);
    expect(await flawsOf(page)).toEqual([]);

    await page.goto(new URL("/silences", link).href);
    const silence = page.getByRole("listitem").filter({ hasText: `Rolling back from a ${visitor.screen}` });
    await silence.getByRole("button", { name: "End now" }).click();
    await silence.getByText("ended").waitFor();
    expect(errors).toEqual([]);
  },
);

test.concurrent("markup in a queue's name stays text on every page and in CSV", async ({ expect }) => {
  const { workers, ref } = await site.busyQueue(MARKUP, 1);
  await workers[0]!.stop();
  const { id } = await site.incidentOn(ref);
  const { page, errors } = await site.signedIn({ theme: "dark" });
  const search = new URLSearchParams(ref);

  const pages = [
    "/",
    "/queues",
    "/incidents",
    incidentPath(id),
    "/cluster",
    "/audit",
    `/capacity?${search}`,
    silenceFormPath({ queue: MARKUP.replace(/[*,]/g, "\\$&") }),
    queuePath(ref),
  ];
  for (const path of pages) {
    await page.goto(site.url + path);
    await page.getByText(MARKUP).first().waitFor({ state: "attached" });
    await settled(page);
    expect(await page.locator("img, #bold").count(), path).toBe(0);
    expect(await flawsOf(page), path).toEqual([]);
  }
  expect(await page.title()).toContain(MARKUP);

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "CSV" }).click()]);
  const [header, ...rows] = (await readFile(await download.path(), "utf8")).trim().split("\n");
  expect(header).toMatch(/^time,cluster,vhost,queue,ready,unacked,/);
  expect(rows.at(-1)).toContain(`,/,"'${MARKUP.replaceAll('"', '""')}",`);
  expect(download.suggestedFilename()).toMatch(/^[\w.-]+\.csv$/);
  expect(errors).toEqual([]);
});

test.concurrent(
  "a queue's page, reached by keyboard, shows the stuck consumer, the flow and where each threshold came from",
  async ({ expect }) => {
    const { workers, ref } = await site.busyQueue("orders.index", 3);
    workers[0]!.hang();
    const { page, errors } = await site.signedIn({ timezoneId: "Asia/Kolkata" });
    const section = (name: string) => page.locator("section", { has: page.getByRole("heading", { name, exact: true }) });

    await page.goto(`${site.url}/status`);
    await settled(page);
    expect(await page.getByRole("main").innerText()).toContain(site.brokerVersion);
    await section("Cluster rabbitmq")
      .getByText(/^Busy ones every/)
      .waitFor();
    expect(await section("Cluster rabbitmq").innerText()).toMatch(
      /Counts come from\s+(Management API|Prometheus plugin)[^]*Requests a minute\s+\d+, answered in[^]*process \d+/,
    );
    expect(await flawsOf(page)).toEqual([]);
    await page.keyboard.press("/");
    await page.getByRole("dialog").getByRole("combobox").fill("INDEX orders");
    await page.getByRole("option", { selected: true, name: /^\w+ orders\.index/ }).waitFor();
    await page.locator("[aria-busy=true]").waitFor({ state: "detached" });
    expect(await flawsOf(page)).toEqual([]);
    await page.keyboard.press("Enter");
    await page.waitForURL(site.url + queuePath(ref));

    const stuck = section("Consumers").getByRole("row").filter({ hasText: "Stuck" });
    expect(await stuck.innerText()).toMatch(new RegExp(`${workers[0]!.name}[^]*127\\.0\\.0\\.1\\s+5\\s+5`));
    await section("Flow").getByText("1 consumer stuck").waitFor();
    await section("Flow").getByRole("link", { name: "failed.orders.index" }).waitFor();
    await section("Flow").getByText("shop", { exact: true }).waitFor();
    await section("Flow").getByText("Bound to a direct exchange").waitFor();
    await section("Waiting time").getByText("95th percentile").waitFor();
    await section("Where messages went").getByText("Dead-lettered").waitFor();
    const { messages } = await site.api(`queue/messages?${new URLSearchParams(ref)}`);
    expect(messages).toMatchObject({ deadLettered: 0, dropped: 0, refused: 0, purged: 0, unexplained: 0 });
    expect(messages.acked).toBeGreaterThan(0);
    expect(
      await section("Thresholds")
        .getByRole("row", { name: /^oldest-age/ })
        .innerText(),
    ).toMatch(/critical 10 min\s+\S*thump\.yaml:12/);
    expect(await section("Thresholds").innerText()).toMatch(/^[^`]*queue-silent\s+off: runs only where[^`]*$/);

    await page.getByRole("button", { name: "5m", exact: true }).click();
    await page.waitForURL(/range=5m/);
    const plot = section("Depth").locator(".u-over");
    await plot.hover();
    await expect
      .poll(
        () =>
          page
            .locator("figure")
            .getByText(/\d\d:\d\d:\d\d$/)
            .count(),
        WAIT,
      )
      .toBe(6);
    await plot.dragTo(plot, { sourcePosition: { x: 100, y: 40 }, targetPosition: { x: 300, y: 40 }, steps: 5 });
    await page.waitForURL(/from=\d+&to=\d+/);

    const from = Number(new URL(page.url()).searchParams.get("from"));
    const timeAt = (offsetMinutes: number) => new Date(from + offsetMinutes * 60_000).toISOString().slice(11, 19);
    await page.getByText(timeAt(330)).first().waitFor();
    await page.getByRole("button", { name: "UTC" }).click();
    await page.reload();
    await page
      .getByText(`${timeAt(0)} UTC`)
      .first()
      .waitFor();
    expect(errors).toEqual([]);
  },
);

test.concurrent("the queue list is filtered, sorted and paged on the server, with all of that in the address", async ({ expect }) => {
  await site.broker.api("PUT", "/vhosts/archive");
  for (let n = 10; n < 70; n++) await site.broker.api("PUT", `/queues/archive/shelf-${n}`, { durable: true });
  const { page, errors } = await site.signedIn({ screen: "phone" });
  const firstRow = () => page.locator("[data-row] .font-medium").first().innerText();

  await page.goto(`${site.url}/queues?vhost=archive`);
  await page.getByRole("heading", { name: "60 queues" }).waitFor();
  await page.getByRole("button", { name: "Queue", exact: true }).click();
  await page.getByRole("button", { name: "Next" }).click();
  await page.waitForURL(/page=2/);
  await page.reload();
  await expect.poll(firstRow, WAIT).toBe("shelf-60");
  expect(await flawsOf(page)).toEqual([]);

  await page.getByRole("searchbox").fill("f-42");
  await page.getByRole("heading", { name: "1 queue" }).waitFor();
  await page.getByLabel("State").selectOption("critical");
  await page.getByText("No queue matches").waitFor();

  await expect
    .poll(() => site.api("queues?search=shelf&limit=1&offset=1&sort=name"), WAIT)
    .toMatchObject({
      total: 60,
      items: [
        {
          cluster: expect.any(String),
          vhost: "archive",
          name: "shelf-11",
          ready: 0,
          unacked: 0,
          oldestAge: { seconds: 0, low: 0, high: 0, source: "empty" },
        },
      ],
    });
  expect(errors).toEqual([]);
});
