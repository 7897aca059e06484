/** The dashboard on a store that the test fills, with no broker or worker. */
import type { Page } from "playwright-core";
import { onTestFinished } from "vitest";
import type { Db } from "@/lib/store/db";
import { saveWorker } from "@/lib/store/worker/status";
import { type Visitor, settled, startBrowser } from "@/tests/support/browser";
import { temporaryStore } from "@/tests/support/store";
import { startThump } from "@/tests/support/thump";

export const PASSWORD = "correct horse";

export type StoredSite = Awaited<ReturnType<typeof startStoredSite>>;

export async function startStoredSite(fill: (db: Db) => Promise<unknown>) {
  const store = await temporaryStore();
  const { db } = store;
  await fill(db);
  const tickAt = (tickedAt: number) => saveWorker(db, { version: "test", startedAt: 0, tickedAt, pollIntervalSeconds: 600 });
  await tickAt(Date.now());
  const [thump, browser] = await Promise.all([
    startThump({ web: "only", dataDir: store.env.THUMP_DATA_DIR, env: { THUMP_PASSWORD: PASSWORD } }),
    startBrowser(),
  ]);
  async function go(page: Page, path: string) {
    await page.goto(thump.url + path);
    await settled(page);
  }
  return {
    db,
    url: thump.url,
    go,
    /** When the worker is to seem to have last ticked. */
    tickAt,
    /** Signed in, under `name` if one is given. */
    async open(path: string, { name, ...visitor }: Visitor & { name?: string } = {}) {
      const visit = await browser.visit(visitor);
      // An open page goes on polling.
      onTestFinished(() => visit.page.context().close());
      await visit.page.request.post(`${thump.url}/api/v1/session`, { data: { password: PASSWORD, name } });
      await go(visit.page, path);
      return visit;
    },
    async stop() {
      await Promise.all([browser.stop(), thump.stop()]);
      await store[Symbol.asyncDispose]();
    },
  };
}
