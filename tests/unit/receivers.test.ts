import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test } from "vitest";
import { noticeMessage } from "@/alerts/delivery/notice";
import { send } from "@/alerts/delivery/send";
import { matchesAny } from "@/lib/config/glob";
import type { Message } from "@/lib/engine/notify/message";
import { alertOn, createNotifier } from "@/tests/support/notifier";
import { type Behaviour, OK, startReceiver } from "@/tests/support/receiver";
import { discordWebhook, pagerDuty, slackApi, slackWebhook, teamsWorkflow } from "@/tests/support/receiver-services";
import { configWith } from "@/tests/support/receiver-setup";

const MARKUP = "<!channel> @here *x* & <http://a|b>";
const LONG_NAMES = ["q".repeat(255), "<".repeat(255), "😀".repeat(63), "队".repeat(85)];
const KEY = "k".repeat(32);

const SERVICES = {
  slack: { behaviour: slackWebhook, settings: (url: string) => ({ url }) },
  slack_bot: {
    behaviour: () => slackApi("xoxb-1").behaviour,
    settings: (url: string) => ({ api_url: url, token: "xoxb-1", channel: "#ops" }),
  },
  pagerduty: { behaviour: () => pagerDuty().behaviour, settings: (url: string) => ({ url, routing_key: KEY }) },
  teams: { behaviour: teamsWorkflow, settings: (url: string) => ({ url }) },
  discord: { behaviour: discordWebhook, settings: (url: string) => ({ url }) },
  webhook: { behaviour: (): Behaviour => () => OK, settings: (url: string) => ({ url }) },
};
type Kind = keyof typeof SERVICES;
const KINDS = Object.keys(SERVICES) as Kind[];

async function setUp(kind: Kind, settings = {}, behaviour = SERVICES[kind].behaviour(), more = {}) {
  const server = await startReceiver(behaviour);
  onTestFinished(server.stop);
  const config = configWith({ one: { [kind]: { ...SERVICES[kind].settings(`${server.url}/secret-path`), ...settings } } }, more);
  const it = createNotifier(config.policy);
  let thread: string | null = null;
  const attempt = (message: Message) => send(config.receivers[0]!, message, config.publicUrl!, thread);
  /** Sends what is due, and gives the last request's body. */
  async function deliver(seconds?: number) {
    for (const message of it.run(seconds)) {
      const result = await attempt(message);
      if ("error" in result) throw result.error;
      thread = result.thread ?? null;
    }
    return server.requests.at(-1)!.json;
  }
  return { it, server, attempt, deliver };
}

const ofType = (value: unknown, type: string): { text: string }[] =>
  typeof value !== "object" || !value
    ? []
    : "type" in value && value.type === type
      ? [value as never]
      : Object.values(value).flatMap((one) => ofType(one, type));
const textsOf = (value: unknown, type: string) =>
  ofType(value, type)
    .map(({ text }) => text)
    .join("\n");

describe.each(KINDS)("%s", (kind) => {
  test("has the diagnosis, the figures against thresholds, and the links", async () => {
    const { it, deliver } = await setUp(kind);
    it.open(alertOn("orders", { runbook: "https://wiki.example.com/orders" }));
    const body = JSON.stringify(await deliver()).replaceAll("&amp;", "&");
    for (const part of [
      "orders is in trouble",
      "2,400 messages wait",
      "deadline passes in about 5 min",
      "Start the consumers",
      "20 s (threshold 2 min)",
      "https://thump.example.com/queue?cluster=prod&vhost=%2F&name=orders",
      "https://thump.example.com/incidents/i1",
      "https://wiki.example.com/orders",
      "https://thump.example.com/silences/new?cluster=prod&vhost=%2F&queue=orders",
    ])
      expect(body).toContain(part);
  });

  test.each(LONG_NAMES)("stays within the limits with names of 255 bytes: %#", async (name) => {
    for (const shape of ["lone", "explained", "storm"]) {
      const { it, deliver } = await setUp(kind);
      const many = shape === "lone" ? 1 : shape === "storm" && /pagerduty|webhook/.test(kind) ? 5 : 1000;
      const [first, ...rest] = Array.from({ length: many }, (_, index) => ({
        ...alertOn(name, { vhost: name, cluster: name }),
        key: `[${index}]`,
      }));
      if (shape === "storm") for (const alert of [first!, ...rest]) it.open(alert);
      else it.open(first!, ...rest);
      const body = await deliver();
      if (shape === "lone") expect(JSON.stringify(body)).toContain(name);
      expect(JSON.stringify(body), "half a surrogate pair").not.toMatch(/\\ud[89a-f]/);
    }
  });

  test("says what went wrong without a secret", async () => {
    const { server, attempt } = await setUp(kind, {}, ({ url, text, headers }) => ({
      status: 500,
      body: `${url} ${text} ${headers.authorization}`,
    }));
    const message = noticeMessage({ id: "test", title: "t", summary: "s", nextStep: "n" }, "one", 0);
    expect(await attempt(message)).toMatchObject({ error: { message: "answered 500", fault: "passing" } });
    server.behaviour = () => "reset";
    expect(await attempt(message)).toMatchObject({ error: { message: "no connection (ECONNRESET)" } });
    server.behaviour = () => ({ status: 302, headers: { Location: `${server.url}/elsewhere` } });
    expect(await attempt(message)).toMatchObject({ error: { message: expect.stringContaining("redirect") } });
    server.behaviour = () => ({ status: 429, headers: { "Retry-After": "7" } });
    expect(await attempt(message)).toMatchObject({ error: { fault: "passing", retryAfterSeconds: 7 } });
    expect(server.requests).toHaveLength(4);
  });
});

describe.each([1, 20])("markup in the name of a queue, one of %i,", (many) => {
  async function bodyFor(kind: Kind) {
    const { it, deliver } = await setUp(kind);
    for (let index = 0; index < many; index++) it.open(alertOn(MARKUP, { vhost: index > 0 ? `${index}` : "/" }));
    return deliver();
  }

  test.each(["slack", "slack_bot"] as const)("is plain text in %s", async (kind) => {
    const body = await bodyFor(kind);
    expect(textsOf(body.blocks, "plain_text")).toContain(MARKUP);
    expect(textsOf(body.blocks, "mrkdwn")).toMatch(/^(<https:\/\/thump[^<>|\s]+\|\w+>( · )?)+$/);
    expect(body).toMatchObject({ mrkdwn: false, parse: "none" });
    expect(body.text).toContain("&lt;!channel&gt; @here *x* &amp; &lt;http://a|b&gt;");
    expect(body.text).not.toMatch(/[<>]/);
  });

  test("is plain text in Teams", async () => {
    const body = await bodyFor("teams");
    expect(textsOf(body, "TextRun")).toContain(MARKUP);
    expect([...ofType(body, "TextBlock"), ...ofType(body, "FactSet")]).toEqual([]);
  });

  test("is plain text in Discord", async () => {
    const { content, allowed_mentions, embeds } = await bodyFor("discord");
    expect({ content, allowed_mentions }).toEqual({ content: "", allowed_mentions: { parse: [], users: [], roles: [] } });
    expect(embeds[0].description).toContain(String.raw`\<!channel\> \@here \*x\* & \<http\://a\|b\>`);
    expect(embeds[0].title + embeds[0].description).not.toMatch(/(?<!\\)[<@|]/);
  });

  test("is itself in PagerDuty and a webhook, and its silence link matches only it", async () => {
    expect((await bodyFor("pagerduty")).payload.component).toBe(MARKUP);
    const [{ labels, annotations }] = (await bodyFor("webhook")).alerts;
    expect(labels.queue).toBe(MARKUP);
    const glob = [new URL(annotations.silence_url).searchParams.get("queue")!];
    expect([MARKUP, MARKUP.replace("*x*", "axb")].map((name) => matchesAny(glob, name))).toEqual([true, false]);
  });
});

test("mentions come from the config, and only with critical news", async () => {
  const { it, deliver } = await setUp("slack", { mention: ["@here", "U012AB", "<!subteam^S034CD>"] }, () => OK);
  const mentions = async () => textsOf(await deliver(), "mrkdwn").match(/<[!@][^>]+>/g);
  const incident = it.open(alertOn("orders", { severity: "warning" }));
  expect(await mentions()).toBeNull();
  it.worsen(incident);
  expect(await mentions()).toEqual(["<!here>", "<@U012AB>", "<!subteam^S034CD>"]);
  it.end(incident);
  expect(await mentions()).toBeNull();

  const discord = await setUp("discord", { mention: ["here", "&1234567", "7654321"], mention_from: "warning" });
  discord.it.open(alertOn("orders", { severity: "warning" }));
  expect(await discord.deliver()).toMatchObject({
    content: "@here <@&1234567> <@7654321>",
    allowed_mentions: { parse: ["everyone"], roles: ["1234567"], users: ["7654321"] },
  });
});

test("the Slack bot keeps one message an incident, with follow-ups in its thread", async () => {
  const { behaviour, posts } = slackApi("xoxb-1");
  const { it, deliver } = await setUp("slack_bot", {}, behaviour);
  const incident = it.open(alertOn("orders", { severity: "warning" }));
  await deliver();
  Object.assign(incident.alerts[0].diagnosis, { cause: "traffic-rose", summary: "Traffic doubled." });
  await deliver(60);
  expect(posts).toMatchObject([{ text: expect.stringContaining("Traffic doubled.") }]);
  it.worsen(incident);
  await deliver();
  it.end(incident);
  await deliver();
  expect(posts).toMatchObject([
    { text: expect.stringMatching(/^Recovered: orders/) },
    { text: expect.stringMatching(/^Now critical/), thread_ts: posts[0].ts, reply_broadcast: true },
    { text: expect.stringMatching(/^Recovered/), thread_ts: posts[0].ts, reply_broadcast: false },
  ]);
});

test("the Slack bot posts anew when its message was deleted, and sees through a 200 that says no", async () => {
  const { behaviour, posts } = slackApi("xoxb-1");
  const { it, deliver, server } = await setUp("slack_bot", {}, behaviour);
  const incident = it.open(alertOn("orders", { severity: "warning" }));
  await deliver();
  posts.length = 0;
  it.worsen(incident);
  expect(await deliver()).not.toHaveProperty("thread_ts");
  expect(posts).toHaveLength(1);
  server.behaviour = slackApi("xoxb-2").behaviour;
  it.end(incident);
  await expect(deliver()).rejects.toMatchObject({ message: "answered invalid_auth", fault: "settings" });
});

test("PagerDuty pages anew when a warning turns critical, and follows the acknowledgement and the end", async () => {
  const { behaviour, alerts } = pagerDuty();
  const { it, deliver } = await setUp("pagerduty", {}, behaviour, { routes: [{ to: "one" }] });
  const incident = it.open(alertOn("orders", { severity: "warning" }));
  await deliver();
  it.acknowledge(incident);
  await deliver();
  expect([...alerts.values()]).toEqual(["acknowledged"]);
  it.worsen(incident);
  await deliver();
  expect([...alerts.values()]).toEqual(["triggered"]);
  it.end(incident);
  await deliver();
  expect(alerts.size).toBe(0);
});

test("the webhook sends Alertmanager's payload, signed, with the configured headers", async () => {
  const secret = `whsec_${Buffer.from("a secret of some length").toString("base64")}`;
  const { it, deliver, server } = await setUp("webhook", { secret, headers: { Authorization: "Bearer abc" } });
  const incident = it.open(alertOn("队列", { team: "checkout", severity: "warning" }));
  const firing = await deliver();
  const labels = { alertname: "no-consumers", severity: "warning", cluster: "prod", vhost: "/", queue: "队列", team: "checkout" };
  expect(firing).toMatchObject({
    version: "4",
    status: "firing",
    receiver: "one",
    groupKey: "i1",
    truncatedAlerts: 0,
    commonLabels: labels,
  });
  expect(firing.alerts).toMatchObject([{ labels, endsAt: "0001-01-01T00:00:00Z", annotations: { incident: "i1", cause: "no-consumers" } }]);
  const [{ text, headers }] = server.requests as [(typeof server.requests)[0]];
  expect(new Webhook(secret).verify(text, headers as Record<string, string>)).toEqual(firing);
  expect(headers.authorization).toBe("Bearer abc");
  it.worsen(incident);
  await deliver();
  it.end(incident);
  expect(await deliver()).toMatchObject({
    status: "resolved",
    alerts: [{ status: "resolved", fingerprint: firing.alerts[0].fingerprint }],
  });
});

test.each([
  ["slack", { status: 410, body: "channel_is_archived" }, { fault: "settings", message: "answered 410 channel_is_archived" }],
  ["slack", { status: 400, body: "invalid_blocks" }, { fault: "message" }],
  ["discord", { status: 404 }, { fault: "settings" }],
  ["discord", { status: 429, body: { retry_after: 0.25 }, headers: { "Retry-After": "1" } }, { retryAfterSeconds: 0.25 }],
  ["webhook", { status: 404 }, { fault: "passing" }],
  ["webhook", { status: 503, headers: { "Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT" } }, { retryAfterSeconds: expect.any(Number) }],
] as const)("%s answering %j gives %j", async (kind, reply, error) => {
  const { it, deliver } = await setUp(kind, {}, () => reply);
  it.open(alertOn("orders"));
  await expect(deliver()).rejects.toMatchObject(error);
});
