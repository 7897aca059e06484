import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { step } from "@/lib/engine/step";
import { readClusters } from "@/lib/store/views/clusters";
import { readAlertState, readLatestCheckpoint } from "@/lib/store/worker/engine-state";
import { readCheckpoint, readHistory } from "@/lib/store/history/read";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { readQueue } from "@/lib/store/views/queues";
import { type Broker, startBroker } from "@/tests/support/broker";
import { startReceiver } from "@/tests/support/receiver";
import { startThump } from "@/tests/support/thump";

const until = (condition) => vi.waitFor(condition, { timeout: 120_000, interval: 200 });

let broker: Broker;
beforeAll(async () => void (broker = await startBroker({ config: { collect_statistics_interval: 1000 } })));
afterAll(() => broker?.stop());

/** The tests share a broker, so each has every rule but `depth` off for queues, and that on for its own only. */
const configFor = (queue: string, { hold = "0s", clusters = { prod: broker.managementUrl } as object } = {}) => `
poll_interval: 2s
clusters: ${JSON.stringify(Object.entries(clusters).map(([name, url]) => ({ name, url })))}
rules: { no-consumers: off, oldest-age: off, depth-growth: off, cluster-unreachable: { for: 4s, clear_for: 2s } }
queues: [{ match: ${queue}, rules: { depth: { critical: 1, for: ${hold}, clear_for: 2s } } }]`;

async function watching(queue: string, { onTestFinished }, { web = false, nodeFlags = [], ...settings } = {}) {
  await broker.api("PUT", `/queues/%2F/${queue}`, { durable: true });
  const receiver = await startReceiver();
  const thump = await startThump({ config: configFor(queue, settings), env: { THUMP_WEBHOOK_URL: receiver.url }, web, nodeFlags });
  onTestFinished(() => Promise.all([thump.stop(), receiver.stop()]));
  const db = await thump.db();
  await until(async () => expect(await readQueue(db, { cluster: "prod", vhost: "/", name: queue })).toMatchObject({ ready: 0 }));
  const message = { routing_key: queue, payload: "x", payload_encoding: "string", properties: { delivery_mode: 2 } };
  return {
    thump,
    db,
    fill: () => broker.api("POST", "/exchanges/%2F/amq.default/publish", message),
    heard: () => receiver.requests.flatMap(({ json }) => json.alerts.map(({ status, labels }) => `${labels.alertname} ${status}`)),
  };
}

describe.concurrent("with the broker up", () => {
  test("a wrong password, port or path gets one line that names the cause, and no secret", async ({ onTestFinished }) => {
    const address = (port: number, path = "") => `http://guest:hunter2@127.0.0.1:${port}${path}`;
    const [management, amqp] = [broker.managementUrl, broker.amqpUrl].map((url) => Number(new URL(url).port));
    const clusters = { password: address(management), port: address(amqp), path: address(management, "/nope") };
    const thump = await startThump({ config: configFor("none", { clusters }) });
    onTestFinished(thump.stop);
    await until(async () => expect((await listIncidents(await thump.db(), { status: "open" })).total).toBe(3));
    const errors = thump
      .logs()
      .split("\n")
      .filter((line) => / error /.test(line));
    expect(errors.map((line) => line.slice(15)).sort()).toEqual([
      expect.stringMatching(/^password: .* refused the password of the user "guest"/),
      expect.stringMatching(/^path: .*\/nope.* answered 404/),
      expect.stringMatching(/^port: .* answered in AMQP/),
    ]);
    expect(thump.logs()).not.toMatch(/hunter2|\n\s+at /);
    expect(JSON.stringify([await readClusters(await thump.db()), await readLoadedConfig(await thump.db())])).not.toContain("hunter2");
  });

  test("a hold timer survives kill -9, a standby takes over, and SIGTERM repeats nothing", async (context) => {
    const { thump, db, fill, heard } = await watching("held", context, { hold: "12s" });
    const standby = await startThump({ config: configFor("held", { hold: "12s" }), env: thump.env });
    context.onTestFinished(standby.stop);
    expect(standby.logs()).toContain("Standing by");
    await fill();
    const since = await until(async () => Object.values((await readAlertState(db, "prod"))!.active)[0].depth.since);
    expect(standby.logs()).not.toContain("Watching");
    // A worker begins with the management API, which trails the plugin and might not show the messages yet.
    await until(async () => expect((await broker.api("GET", "/queues/%2F/held")).messages_ready).toBeGreaterThan(0));

    await thump.kill();
    await until(() => expect(heard()).toEqual(["depth firing"]));
    expect((await listIncidents(db, {})).items).toMatchObject([{ alerts: [{ since }] }]);

    expect(await standby.kill("SIGTERM")).toBe(0);
    expect((await readLatestCheckpoint(db, "prod"))!.at).toBe((await readClusters(db))[0].tickedAt);
    await standby.restart();
    await broker.api("DELETE", "/queues/%2F/held/contents");
    await until(() => expect(heard()).toEqual(["depth firing", "depth resolved"]));
  });

  test("a bad config leaves the last good one running and is reported; a removed cluster's incidents end", async (context) => {
    const { thump, db, fill, heard } = await watching("reloaded", context);
    const { hash } = (await readLoadedConfig(db))!;
    thump.writeConfig(`${configFor("reloaded")}\npoll_intervall: 5s`);
    thump.signal("SIGHUP");
    await until(() => expect(heard()).toEqual(["config-refused firing"]));
    await until(async () => expect(await readLoadedConfig(db)).toMatchObject({ hash, error: expect.stringContaining("thump.yaml:6") }));
    await fill();
    await until(() => expect(heard()).toContain("depth firing"));

    thump.writeConfig(configFor("none", { clusters: { other: "http://127.0.0.1:9" } }));
    await until(() => expect(heard().slice(2).sort()).toEqual(["config-refused resolved", "depth resolved"]));
    await until(async () => expect((await readClusters(db)).map(({ view }) => view.name)).toEqual(["other"]));
    expect((await listIncidents(db, {})).items).toMatchObject([{ cluster: "prod", ended: { how: "switched-off" } }]);
    expect(await readLoadedConfig(db)).toMatchObject({ error: null });
  });

  test("while the store refuses writes an alert still goes out, once, and everything is saved afterwards", async (context) => {
    const { db, fill, heard } = await watching("unsaved", context);
    await sql`create trigger full before insert on history_tail begin select raise(abort, 'database or disk is full'); end`.execute(db);
    const brokenAt = Date.now();
    await fill();
    await until(() => expect(heard().sort()).toEqual(["depth firing", "store-failing firing"]));
    expect((await listIncidents(db, {})).total).toBe(0);

    await sql`drop trigger full`.execute(db);
    const mendedAt = Date.now();
    await until(() => expect(heard().slice(2)).toEqual(["store-failing resolved"]));
    expect((await listIncidents(db, { status: "open" })).total).toBe(1);
    expect((await readHistory(db, "prod", brokenAt, mendedAt).next()).done).toBe(false);
  });

  test("a cluster that hangs delays no other", async (context) => {
    const hung = await startReceiver(() => "hang");
    context.onTestFinished(hung.stop);
    const clusters = { hung: `http://guest:guest@${new URL(hung.url).host}`, prod: broker.managementUrl };
    const { db } = await watching("beside", context, { clusters });
    await until(async () =>
      expect(await readClusters(db)).toMatchObject([
        { view: { problem: { kind: "timeout" } } },
        { view: { problem: null }, pollSeconds: expect.any(Number) },
      ]),
    );
    const firstTicks = await db.selectFrom("history_spans").select("cluster").orderBy("from_at").execute();
    expect(firstTicks).toEqual([{ cluster: "prod" }, { cluster: "hung" }]);
  });

  test("thump start stops cleanly on SIGTERM, and a worker that crashes takes the dashboard with it", async (context) => {
    const saboteur = `import { existsSync } from "node:fs"; import { isMainThread } from "node:worker_threads";
      if (!isMainThread) setInterval(() => { if (existsSync("crash")) throw new Error("a bug"); }, 100);`;
    const nodeFlags = ["--import", `data:text/javascript,${encodeURIComponent(saboteur)}`];
    const { thump } = await watching("crashed", context, { web: true, nodeFlags });
    expect((await fetch(`${thump.url}/healthz`)).status).toBe(200);
    expect(await thump.kill("SIGTERM")).toBe(0);
    await thump.restart();
    writeFileSync(join(thump.folder, "crash"), "");
    expect(await thump.exited()).toBe(1);
    expect(thump.logs()).toContain("The worker crashed: Error: a bug");
  });
});

test("a broker that goes away raises one alert, resolves none, and is picked up again", async (context) => {
  const { thump, db, fill, heard } = await watching("kept", context);
  await fill();
  await until(() => expect(heard()).toEqual(["depth firing"]));
  await broker.nodes[0].stop();
  await until(() => expect(heard()).toEqual(["depth firing", "cluster-unreachable firing"]));
  await broker.nodes[0].start();
  await until(() => expect(heard()).toEqual(["depth firing", "cluster-unreachable firing", "cluster-unreachable resolved"]));
  await until(async () =>
    expect(await readQueue(db, { cluster: "prod", vhost: "/", name: "kept" })).toMatchObject({ ready: 1, state: "critical" }),
  );
  expect(heard()).toHaveLength(3);
  expect(thump.logs().match(/Connected to RabbitMQ/g)).toHaveLength(2);

  // History holds all that the engine was given, so stepping through it ends in the very state that the worker saved.
  await thump.kill("SIGTERM");
  const { state } = (await readCheckpoint(db, "prod", 0))!;
  const inputs = { policy: (await readLoadedConfig(db))!.policy, silences: [], acknowledgements: [] };
  for await (const { now, snapshot } of readHistory(db, "prod", 0, Infinity)) step(state, snapshot, inputs, now);
  expect(JSON.parse(JSON.stringify(state))).toEqual((await readLatestCheckpoint(db, "prod"))!.state);
});
