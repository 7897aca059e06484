import { describe, expect, test } from "vitest";
import { readClusters } from "@/lib/store/views/clusters";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { readHolders } from "@/lib/store/leases/members";
import { pendingIds } from "@/lib/store/alerting/outbox";
import { newSchema } from "@/tests/support/postgres";
import { OK } from "@/tests/support/receiver";
import { startSite, until } from "@/tests/support/worker-site";

const siteOf = async (context, queues: string[]) => startSite(context, await newSchema(process.env.TEST_DATABASE_URL!), queues);

describe.concurrent("two workers on PostgreSQL", () => {
  test.for(["SIGKILL", "SIGSTOP"] as const)("after %s of the active one, the other carries its incidents on", async (signal, context) => {
    const { first, db, hook, startWorker, heard, hears, fill, drain } = await siteOf(context, ["open", "unsent", "new"]);
    const second = await startWorker();
    expect(second.logs()).toContain("Standing by");
    fill("open");
    await hears("open", "firing");
    hook.behaviour = () => ({ status: 500 });
    fill("unsent");
    await until(() => expect(hook.requests).toHaveLength(2));

    first.signal(signal);
    hook.behaviour = () => OK;
    fill("new");
    await hears("new", "firing");
    expect([heard("open"), heard("unsent")]).toEqual([["firing"], ["firing"]]);
    drain("unsent");
    await hears("unsent", "firing", "resolved");

    if (signal === "SIGSTOP") {
      // It wakes with a message to send, and believing that "new" has yet to be told.
      first.signal("SIGCONT");
      await until(() => expect(first.logs()).toMatch(/Another worker has taken over[^]*Standing by/));
    }
    drain("open");
    await hears("open", "firing", "resolved");
    expect([heard("unsent"), heard("new")]).toEqual([["firing", "resolved"], ["firing"]]);
    expect((await listIncidents(db, {})).total).toBe(3);
  });

  test("they share the clusters, each alert goes once, and a cluster ends only when no config has it", async (context) => {
    const { first, db, config, startWorker, heard, hears, fill } = await siteOf(context, ["orders"]);
    const both = config.replace(/\{ name: prod, (.*) \}/, "$&, { name: second, $1 }");
    const holders = async () => new Set([...(await readHolders(db))].filter(([name]) => name).map(([, holder]) => holder));
    first.writeConfig(both);
    await until(async () => expect(await readClusters(db)).toHaveLength(2));
    fill("orders");
    await hears("orders", "firing", "firing");

    const second = await startWorker({ config: both });
    await until(async () => expect((await holders()).size).toBe(2));
    await until(() => expect(second.logs()).toContain("Watching prod every"));
    second.writeConfig(config.replace("name: prod", "name: second"));
    await until(() => expect(second.logs()).toContain("Watching second every"));
    await until(() => expect(first.logs().match(/Watching prod every/g)).toHaveLength(2));
    expect(await second.kill("SIGTERM")).toBe(0);
    expect((await holders()).size).toBe(1);
    expect(heard("orders")).toEqual(["firing", "firing"]);

    first.writeConfig(config);
    await hears("orders", "firing", "firing", "resolved");
    await until(async () => expect([...(await readHolders(db)).keys()].sort()).toEqual(["", "prod"]));
    expect([await pendingIds(db), (await listIncidents(db, { status: "open" })).items]).toMatchObject([[], [{ cluster: "prod" }]]);
  });
});
