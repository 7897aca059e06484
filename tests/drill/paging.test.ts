/** Pages through faults that take the built worker a minute or more to see out. */
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, test, vi } from "vitest";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { createSilence } from "@/lib/store/alerting/silences";
import { storeFile } from "@/lib/store/database";
import { startHangingLink } from "@/tests/support/hanging-link";
import { startPagedSite } from "@/tests/support/paged-site";
import { startPostgres } from "@/tests/support/postgres";
import { until } from "@/tests/support/worker-site";

describe.concurrent("one page, which ends", () => {
  test("after a restart on a full disk, whether the fault goes on or has passed", async (context) => {
    const { thump, fill, drain, hasOpen, pageCount, triggers } = await startPagedSite(context, ["goes-on", "passes"]);
    const fillDisk = () => execFileSync("prlimit", [`--pid=${thump.pid}`, "--fsize=0:"]);
    fillDisk();
    fill("goes-on", "passes");
    await hasOpen(2);
    await thump.kill();
    drain("passes");
    await sleep(20_000);
    await thump.restart();
    fillDisk();
    await until(() => context.expect(triggers()).toHaveLength(3));
    await hasOpen(1);
    drain("goes-on");
    await hasOpen(0);
    context.expect(pageCount()).toBe(2);
  });

  test("after a backup is restored", async (context) => {
    const { thump, fill, drain, hasOpen, pageCount } = await startPagedSite(context, ["returns", "goes-on", "passes"]);
    fill("returns");
    await hasOpen(1);
    await sleep(1000);
    context.expect((await thump.command("backup", "backup.db")).exitCode).toBe(0);
    drain("returns");
    await hasOpen(0);
    fill("goes-on", "passes");
    await hasOpen(2);
    await thump.kill("SIGTERM");
    rmSync(thump.dataDir, { recursive: true });
    mkdirSync(thump.dataDir);
    copyFileSync(join(thump.folder, "backup.db"), storeFile(thump.env));
    drain("passes");
    fill("returns");
    await thump.restart();
    await hasOpen(3);
    await hasOpen(2);
    drain("returns", "goes-on");
    await hasOpen(0);
    context.expect(pageCount()).toBe(3);
  });

  test("when a worker is cut off from PostgreSQL and another takes over", async (context) => {
    const postgres = await startPostgres();
    const link = await startHangingLink(postgres.port);
    context.onTestFinished(() => (link.stop(), postgres.stop()));
    const env = { DATABASE_URL: postgres.url.replace(`${postgres.port}`, `${link.port}`) };
    const site = await startPagedSite(context, ["both-see", "only-first-sees"], {}, { env });
    const { thump, pager, fill, drain, hasOpen, pageCount } = site;
    const second = await site.startWorker({ env: { DATABASE_URL: postgres.url } });
    link.hang();
    fill("both-see", "only-first-sees");
    await hasOpen(2);
    thump.signal("SIGSTOP");
    drain("only-first-sees");
    await until(() => context.expect(second.logs()).toContain("both-see"));
    link.mend();
    thump.signal("SIGCONT");
    await until(() => context.expect(thump.logs()).toContain("Another worker has taken over"));
    await hasOpen(1);
    drain("both-see");
    await hasOpen(0);
    context.expect([pageCount(), pager.accepted().length < 10]).toEqual([2, true]);
  });

  test("when PostgreSQL is down at start, with a page open from before", async (context) => {
    const postgres = await startPostgres();
    context.onTestFinished(postgres.stop);
    const { thump, fill, drain, hasOpen, pageCount } = await startPagedSite(
      context,
      ["before", "during"],
      {},
      { env: { DATABASE_URL: postgres.url } },
    );
    fill("before");
    await hasOpen(1);
    await thump.kill("SIGTERM");
    await postgres.shutDown();
    await thump.restart();
    fill("during");
    await hasOpen(2);
    await postgres.start();
    await until(async () => context.expect((await listIncidents(await thump.db(), { status: "open" })).total).toBe(2));
    drain("before", "during");
    await hasOpen(0);
    context.expect([pageCount(), (await listIncidents(await thump.db(), {})).total]).toEqual([2, 2]);
  });

  test("when the broker is down for 30 s of each minute", async (context) => {
    const { api, thump, hasOpen, hooked, pager } = await startPagedSite(context, ["orders"], {
      rules: { "cluster-unreachable": { critical_after: "0s" } },
    });
    for (let minute = 0; minute < 4; minute++) {
      for (const up of [false, true]) await sleep(30_000, (api.broker.up = up));
    }
    const { items } = await listIncidents(await thump.db(), {});
    context.expect(items).toMatchObject([{ alerts: [{ rule: "cluster-unreachable", flapping: true }] }]);
    await hasOpen(0);
    await vi.waitFor(() => context.expect(hooked().at(-1)).toMatchObject({ status: "resolved", annotations: { flapping: "true" } }));
    context.expect(pager.accepted().filter(({ json }) => json.event_action === "resolve")).toHaveLength(1);
  });

  test("for a queue that fails a minute after a silenced node has stopped, but not for one that failed with it", async (context) => {
    const { api, thump, fill, drain, hasOpen, triggers } = await startPagedSite(context, ["with-it", "later"], {
      rules: { "node-down": "on" },
    });
    await createSilence(await thump.db(), {
      match: { rule: ["node-down"] },
      author: "on-call",
      reason: "Upgrade",
      startsAt: 0,
      endsAt: 4e12,
    });
    api.nodes.set("rabbit@c", false);
    fill("with-it");
    await sleep(60_000);
    fill("later");
    await hasOpen(1);
    context.expect(triggers().map(({ json }) => json.payload.component)).toEqual(["later"]);
    drain("later");
    await hasOpen(0);
  });
});
