/** Delivery from an outbox to real local receivers. A restart keeps only what was saved to a real store. */
import pino from "pino";
import { type TestContext, describe, test, vi } from "vitest";
import { Delivery } from "@/alerts/delivery/delivery";
import { Outbox } from "@/alerts/delivery/outbox";
import { BackgroundTask } from "@/alerts/worker/background";
import { UNTRIED, readDeliveries, readHealth, readReceiverHealth } from "@/lib/store/alerting/deliveries";
import { outboxWriter, pendingIds, readOutbox } from "@/lib/store/alerting/outbox";
import { alertOn, createNotifier } from "@/tests/support/notifier";
import { type LocalReceiver, OK, type Reply, startReceiver } from "@/tests/support/receiver";
import { slackApi } from "@/tests/support/receiver-services";
import { configWith } from "@/tests/support/receiver-setup";
import { refuseInserts, temporaryStore } from "@/tests/support/store";

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 90_000, interval: 25 });
const inTurn =
  (...replies: Reply[]) =>
  () =>
    replies.shift() ?? OK;
const heard = (receiver: LocalReceiver) =>
  receiver.accepted().flatMap(({ json }) => json.alerts.map(({ labels, status }) => `${labels.queue ?? labels.alertname} ${status}`));

/** Receivers "one", of the given kind, and "two", a webhook. Nothing is sent before `start`. */
async function setUp({ onTestFinished }: TestContext, kind = "webhook", startedSecondsAgo = 0) {
  const [store, one, two] = await Promise.all([temporaryStore(null), startReceiver(), startReceiver()]);
  const { db } = store;
  const settings = (url: string) => (kind === "slack_bot" ? { api_url: url, token: "xoxb-1", channel: "ops" } : { url });
  const configFor = (url = one.url, more = {}) =>
    configWith({ one: { [kind]: { ...settings(url), ...more } }, two: { webhook: { url: two.url } } });
  let config = configFor();
  const it = createNotifier(config.policy, Date.now() - startedSecondsAgo * 1000);
  let started = false;

  async function boot() {
    const delivery = new Delivery({ config: () => config, log: pino({ enabled: false }), polling: () => self.polling });
    const outbox = new Outbox("prod", () => "broker");
    const write = () => outbox.save((changes) => db.transaction().execute(outboxWriter("prod", changes)));
    const saving = new BackgroundTask(() =>
      write().then(
        () => true,
        () => false,
      ),
    );
    outbox.adopt(await readOutbox(db, "prod"), true);
    delivery.restored(outbox, await readHealth(db));
    delivery.register({ outbox, maySend: () => started, save: () => saving.request(), openIncidents: () => it.incidents });
    return { delivery, outbox, saving };
  }
  const self = {
    ...{ db, one, two, it, configFor },
    polling: true,
    worker: undefined as unknown as Awaited<ReturnType<typeof boot>>,
    async commit(messages = it.run()) {
      self.worker.delivery.enqueue(self.worker.outbox, messages);
      await self.worker.saving.request();
      self.worker.delivery.wake();
    },
    start() {
      started = true;
      self.worker.delivery.wake();
    },
    async restart() {
      await self.worker.delivery.stop(false);
      await self.worker.saving.request();
      self.worker = await boot();
    },
    reload(next: typeof config) {
      [config, it.policy] = [next, next.policy];
      self.worker.delivery.configChanged();
    },
    health: async () => (await readReceiverHealth(db, config.receivers))[0]!,
    fates: async ({ id }: { id: string }) =>
      (await readDeliveries(db, id)).map(({ receiver, reason, status }) => `${receiver} ${reason} ${status}`),
    drained: () => until(async () => ((await pendingIds(db)).length > 0 ? Promise.reject(new Error("messages are pending")) : null)),
  };
  self.worker = await boot();
  onTestFinished(async () => {
    await Promise.all([one.stop(), two.stop()]);
    await self.worker.delivery.stop(false);
    await store[Symbol.asyncDispose]();
  });
  return self;
}

describe.concurrent("delivery", () => {
  test("retries with the same id, and records only the success", async (context) => {
    const { expect } = context;
    const { it, one, commit, start, drained, health, fates } = await setUp(context);
    one.behaviour = inTurn({ status: 500 }, "reset");
    const incident = it.open(alertOn("orders"));
    await commit();
    start();
    await until(async () => expect(await health()).toMatchObject({ pending: 1, failing: false, trouble: { error: expect.any(String) } }));
    await drained();
    it.end(incident);
    await commit();
    await drained();
    expect(heard(one)).toEqual(["orders firing", "orders resolved"]);
    expect(new Set(one.requests.slice(0, 3).map(({ headers }) => headers["webhook-id"])).size).toBe(1);
    expect(await fates(incident)).toEqual(["one opened sent", "two opened sent", "one ended sent", "two ended sent"]);
    expect(await health()).toMatchObject({ pending: 0, trouble: null });
  });

  test.for([
    [{ status: 503 }, []],
    ["reset", ["orders resolved"]],
  ] as const)("after %j, an incident that ends unsent is ended there only if it may have arrived", async ([reply, expected], context) => {
    const { it, one, commit, start, drained, health } = await setUp(context);
    one.behaviour = ({ json }) => (json.status === "firing" ? reply : OK);
    const incident = it.open(alertOn("orders"));
    await commit();
    start();
    await until(async () => context.expect((await health()).trouble).not.toBeNull());
    it.end(incident);
    await commit();
    await drained();
    context.expect(heard(one)).toEqual(expected);
  });

  test("sends the most urgent first, and one incident ahead of a storm", async (context) => {
    const { it, one, commit, start, drained } = await setUp(context);
    it.open(alertOn("minor", { severity: "warning" }));
    for (const name of "abcd") it.open(alertOn(name));
    await commit();
    it.open(alertOn("payments"));
    await commit();
    start();
    await drained();
    context.expect(heard(one)).toEqual(["payments", ..."abcd", "minor"].map((name) => `${name} firing`));
  });

  test("honours Retry-After, even across a restart", async (context) => {
    const { it, one, commit, start, restart, drained, health } = await setUp(context, "slack");
    one.behaviour = inTurn({ status: 429, headers: { "Retry-After": "3" } });
    it.open(alertOn("orders"));
    await commit();
    start();
    await until(async () => context.expect((await health()).trouble).not.toBeNull());
    await restart();
    await drained();
    context.expect(one.requests[1]!.at - one.requests[0]!.at).toBeGreaterThanOrEqual(3000);
  });

  test("does not let a receiver that hangs hold up another", async (context) => {
    const { it, one, two, commit, start } = await setUp(context);
    one.behaviour = () => "hang";
    start();
    for (const name of ["a", "b", "c"]) it.open(alertOn(name));
    await commit();
    await until(() => context.expect(heard(two)).toEqual(["a firing", "b firing", "c firing"]));
    context.expect(heard(one)).toEqual([]);
  });

  test("passes by a message that always fails", async (context) => {
    const { it, one, commit, start } = await setUp(context);
    one.behaviour = ({ text }) => (text.includes("poison") ? { status: 500 } : OK);
    it.open(alertOn("poison"));
    it.open(alertOn("orders", { severity: "warning" }));
    await commit();
    start();
    await until(() => context.expect(heard(one)).toEqual(["orders firing"]));
  });

  test("reports a dead receiver through the others, and sends what is open once the config is mended", async (context) => {
    const { expect } = context;
    const { it, one, two, commit, start, reload, configFor, health } = await setUp(context, "slack");
    one.behaviour = ({ url }) => (url === "/mended" ? OK : { status: 404, body: "no_service" });
    it.open(alertOn("orders"));
    await commit();
    start();
    await until(() => expect(heard(two).sort()).toEqual(["orders firing", "receiver-failing firing"]));
    await until(async () =>
      expect(await health()).toMatchObject({ failing: true, pending: 1, trouble: { error: "answered 404 no_service" } }),
    );
    reload(configFor(`${one.url}/mended`));
    await commit();
    await until(() => expect(heard(two).at(-1)).toBe("receiver-failing resolved"));
    expect(one.requests.map(({ url }) => url)).toEqual(["/", "/mended"]);
  });

  test("reports a receiver once its passing faults have lasted", async (context) => {
    const rig = await setUp(context);
    rig.worker.outbox.noteHealth("one", { ...UNTRIED, trouble: { since: Date.now() - 120_000, error: "answered 500" } });
    await rig.restart();
    rig.one.behaviour = () => ({ status: 500 });
    rig.it.open(alertOn("orders"));
    await rig.commit();
    rig.start();
    await until(() => context.expect(heard(rig.two).sort()).toEqual(["orders firing", "receiver-failing firing"]));
  });

  test("sets aside a message that the service refuses, and sends it once the settings change", async (context) => {
    const { it, db, one, commit, start, drained, reload, configFor } = await setUp(context);
    one.behaviour = inTurn({ status: 400 });
    const refused = it.open(alertOn("a"));
    it.open(alertOn("b"));
    await commit();
    start();
    await drained();
    context.expect(heard(one)).toEqual(["b firing"]);
    context.expect((await readDeliveries(db, refused.id))[0]).toMatchObject({ status: "rejected", error: "answered 400" });
    reload(configFor(one.url, { headers: { Authorization: "mended" } }));
    await until(() => context.expect(heard(one).filter((line) => !line.startsWith("receiver"))).toEqual(["b firing", "a firing"]));
  });

  test("after a long outage, people get one message on how things stand, and machines only what is open", async (context) => {
    const { expect } = context;
    const { it, one, two, commit, start, drained } = await setUp(context, "slack", 86_400);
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
    start();
    await drained();
    expect(one.requests).toHaveLength(1);
    expect(one.requests[0]!.json.text).toMatch(/^4 incidents: 1 critical, 3 recovered\nlasting is in trouble. 9,000 wait by now/);
    expect(one.requests[0]!.text).toContain("24 h late");
    expect(one.requests[0]!.text.match(/\/(queue|incident|silences)[^|"]*/g)).toEqual([
      "/incidents",
      expect.stringMatching(/^\/queue.*name=lasting$/),
    ]);
    expect(heard(two)).toEqual(["lasting firing", "lasting resolved"]);
  });

  test("saves what the store once refused, so that it outlives a restart while its receiver is down", async (context) => {
    const { it, db, one, two, commit, start, restart, drained, fates } = await setUp(context);
    one.behaviour = () => ({ status: 500 });
    const mend = await refuseInserts(db, "outbox");
    const incident = it.open(alertOn("orders"));
    await commit();
    start();
    await until(() => context.expect([one.requests.length > 0, heard(two)]).toEqual([true, ["orders firing"]]));
    await mend();
    await restart();
    one.behaviour = () => OK;
    await drained();
    context
      .expect([heard(one), heard(two), await fates(incident)])
      .toEqual([["orders firing"], ["orders firing"], ["one opened sent", "two opened sent"]]);
  });

  test("finds the Slack bot's thread again after a restart", async (context) => {
    const { it, one, commit, start, restart, drained } = await setUp(context, "slack_bot");
    const { behaviour, posts } = slackApi("xoxb-1");
    one.behaviour = behaviour;
    const incident = it.open(alertOn("orders"));
    await commit();
    start();
    await drained();
    await restart();
    it.end(incident);
    await commit();
    await drained();
    context.expect(posts.map(({ thread_ts }) => thread_ts)).toEqual([undefined, posts[0].ts]);
  });

  test("a renamed receiver is sent nothing again, and still gets the end", async (context) => {
    const { it, one, two, commit, start, drained, reload } = await setUp(context);
    const incident = it.open(alertOn("orders"));
    await commit();
    start();
    await drained();
    reload(configWith({ first: { webhook: { url: one.url } }, two: { webhook: { url: two.url } } }));
    await commit();
    it.end(incident);
    await commit();
    await drained();
    context.expect(heard(one)).toEqual(["orders firing", "orders resolved"]);
  });

  test("drops what waited for people who have left the config", async (context) => {
    const { it, two, commit, start, drained, reload, fates } = await setUp(context, "slack");
    const incident = it.open(alertOn("orders"));
    await commit();
    reload(configWith({ two: { webhook: { url: two.url } } }));
    start();
    await drained();
    context.expect(await fates(incident)).toEqual(["one opened dropped", "two opened sent"]);
  });

  test("calls the heartbeat only while polling and delivery work", async (context) => {
    const { expect } = context;
    const rig = await setUp(context, "slack");
    const outside = await startReceiver();
    context.onTestFinished(outside.stop);
    rig.one.behaviour = ({ url }) => (url === "/mended" ? OK : { status: 404 });
    rig.polling = false;
    rig.reload({ ...rig.configFor(), heartbeatUrl: outside.url });
    rig.it.open(alertOn("orders"));
    await rig.commit();
    rig.start();
    await until(() => expect(heard(rig.two)).toHaveLength(2));
    rig.polling = true;
    rig.worker.delivery.notice({ id: "one-more", title: "t", summary: "s", nextStep: "n" });
    await until(() => expect(heard(rig.two)).toHaveLength(3));
    expect(outside.requests).toEqual([]);
    rig.reload({ ...rig.configFor(`${rig.one.url}/mended`), heartbeatUrl: outside.url });
    await until(() => expect(outside.requests).toMatchObject([{ method: "GET" }]));
  });
});
