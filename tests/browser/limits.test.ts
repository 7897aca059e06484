/** Requests to the built dashboard that ask for too much. */
import { rmSync } from "node:fs";
import { describe, test } from "vitest";
import { listQueues } from "@/lib/store/views/queues";
import { startPagedSite } from "@/tests/support/paged-site";
import { until } from "@/tests/support/worker-site";

describe.concurrent("the API", () => {
  test("refuses a silence whose globs have too many alternatives together", async (context) => {
    const { thump } = await startPagedSite(context, ["orders"], {}, { web: true });
    async function silence(globs: number) {
      const queue = Array.from({ length: globs }, (_, index) => `${index}${"{a,b}".repeat(8)}*`);
      const body = JSON.stringify({ match: { queue }, duration: "1h", reason: "Migration", author: "on-call" });
      const response = await fetch(`${thump.url}/api/v1/silences`, { method: "POST", body });
      return [response.status, (await response.json()).error];
    }
    context.expect(await silence(200)).toEqual([400, context.expect.stringContaining("more than 256 patterns")]);
    context.expect(await silence(1)).toEqual([201, undefined]);
  });

  test("runs only some of 12 exports at once, and takes more once they are done", async (context) => {
    const { thump } = await startPagedSite(
      context,
      Array.from({ length: 1000 }, (_, index) => `q${index}`),
      {},
      { web: true },
    );
    await until(async () => context.expect((await listQueues(await thump.db(), { limit: 1 })).total).toBe(1000));
    async function download() {
      const response = await fetch(`${thump.url}/api/v1/export`);
      await response.arrayBuffer();
      return response.status;
    }
    context.expect(new Set(await Promise.all(Array.from({ length: 12 }, download)))).toEqual(new Set([200, 429]));
    for (let index = 0; index < 3; index++) await (await fetch(`${thump.url}/api/v1/export`)).body!.cancel();
    await until(async () => context.expect(await Promise.all([download(), download()])).toEqual([200, 200]));
  });

  test("follows the worker to a new file when the data folder is deleted", async (context) => {
    const { thump, fill, notice } = await startPagedSite(context, ["orders"], {}, { web: true });
    const incidents = async () => (await (await fetch(`${thump.url}/api/v1/incidents`)).json()).total;
    context.expect(await incidents()).toBe(0);
    rmSync(thump.dataDir, { recursive: true });
    await notice("store-replaced");
    fill("orders");
    await until(async () => context.expect(await incidents()).toBe(1));
  });
});
