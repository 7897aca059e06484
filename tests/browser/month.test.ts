/** Charts and what-ifs over 30 days of history, and a what-if while the config changes. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { readLoadedConfig, saveLoadedConfig } from "@/lib/store/worker/loaded-config";
import { queuePath } from "@/lib/text/links";
import { policyOf } from "@/tests/support/config";
import { makeHistory } from "@/tests/support/made-history";
import { type StoredSite, startStoredSite } from "./stored-site";

const DAY_MINUTES = 1440;
const QUEUE = { cluster: "rabbitmq", vhost: "/", name: "orders" };
const configWith = (depth: number) =>
  `rules: { depth-growth: off, oldest-age: off }\nqueues:\n  - { match: orders, rules: { depth: { warning: ${depth} } } }\n`;

let site: StoredSite;

beforeAll(async () => {
  site = await startStoredSite((db) =>
    makeHistory(db, {
      policy: policyOf(configWith(50_000)),
      minutes: 30 * DAY_MINUTES,
      pollSeconds: 60,
      saveEveryMinutes: 360,
      play(broker) {
        const orders = broker.declare(QUEUE).set({ consumers: 2, perConsumerPerSecond: 10 });
        const bursts = { [DAY_MINUTES]: 90_000, [10 * DAY_MINUTES]: 20_000, [29 * DAY_MINUTES]: 20_000 };
        return (minute) => orders.publish(bursts[minute] ?? 0);
      },
    }),
  );
});
afterAll(() => site?.stop());

test("a chart of 30 days keeps the peak of a burst on the second day", async () => {
  const { page, errors } = await site.open(queuePath(QUEUE));
  const answered = page.waitForResponse(/queue\/series.*range=30d/);
  await page.getByRole("group", { name: "Time range" }).getByRole("button", { name: "30d" }).click();
  const { series, incidents } = await (await answered).json();
  expect(Math.max(...series.ready)).toBeGreaterThan(88_000);
  expect(series.ready.filter((depth) => depth === null).length).toBeLessThan(3);
  expect(incidents).toHaveLength(1);
  await page.locator("canvas").first().waitFor();
  expect(errors).toEqual([]);
});

test("a what-if covers 30 days, its snippet can be appended, and it follows the config", async () => {
  const { page, errors } = await site.open(`${queuePath(QUEUE)}&try=depth.warning&over=30d&value=10000`);
  const panel = page.locator("section", { has: page.getByRole("heading", { name: "What if" }) });
  await panel.getByText("Alerts in 30 d of history: 1 before, 3 after").waitFor();

  const policy = policyOf(configWith(50_000) + (await panel.locator("pre").innerText()));
  const loaded = (await readLoadedConfig(site.db))!;
  await saveLoadedConfig(site.db, { ...loaded, error: "thump.yaml:9: Map keys must be unique" });
  await panel.getByText("Map keys must be unique").waitFor();
  await saveLoadedConfig(site.db, { ...loaded, policy, hash: "applied" });
  await panel.getByText("3, no change").waitFor();
  expect(errors).toEqual([]);
});
