/** A real worker, with Slack's own Socket Mode library, against stand-ins for Slack and PagerDuty. */
import { type TestContext, describe, expect, test } from "vitest";
import { openAcknowledgements, readNotes } from "@/lib/store/alerting/acknowledgements";
import { readExpectations } from "@/lib/store/alerting/feedback";
import { listIncidents, readIncident } from "@/lib/store/alerting/incidents";
import { currentSilences } from "@/lib/store/alerting/silences";
import { readSeries } from "@/lib/store/series/read";
import { DEEP, startDepthApi } from "@/tests/support/depth-api";
import { startReceiver } from "@/tests/support/receiver";
import { pagerDuty } from "@/tests/support/receiver-services";
import { startSlackApp } from "@/tests/support/slack-app";
import { startThump } from "@/tests/support/thump";
import { until } from "@/tests/support/worker-site";

const PNG = Buffer.from([0x89, 0x50, 0x4e, 0x47]);
const QUEUE = "orders, <!here>";

async function start({ onTestFinished }: TestContext, { receivers = [] as object[], ...more } = {}) {
  const [api, slack] = [await startDepthApi([QUEUE, "mail"]), await startSlackApp()];
  const config = api.config({ receivers: [{ name: "bot", slack_bot: slack.settings }, ...receivers], ...more });
  const worker = await startThump({ config });
  onTestFinished(async () => void (await Promise.all([worker, api, slack].map((part) => part.stop()))));
  const db = await worker.db();
  const depths = async () =>
    (await readSeries(db, { cluster: "prod", vhost: "/", name: QUEUE }, Date.now() - 60_000, Date.now(), 100)).ready;
  // A chart needs a few points.
  await until(async () => expect((await depths()).filter((depth) => depth !== null).length).toBeGreaterThan(2));
  await slack.connected();
  const said = (words: string) =>
    until(
      () => slack.posts.find(({ text }) => text.includes(words)) ?? Promise.reject(new Error(`Slack lacks "${words}":\n${worker.logs()}`)),
    );
  return {
    ...{ slack, worker, db, config, said },
    raise: () => (api.depths.set(QUEUE, DEEP), said("Critical")),
    mend: () => void api.depths.set(QUEUE, 0),
  };
}

const blockOf = (post, wanted: string) => post.blocks.find(({ type }) => type === wanted);
const buttonsOf = (post) => blockOf(post, "actions")?.elements.map(({ text }) => text.text) ?? [];

describe.concurrent("Slack", () => {
  test("a click acknowledges in the user's name, once, and the chart outlasts the edit", async (context) => {
    const { slack, db, raise, mend, said } = await start(context);
    const post = await raise();
    await until(() => expect(blockOf(post, "image")).toBeDefined());
    expect(slack.files.get("F0")!.png!.subarray(0, 4)).toEqual(PNG);

    const [ann, bob] = [slack.click(post, "Acknowledge", "ann"), slack.click(post, "Acknowledge", "bob")];
    await slack.deliver(ann);
    await until(async () => expect(await openAcknowledgements(db)).toMatchObject([{ author: "ann" }]));
    for (const envelope of [ann, bob, bob]) await slack.deliver(envelope);
    await until(() =>
      expect(slack.posts.filter(({ thread_ts }) => thread_ts === post.ts)).toMatchObject([
        { text: expect.stringContaining("Acknowledged by ann") },
      ]),
    );
    expect(slack.ephemeral[0]).toMatchObject({ user: "UBOB", text: expect.stringContaining("ann had acknowledged") });
    expect(await readNotes(db, (await openAcknowledgements(db))[0]!.incident)).toMatchObject([{ author: "bob" }]);
    expect(buttonsOf(post)).not.toContain("Acknowledge");

    const late = slack.click(post, "Silence 1 h", "cy");
    mend();
    await said("Recovered");
    expect([buttonsOf(post), blockOf(post, "image")?.slack_file]).toEqual([[], { id: "F0" }]);
    await slack.deliver(late);
    await until(() => expect(slack.ephemeral.at(-1)).toMatchObject({ user: "UCY", text: "That incident has ended." }));
    expect(await currentSilences(db, Date.now())).toEqual([]);
  });

  test("a silence covers the whole queue, is made once, and can end with its incident", async (context) => {
    const { slack, db, raise, mend, said } = await start(context);
    const post = await raise();
    const [hours, untilEnd] = [slack.click(post, "Silence 4 h", "ann"), slack.click(post, "Silence until it ends", "bob")];
    for (const envelope of [hours, hours, untilEnd, untilEnd]) await slack.deliver(envelope);
    await Promise.all([said("Silenced by ann for 4 h"), said("Silenced by bob until it ends")]);
    const match = { cluster: ["prod"], vhost: ["/"], queue: ["orders\\, <!here>"] };
    expect(await currentSilences(db, Date.now())).toEqual([
      expect.objectContaining({ author: "ann", match }),
      expect.objectContaining({ author: "bob", match }),
    ]);
    mend();
    await until(async () => expect(await currentSilences(db, Date.now())).toMatchObject([{ author: "ann" }]));
    expect(slack.posts.filter(({ text }) => text.includes("Silenced by"))).toHaveLength(2);
    expect(slack.posts.map(({ text }) => text).join()).not.toContain("<!here>");
  });

  test("an incident that is expected ends, in the name of whoever said so", async (context) => {
    const { slack, db, raise, said } = await start(context);
    const click = slack.click(await raise(), "This is expected", "ann");
    for (const envelope of [click, click]) await slack.deliver(envelope);
    await said("ann says that this is expected");
    const incident = click.payload.actions[0].value;
    await until(async () => expect((await readIncident(db, incident))!.ended).toMatchObject({ how: "expected" }));
    expect(await readExpectations(db, incident)).toMatchObject([{ author: "ann" }]);
  });

  test("with roles, only a responder's click counts", async (context) => {
    const { slack, db, raise } = await start(context, { access: [{ slack_user: "UANN", role: "admin" }] } as object);
    const post = await raise();
    for (const label of ["Acknowledge", "Silence 1 h"]) await slack.deliver(slack.click(post, label, "bob"));
    await until(() => expect(slack.ephemeral).toMatchObject([{ user: "UBOB" }, { user: "UBOB" }]));
    expect([await openAcknowledgements(db), await currentSilences(db, Date.now())]).toEqual([[], []]);
    await slack.deliver(slack.click(post, "Acknowledge", "ann"));
    await until(async () => expect(await openAcknowledgements(db)).toMatchObject([{ author: "ann" }]));
  });

  test("a failed upload, dropped sockets and a refusal to reconnect lose nothing", async (context) => {
    const { slack, worker, db, raise } = await start(context);
    slack.methods.upload = () => "reset";
    const post = await raise();
    await until(() => expect(worker.logs()).toContain("has no chart"));

    const open = slack.methods["apps.connections.open"]!;
    slack.methods["apps.connections.open"] = () => "reset";
    (await slack.connected()).send(JSON.stringify(slack.click(post, "Acknowledge", "ann")), () => slack.dropSockets());
    await until(async () => expect(await openAcknowledgements(db)).toMatchObject([{ author: "ann" }]));
    await until(() => expect(worker.logs()).toContain("Cannot take clicks"));
    slack.methods["apps.connections.open"] = open;
    expect((await slack.command("status")).text).toMatch(/^1 open incident[^]*acknowledged by ann/);
    expect(worker.logs()).not.toContain(slack.settings.app_token);
  });

  test("commands answer, and another worker takes them over", async (context) => {
    const { slack, worker, config, raise } = await start(context);
    const second = await startThump({ config, dataDir: worker.dataDir });
    context.onTestFinished(() => second.stop());
    expect((await slack.command("")).text).toBe("No open incidents");
    expect((await slack.command("Queue  `mail` ")).text).toBe("mail is healthy");
    expect((await slack.command("queue nothing")).text).toContain("No queue has nothing");
    expect((await slack.command("what")).text).toContain("/thump queue NAME");
    await raise();
    expect(await worker.kill("SIGTERM")).toBe(0);
    await until(() => expect(second.logs()).toContain("Taking clicks"));
    expect((await slack.command("queue orders, &lt;!here&gt;")).text).toMatch(/^orders, &lt;!here&gt; is critical[^]*Next:/);
  });
});

test.concurrent(
  "an acknowledgement in PagerDuty shows in Thump and Slack after an outage of its API, and stops escalation",
  async (context) => {
    const { behaviour, alerts } = pagerDuty();
    const [events, rest, boss] = [await startReceiver(behaviour), await startReceiver(() => ({ status: 503 })), await startReceiver()];
    context.onTestFinished(async () => void (await Promise.all([events, rest, boss].map((part) => part.stop()))));
    const { worker, db, raise, said } = await start(context, {
      receivers: [
        { name: "pager", pagerduty: { routing_key: "k".repeat(32), url: events.url, api_key: "read-only-key", api_url: rest.url } },
        { name: "boss", webhook: { url: boss.url } },
      ],
      routes: [{ to: ["bot", "pager"], escalate: { after: "30s", to: "boss" } }],
    } as object);
    await raise();
    await until(() => expect(worker.logs()).toContain("Cannot read acknowledgements from pager: answered 503"));

    const [key] = alerts.keys();
    rest.behaviour = ({ url, headers }) => {
      const asked = new URL(url, rest.url).searchParams;
      if (headers.authorization !== "Token token=read-only-key") return { status: 401 };
      const acknowledgements = [{ at: new Date().toISOString(), acknowledger: { type: "user_reference", summary: "Dee Okafor" } }];
      return { status: 200, body: { incidents: asked.get("incident_key") === key ? [{ status: "acknowledged", acknowledgements }] : [] } };
    };
    await said("Acknowledged by Dee Okafor");
    expect(await openAcknowledgements(db)).toMatchObject([{ author: "Dee Okafor", note: "In PagerDuty" }]);

    const askedSoFar = rest.requests.length;
    const { openedAt } = (await listIncidents(db, {})).items[0]!;
    await until(async () =>
      expect((await db.selectFrom("clusters").select("ticked_at").executeTakeFirstOrThrow()).ticked_at).toBeGreaterThan(openedAt + 33_000),
    );
    expect([boss.requests, rest.requests.length, rest.requests.every(({ method }) => method === "GET")]).toEqual([[], askedSoFar, true]);
  },
);
