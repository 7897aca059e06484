/** The built worker in storms, through edits of its config, and with a failing store. The slow cases are in tests/drill/paging.test.ts. */
import { closeSync, openSync, readdirSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, test, vi } from "vitest";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { createSilence, currentSilences } from "@/lib/store/alerting/silences";
import { openStore, storeFile } from "@/lib/store/database";
import { readHistory } from "@/lib/store/history/read";
import { readSeries } from "@/lib/store/series/read";
import { readQueues } from "@/lib/store/views/queues";
import { readSavedClusters } from "@/lib/store/worker/engine-state";
import { folderWith } from "@/tests/support/config";
import { KEY, OTHER_KEY, WRONG_KEY, startPagedSite } from "@/tests/support/paged-site";
import { startReceiver } from "@/tests/support/receiver";
import { until } from "@/tests/support/worker-site";

// Each test runs a worker of its own, so only a few run at once.
vi.setConfig({ testTimeout: 240_000, maxConcurrency: 6 });

const many = (count: number) => Array.from({ length: count }, (_, index) => `orders.${index}`);
const silence = { match: { queue: ["quiet"] }, author: "on-call", reason: "Migration", startsAt: 0, endsAt: 4e12 };

async function inStore<Result>(env: NodeJS.ProcessEnv, read: (db) => Promise<Result>) {
  const db = await openStore(env);
  return read(db).finally(() => db.destroy());
}

describe.concurrent("in a storm", () => {
  test("1,000 queues are one page, and one that fails after them is paged and named by itself", async (context) => {
    const { fill, drain, hasOpen, triggers, chat } = await startPagedSite(context, [...many(1000), "payments"]);
    fill(...many(1000));
    await hasOpen(1);
    fill("payments");
    await hasOpen(2);
    context
      .expect(triggers().map(({ json }) => json.payload.summary))
      .toEqual([context.expect.stringMatching(/^1,000 incidents, critical: orders/), context.expect.stringMatching(/^Critical: payments/)]);
    context.expect(triggers()[0].json.links[0].href).toMatch(/\/incidents$/);
    await until(() => context.expect(chat.accepted().at(-1)!.json.text).toMatch(/^Critical: payments/));
    drain("payments", ...many(1000));
    await hasOpen(0);
  });

  test("a receiver that comes back gets the live critical, and nothing of what has recovered", async (context) => {
    const { fill, drain, hasOpen, pager, hook, hooked, answer, thump } = await startPagedSite(context, [...many(200), "payments"]);
    const { behaviour } = hook;
    pager.behaviour = hook.behaviour = () => ({ status: 503 });
    const count = async (status: "open" | "ended") => (await listIncidents(await thump.db(), { status })).total;
    fill(...many(200));
    await until(async () => context.expect(await count("open")).toBe(200));
    drain(...many(200));
    fill("payments");
    await until(async () => context.expect([await count("ended"), await count("open")]).toEqual([200, 1]));
    [pager.behaviour, hook.behaviour] = [answer, behaviour];
    await hasOpen(1);
    drain("payments");
    await hasOpen(0);
    context.expect(pager.accepted().map(({ json }) => json.payload?.component ?? json.event_action)).toEqual(["payments", "resolve"]);
    context.expect(hooked().filter(({ labels }) => labels.queue?.startsWith("orders"))).toEqual([]);
  });
});

describe.concurrent("when the config is edited", () => {
  test("a wrong key is reported with PagerDuty's answer, and open pages are sent once it is mended", async (context) => {
    const { thump, config, fill, drain, hasOpen, notice } = await startPagedSite(context, ["orders"]);
    thump.writeConfig(config(WRONG_KEY));
    await until(() => context.expect(thump.logs()).toContain("Reloaded"));
    fill("orders");
    context.expect(await notice("receiver-failing")).toContain('answered 400 "Event object is invalid: Invalid routing key …"');
    thump.writeConfig(config(KEY));
    await hasOpen(1);
    await notice("receiver-failing", "resolved");
    drain("orders");
    await hasOpen(0);
    context.expect(thump.logs()).not.toContain(WRONG_KEY);
  });

  test("a new key is paged and the old one resolved, and so is a receiver that is removed", async (context) => {
    const { thump, config, fill, hasOpen } = await startPagedSite(context, ["orders"]);
    fill("orders");
    await hasOpen(1);
    thump.writeConfig(config(OTHER_KEY));
    await Promise.all([hasOpen(0), hasOpen(1, OTHER_KEY)]);
    thump.writeConfig(config(null));
    await hasOpen(0, OTHER_KEY);
  });

  test("a key that is changed while Thump is stopped is paged, and the pages left at the old one are reported", async (context) => {
    const { thump, config, fill, hasOpen, notice } = await startPagedSite(context, ["orders"]);
    fill("orders");
    await hasOpen(1);
    await thump.kill("SIGTERM");
    thump.writeConfig(config(OTHER_KEY));
    await thump.restart();
    await hasOpen(1, OTHER_KEY);
    context.expect(await notice("pages-left-open")).toContain("1 page at pager");
  });

  test.for(["reload", "restart", "new address"])("a cluster renamed in an outage, by a %s, carries on", async (how, context) => {
    const { expect } = context;
    const { api, thump, config, fill, drain, hasOpen, pager, hooked } = await startPagedSite(context, ["orders", "quiet"]);
    const db = await thump.db();
    await createSilence(db, { ...silence, match: { cluster: ["prod"], queue: ["quiet"] } });
    fill("orders", "quiet");
    await hasOpen(1);
    const [renamedAt, before] = [Date.now(), (await listIncidents(db, {})).items.map(({ id }) => id)];
    if (how === "restart") await thump.kill("SIGTERM");
    thump.writeConfig(
      config()
        .replace("name: prod", "name: shop")
        .replace(api.url, how === "new address" ? api.url.replace("127.0.0.1", "localhost") : api.url),
    );
    if (how === "restart") await thump.restart();
    await until(async () => expect(await readQueues(db, "shop")).toMatchObject([{ state: "critical" }, { state: "critical" }]));
    const orders = { cluster: "shop", vhost: "/", name: "orders" };
    expect((await listIncidents(db, {})).items).toMatchObject(before.map((id) => ({ id, cluster: "shop", ended: null })));
    expect((await listIncidents(db, { queue: orders })).total).toBe(1);
    expect((await readHistory(db, "shop", 0, renamedAt).next()).value.snapshot.cluster).toBe("shop");
    expect(JSON.stringify(await readSeries(db, orders, renamedAt - 60_000, renamedAt, 600))).toContain("1000");
    drain("orders");
    await hasOpen(0);
    await until(() => expect(hooked().map(({ status }) => status)).toEqual(["firing", "resolved"]));
    expect(hooked()[1]).toMatchObject({
      fingerprint: hooked()[0].fingerprint,
      labels: hooked()[0].labels,
      annotations: { ended: "recovered" },
    });
    expect(pager.accepted().map(({ json }) => json.event_action)).toEqual(["trigger", "resolve"]);
  });

  test("a cluster that is removed has its page ended, and is let go", async (context) => {
    const { api, thump, config, fill, hasOpen } = await startPagedSite(context, ["orders"]);
    fill("orders");
    await hasOpen(1);
    thump.writeConfig(config().replace("name: prod", "name: other").replace(api.url, "http://127.0.0.1:9"));
    await hasOpen(0);
    const db = await thump.db();
    await until(async () => context.expect((await readSavedClusters(db)).map(({ name }) => name)).toEqual(["other"]));
    await thump.kill("SIGTERM");
    context.expect([(await readSavedClusters(db)).length, thump.logs().match(/No longer in the config/g)!.length]).toEqual([1, 1]);
  });

  test("an emptied file is refused, and the open page still ends", async (context) => {
    const { thump, fill, drain, hasOpen, notice } = await startPagedSite(context, ["orders"]);
    fill("orders");
    await hasOpen(1);
    thump.writeConfig("# rendered by a template\n");
    context.expect(await notice("config-refused")).toContain("thump.yaml:1: the file has become empty");
    drain("orders");
    await hasOpen(0);
  });

  test("a flat list of 2.4 MB is refused with little memory", async (context) => {
    const { thump, config, notice } = await startPagedSite(context, ["orders"], {}, { nodeFlags: ["--max-old-space-size=200"] });
    thump.writeConfig(`${config()}\nqueues:\n${"- a\n".repeat(600_000)}`);
    context.expect(await notice("config-refused")).toContain("more than 50,000 items");
  });
});

describe.concurrent("when SQLite fails", () => {
  test("another process holds the write lock: three clusters page meanwhile, also after a restart, and all is saved afterwards", async (context) => {
    const { thump, api, config, fill, drain, hasOpen, triggers } = await startPagedSite(context, ["orders"]);
    thump.writeConfig(
      config().replace(/clusters: .*/, `clusters: [${["prod", "b", "c"].map((name) => `{ name: ${name}, url: "${api.url}" }`)}]`),
    );
    await until(() => context.expect(thump.logs().match(/Connected/g)).toHaveLength(3));
    const other = new Database(storeFile(thump.env));
    other.exec("begin immediate");
    await until(() => context.expect(thump.logs()).toContain("database is locked"));
    fill("orders");
    await hasOpen(3);
    drain("orders");
    await thump.restart();
    await until(() => context.expect(thump.logs().match(/Connected/g)).toHaveLength(6));
    fill("orders");
    await until(() => context.expect(triggers()).toHaveLength(6));
    other.close();
    await until(async () => context.expect((await listIncidents(await thump.db(), { status: "open" })).total).toBe(3));
  });

  test.for(["engine_checkpoints", "history_tail", "queue_views", "alert_states", "sqlite_schema"])(
    "a page of %s is damaged: it watches, keeps the file aside and says so",
    async (table, context) => {
      const { thump, fill, hasOpen, notice, pageCount } = await startPagedSite(context, ["orders", "idle"]);
      await thump.kill("SIGTERM");
      const file = new Database(storeFile(thump.env));
      const page = (file.prepare("select rootpage from sqlite_schema where name = ?").pluck().get(table) as number) ?? 1;
      file.close();
      const descriptor = openSync(storeFile(thump.env), "r+");
      writeSync(descriptor, Buffer.alloc(16_384, 0xee), 0, 16_384, (page - 1) * 16_384);
      closeSync(descriptor);
      await thump.restart();
      const kept = /thump\.db\.damaged-\w+/.exec(await notice("store-replaced"))![0];
      context.expect(readdirSync(thump.dataDir)).toContain(kept);
      await until(async () => context.expect(await inStore(thump.env, (db) => readQueues(db, "prod"))).toHaveLength(2));
      fill("orders");
      await hasOpen(1);
      context.expect(pageCount()).toBe(1);
    },
  );

  test("the data folder is deleted: it says so, keeps all that it had, and ends the open page after a restart", async (context) => {
    const { thump, fill, drain, hasOpen, notice } = await startPagedSite(context, ["orders"]);
    await inStore(thump.env, (db) => createSilence(db, silence));
    fill("orders");
    await hasOpen(1);
    rmSync(thump.dataDir, { recursive: true });
    context.expect(await notice("store-replaced")).toContain("deleted");
    await thump.kill("SIGTERM");
    context.expect(await inStore(thump.env, (db) => currentSilences(db, Date.now()))).toHaveLength(1);
    drain("orders");
    await thump.restart();
    await hasOpen(0);
  });

  test("the folder cannot be made at start: it pages from memory, and joins the store later", async (context) => {
    const folder = folderWith();
    writeFileSync(folder.at("volume"), "");
    context.onTestFinished(folder[Symbol.dispose]);
    const { thump, fill, drain, hasOpen, triggers } = await startPagedSite(
      context,
      ["orders"],
      {},
      { dataDir: join(folder.at("volume"), "data") },
    );
    fill("orders");
    await hasOpen(1);
    rmSync(folder.at("volume"));
    await until(() => context.expect(thump.logs()).toContain("The store works again"));
    await until(async () => context.expect((await listIncidents(await thump.db(), { status: "open" })).total).toBe(1));
    drain("orders");
    await thump.restart("SIGTERM");
    await hasOpen(0);
    context.expect(new Set(triggers().map(({ json }) => json.dedup_key)).size).toBe(1);
  });
});

test.concurrent("a 422 on an incident's last message does not stop the heartbeat", async (context) => {
  const outside = await startReceiver();
  context.onTestFinished(outside.stop);
  const { thump, config, hook, chat, fill, drain, hooked } = await startPagedSite(context, ["orders"]);
  fill("orders");
  await until(() => context.expect(hooked()).toHaveLength(1));
  hook.behaviour = () => ({ status: 422 });
  drain("orders");
  await until(() =>
    context
      .expect(
        chat
          .accepted()
          .map(({ json }) => json.text)
          .join(),
      )
      .toContain("cannot deliver to hook"),
  );
  thump.writeConfig(`${config()}\nheartbeat_url: ${outside.url}`);
  await until(() => context.expect(outside.requests).toHaveLength(1));
});
