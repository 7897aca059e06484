/** The delivery loop on a real store, with real local receivers. */
import { sql } from "kysely";
import pino from "pino";
import { type TestContext, describe, test, vi } from "vitest";
import { startDelivery } from "@/alerts/delivery/loop";
import type { Message } from "@/lib/engine/notify/message";
import { openStore } from "@/lib/store/database";
import { UNTRIED, readDeliveries, readReceiverHealth, saveHealth } from "@/lib/store/alerting/deliveries";
import { incidentRow } from "@/lib/store/alerting/incidents";
import { MAINTENANCE, lastingLease } from "@/lib/store/leases/lease";
import { enqueue, pendingIds } from "@/lib/store/alerting/outbox";
import { alertOn, createAnnouncer } from "@/tests/support/announcer";
import { folderWith } from "@/tests/support/config";
import { type LocalReceiver, OK, type Reply, startReceiver } from "@/tests/support/receiver";
import { slackApi } from "@/tests/support/receiver-services";
import { configWith } from "@/tests/support/receiver-setup";
import { refuseInserts } from "@/tests/support/store";

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 90_000, interval: 25 });
const inTurn =
  (...replies: Reply[]) =>
  () =>
    replies.shift() ?? OK;
const heard = (receiver: LocalReceiver) =>
  receiver.accepted().flatMap(({ json }) => json.alerts.map(({ labels, status }) => `${labels.queue ?? labels.alertname} ${status}`));

/** Receivers "one", of the given kind, and "two", a webhook. */
async function setUp({ onTestFinished }: TestContext, kind = "webhook", startedSecondsAgo = 0) {
  const folder = folderWith();
  const [db, one, two] = await Promise.all([openStore({ THUMP_DATA_DIR: folder.path }), startReceiver(), startReceiver()]);
  const settings = (url: string) => (kind === "slack_bot" ? { api_url: url, token: "xoxb-1", channel: "ops" } : { url });
  const configFor = (url = one.url) => configWith({ one: { [kind]: settings(url) }, two: { webhook: { url: two.url } } });
  const it = createAnnouncer(configFor().policy, Date.now() - startedSecondsAgo * 1000);
  function start() {
    const delivery = startDelivery({ db, config: () => self.config, log: pino({ enabled: false }), polling: () => self.polling });
    delivery.carry(lastingLease(MAINTENANCE, db));
    return { ...delivery, dispatch: delivery.carry(lastingLease("prod", db)) };
  }
  const self = {
    db,
    one,
    two,
    it,
    configFor,
    config: configFor(),
    polling: true,
    delivery: undefined as ReturnType<typeof start> | undefined,
    async commit(messages: Message[] = it.run()) {
      await db.transaction().execute((trx) => enqueue(trx, messages));
      self.delivery?.wake();
    },
    async start() {
      await self.delivery?.stop();
      return (self.delivery = start());
    },
    health: async () => (await readReceiverHealth(db, self.config.receivers))[0]!,
    drained: () => until(async () => ((await pendingIds(db)).length > 0 ? Promise.reject(new Error("messages are pending")) : null)),
  };
  onTestFinished(async () => {
    await Promise.all([one.stop(), two.stop()]);
    await self.delivery?.stop();
    await db.destroy();
    folder[Symbol.dispose]();
  });
  return self;
}

describe.concurrent("delivery", () => {
  test("retries in order and with the same id, and records only the success", async (context) => {
    const { expect } = context;
    const { it, one, db, commit, start, drained, health } = await setUp(context);
    one.behaviour = inTurn({ status: 500 }, "reset");
    const incident = it.open(alertOn("orders"));
    await commit();
    it.end(incident);
    await commit();
    await start();
    await until(async () => expect(await health()).toMatchObject({ pending: 2, failing: false, trouble: { error: expect.any(String) } }));
    await drained();
    expect(heard(one)).toEqual(["orders firing", "orders resolved"]);
    expect(new Set(one.requests.slice(0, 3).map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    expect((await readDeliveries(db, incident.id)).map(({ receiver, reason, status }) => `${receiver} ${reason} ${status}`)).toEqual([
      "one opened sent",
      "two opened sent",
      "one ended sent",
      "two ended sent",
    ]);
    expect(await health()).toMatchObject({ pending: 0, trouble: null });
  });

  test("honours Retry-After, even across a restart", async (context) => {
    const { it, one, commit, start, drained, health } = await setUp(context, "slack");
    one.behaviour = inTurn({ status: 429, headers: { "Retry-After": "3" } });
    it.open(alertOn("orders"));
    await commit();
    await start();
    await until(async () => context.expect((await health()).trouble).not.toBeNull());
    await start();
    await drained();
    context.expect(one.requests[1]!.at - one.requests[0]!.at).toBeGreaterThanOrEqual(3000);
  });

  test("does not let a receiver that hangs hold up another", async (context) => {
    const { it, one, two, commit, start } = await setUp(context);
    one.behaviour = () => "hang";
    await start();
    for (const name of ["a", "b", "c"]) it.open(alertOn(name));
    await commit();
    await until(() => context.expect(heard(two)).toEqual(["a firing", "b firing", "c firing"]));
    context.expect(heard(one)).toEqual([]);
  });

  test("passes by a message that always fails, but keeps its recovery behind it", async (context) => {
    const { it, one, commit, start } = await setUp(context);
    one.behaviour = ({ text }) => (text.includes("poison") ? { status: 500 } : OK);
    const poison = it.open(alertOn("poison"));
    await commit();
    it.end(poison);
    it.open(alertOn("orders"));
    await commit();
    await start();
    await until(() => context.expect(heard(one)).toEqual(["orders firing"]));
    context.expect(one.requests.map(({ json }) => json.status)).not.toContain("resolved");
  });

  test("reports a dead receiver through the others, keeps its messages, and sends them once the config is mended", async (context) => {
    const { expect } = context;
    const rig = await setUp(context, "slack");
    rig.one.behaviour = ({ url }) => (url === "/mended" ? OK : { status: 404, body: "no_service" });
    rig.it.open(alertOn("orders"));
    await rig.commit();
    const delivery = await rig.start();
    await until(() => expect(heard(rig.two)).toEqual(["orders firing", "receiver-failing firing"]));
    expect(await rig.health()).toMatchObject({ failing: true, pending: 1, trouble: { error: "answered 404 no_service" } });
    rig.config = rig.configFor(`${rig.one.url}/mended`);
    delivery.wake();
    await until(() => expect(heard(rig.two).at(-1)).toBe("receiver-failing resolved"));
    expect(rig.one.requests.map(({ url }) => url)).toEqual(["/", "/mended"]);
  });

  test("reports a receiver once its passing faults have lasted", async (context) => {
    const { it, db, one, two, commit, start } = await setUp(context);
    await saveHealth(db, "one", { ...UNTRIED, trouble: { since: Date.now() - 120_000, error: "answered 500" } });
    one.behaviour = () => ({ status: 500 });
    it.open(alertOn("orders"));
    await commit();
    await start();
    await until(() => context.expect(one.requests.length).toBeGreaterThan(1));
    await until(() => context.expect(heard(two)).toEqual(["orders firing", "receiver-failing firing"]));
  });

  test("gives up on a message that the service refuses, and goes on to the next", async (context) => {
    const { it, db, one, commit, start, drained } = await setUp(context);
    one.behaviour = inTurn({ status: 400 });
    const refused = it.open(alertOn("a"));
    it.open(alertOn("b"));
    await commit();
    await start();
    await drained();
    context.expect(heard(one)).toEqual(["b firing"]);
    context.expect((await readDeliveries(db, refused.id))[0]).toMatchObject({ status: "rejected", error: "answered 400" });
  });

  test("after a long outage, tells people in one message how things stand, and machines each alert's last state", async (context) => {
    const { it, db, one, two, commit, start, drained } = await setUp(context, "slack", 86_400);
    const lasting = it.open(alertOn("lasting", { severity: "warning" }), alertOn("lasting", { severity: "warning", rule: "oldest-age" }));
    for (const name of ["a", "b", "c"]) {
      const brief = it.open(alertOn(name));
      await commit(it.run(120));
      it.end(brief);
    }
    it.endAlert(lasting, lasting.alerts[1]!);
    await commit(it.run(120));
    it.worsen(lasting);
    await commit();
    lasting.alerts[0].diagnosis.summary = "9,000 wait by now.";
    await db.insertInto("incidents").values(incidentRow(lasting)).execute();
    await start();
    await drained();
    context.expect(one.requests).toHaveLength(1);
    context.expect(one.requests[0]!.json.text).toMatch(/^4 incidents: 1 critical, 3 recovered\nlasting is in trouble. 9,000 wait by now/);
    context.expect(one.requests[0]!.text).toContain("24 h late");
    context
      .expect(one.requests[0]!.text.match(/\/(queue|incident|silences)[^|"]*/g))
      .toEqual([context.expect.stringMatching(/^\/queue.*name=lasting$/)]);
    context.expect(heard(two)).toEqual(["a resolved", "b resolved", "c resolved", "lasting firing", "lasting resolved"]);
  });

  test("goes on while the store refuses writes, and sends nothing twice once it is back", async (context) => {
    const { expect } = context;
    const { it, db, one, commit, start, drained } = await setUp(context);
    it.open(alertOn("stored"));
    await commit();
    await sql`pragma query_only = on`.execute(db);
    const delivery = await start();
    it.open(alertOn("unstored"));
    delivery.dispatch.send(it.run(), false);
    await delivery.notice({
      id: "store-failing",
      title: "The store is failing",
      summary: "The disk is full.",
      nextStep: "Free some.",
    });
    const all = ["stored firing", "unstored firing", "store-failing firing"];
    await until(() => expect(heard(one)).toEqual(all));
    await sql`pragma query_only = off`.execute(db);
    delivery.wake();
    await drained();
    expect(heard(one)).toEqual(all);
  });

  test("stores what the store once refused, so that it outlives a restart while its receiver is down", async (context) => {
    const { it, db, one, start, drained } = await setUp(context);
    one.behaviour = () => ({ status: 500 });
    const mend = await refuseInserts(db, "outbox");
    const { dispatch } = await start();
    const incident = it.open(alertOn("orders"));
    dispatch.send(it.run(), false);
    await until(() => context.expect(one.requests).not.toEqual([]));
    await mend();
    await start();
    one.behaviour = () => OK;
    await drained();
    context.expect(heard(one)).toEqual(["orders firing"]);
    context.expect((await readDeliveries(db, incident.id)).map(({ status }) => status)).toEqual(["sent", "sent"]);
  });

  test("finds the Slack bot's thread again after a restart", async (context) => {
    const { it, one, commit, start, drained } = await setUp(context, "slack_bot");
    const { behaviour, posts } = slackApi("xoxb-1");
    one.behaviour = behaviour;
    const incident = it.open(alertOn("orders"));
    await commit();
    await start();
    await drained();
    await start();
    it.end(incident);
    await commit();
    await drained();
    context.expect(posts.map(({ thread_ts }) => thread_ts)).toEqual([undefined, posts[0].ts]);
  });

  test("drops what waited for a receiver that has left the config", async (context) => {
    const rig = await setUp(context);
    const incident = rig.it.open(alertOn("orders"));
    await rig.commit();
    rig.config = configWith({ two: { webhook: { url: rig.two.url } } });
    await rig.start();
    await rig.drained();
    context.expect((await readDeliveries(rig.db, incident.id)).map(({ status }) => status)).toEqual(["dropped", "sent"]);
  });

  test("calls the heartbeat only while polling and delivery work", async (context) => {
    const { expect } = context;
    const rig = await setUp(context, "slack");
    const outside = await startReceiver();
    context.onTestFinished(outside.stop);
    rig.one.behaviour = ({ url }) => (url === "/mended" ? OK : { status: 404 });
    rig.config.heartbeatUrl = outside.url;
    rig.polling = false;
    rig.it.open(alertOn("orders"));
    await rig.commit();
    const delivery = await rig.start();
    await until(() => expect(heard(rig.two)).toHaveLength(2));
    rig.polling = true;
    await delivery.notice({ id: "one-more", title: "t", summary: "s", nextStep: "n" });
    await until(() => expect(heard(rig.two)).toHaveLength(3));
    expect(outside.requests).toEqual([]);
    rig.config = { ...rig.configFor(`${rig.one.url}/mended`), heartbeatUrl: outside.url };
    delivery.wake();
    await until(() => expect(outside.requests).toMatchObject([{ method: "GET" }]));
  });
});
