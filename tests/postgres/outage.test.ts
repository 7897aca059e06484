import { describe, expect, test } from "vitest";
import { readDeliveries } from "@/lib/store/alerting/deliveries";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { startHangingLink } from "@/tests/support/hanging-link";
import { PASSWORD, newSchema, startPostgres } from "@/tests/support/postgres";
import { startSite, until } from "@/tests/support/worker-site";

describe.concurrent("when PostgreSQL", () => {
  test("crashes and returns, alerts go out meanwhile, the holder stays, and all is saved", async (context) => {
    const postgres = await startPostgres();
    context.onTestFinished(postgres.stop);
    const { first, db, startWorker, heard, hears, fill, drain } = await startSite(context, postgres.url, ["before", "during"]);
    const second = await startWorker({ web: true });
    const status = () => fetch(`${second.url}/api/v1/status`).then((response) => response.json());
    const codes = () =>
      Promise.all(["livez", "readyz", "metrics", "api/v1/queues"].map(async (path) => (await fetch(`${second.url}/${path}`)).status));
    expect(await codes()).toEqual([200, 200, 200, 200]);
    fill("before");
    await hears("before", "firing");

    await postgres.shutDown("SIGQUIT");
    fill("during");
    await hears("during", "firing");
    drain("during");
    await hears("during", "firing", "resolved");
    expect(await status()).toEqual({ error: expect.stringMatching(/cannot read its store/) });
    expect(await codes()).toEqual([200, 503, 503, 503]);
    await hears("store-failing", "firing", "firing");

    await postgres.start();
    await hears("store-failing", "firing", "firing", "resolved", "resolved");
    expect(await status()).toMatchObject({ worker: { ticking: true }, clusters: [{ incidents: { critical: 1 } }] });
    drain("before");
    await hears("before", "firing", "resolved");
    const { items } = await listIncidents(db, { status: "ended" });
    expect(items.map(({ alerts }) => alerts[0].subject.name)).toEqual(["during", "before"]);
    expect((await readDeliveries(db, items[0].id)).map(({ status }) => status)).toEqual(["sent", "sent"]);
    expect(heard("during")).toEqual(["firing", "resolved"]);
    expect(second.logs()).not.toContain("Watching");
    expect(first.logs() + second.logs()).not.toContain(PASSWORD);
  });

  test("hangs, alerts go out, SIGTERM still ends the worker, and new connections take over", async (context) => {
    const direct = new URL(await newSchema(process.env.TEST_DATABASE_URL!));
    const link = await startHangingLink(Number(direct.port));
    context.onTestFinished(link.stop);
    const { first, hears, fill, drain } = await startSite(context, direct.href.replace(direct.port, `${link.port}`), ["orders"]);
    link.hang();
    fill("orders");
    await hears("orders", "firing");
    link.mend();
    await until(() => expect(first.logs()).toMatch(/the database does not answer[^]*The store works again/));
    link.hang();
    drain("orders");
    await hears("orders", "firing", "resolved");
    expect(await first.kill("SIGTERM")).toBe(0);
    link.stop();
  });
});
