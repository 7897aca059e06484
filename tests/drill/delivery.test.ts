/** The built worker against a stand-in broker: killed at random, with receivers that misbehave, and in a storm. */
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { acknowledge, readAcknowledgements } from "@/lib/store/alerting/acknowledgements";
import { readDeliveries } from "@/lib/store/alerting/deliveries";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { pendingIds } from "@/lib/store/alerting/outbox";
import { listQueues } from "@/lib/store/views/queues";
import { createSilence, endSilence } from "@/lib/store/alerting/silences";
import { DEEP, startDepthApi } from "@/tests/support/depth-api";
import { OK, type Received, type Reply, startReceiver } from "@/tests/support/receiver";
import { pagerDuty, slackWebhook } from "@/tests/support/receiver-services";
import { startThump } from "@/tests/support/thump";
import { seededRandom } from "@/tests/support/traffic/random";

const KILLS = 100;
const HOLD_SECONDS = 45;
const PATIENCE = { timeout: 240_000, interval: 200 };

const FAULTS: Reply[] = [
  "hang",
  "reset",
  { status: 302, headers: { Location: "/moved" } },
  { status: 429, headers: { "Retry-After": "1" } },
  { status: 500 },
];

const idOf = ({ headers, json }: Received): string => headers["webhook-id"] ?? json.blocks[0].block_id;

test(`${KILLS} kills lose no alert, recovery, acknowledgement, silence or hold`, async () => {
  const random = seededRandom(4);
  const flapping = ["a", "b", "c"];
  const api = await startDepthApi([...flapping, "held", "silenced", "taken.acknowledged", "taken.ignored"]);
  const lives = new Map<Received, number>();
  let life = 0;
  let unruly = true;
  let onRequest = () => {};
  const misbehave = (request: Received) => {
    lives.set(request, life);
    onRequest();
    return unruly && random.chance(0.35) ? random.pick(FAULTS) : OK;
  };
  const [hook, chat, boss] = [await startReceiver(misbehave), await startReceiver(misbehave), await startReceiver(misbehave)];
  const pages = pagerDuty();
  const pager = await startReceiver((request) => (unruly && random.chance(0.35) ? random.pick(FAULTS) : pages.behaviour(request)));
  const thump = await startThump({
    config: api.config({
      queues: [{ match: "held", rules: { depth: { for: `${HOLD_SECONDS}s` } } }],
      receivers: [
        { name: "hook", webhook: { url: hook.url } },
        { name: "chat", slack: { url: chat.url } },
        { name: "pager", pagerduty: { url: pager.url, routing_key: "k".repeat(32) } },
        { name: "boss", webhook: { url: boss.url } },
      ],
      routes: [{ to: ["hook", "chat", "pager"] }, { match: { queue: "taken.*" }, to: [], escalate: { after: "60s", to: "boss" } }],
    }),
  });
  onTestFinished(async () => void (await Promise.all([thump, api, hook, chat, boss, pager].map((part) => part.stop()))));
  const db = await thump.db();
  const incidents = async (status?: "open") => (await listIncidents(db, { status })).items;
  const openOn = async (name: string) => (await incidents("open")).find(({ alerts }) => alerts[0].subject.name === name);
  await expect.poll(async () => (await listQueues(db, { limit: 1 })).total, PATIENCE).toBe(api.depths.size);

  const [author, startedAt] = ["on-call", Date.now()];
  const silence = await createSilence(db, {
    match: { queue: ["silenced"] },
    author,
    reason: "drill",
    startsAt: 0,
    endsAt: startedAt + 3_600_000,
  });
  let raised = 0;
  const raise = (name: string) => (api.depths.set(name, DEEP), raised++);
  ["held", "silenced", "taken.acknowledged", "taken.ignored"].forEach(raise);

  let longestLifeMs = 0;
  while (life < KILLS) {
    const bornAt = Date.now();
    // A queue turns only once Thump has seen how it stands and the webhook has had that, so each turn must give an alert or a recovery.
    const name = flapping[life % flapping.length]!;
    const [deep, open] = [api.depths.get(name) === DEEP, await openOn(name)];
    if (deep && open && hook.accepted().some(({ json }) => json.groupKey === open.id)) api.depths.set(name, 0);
    if (!deep && !open) raise(name);
    const taken = await openOn("taken.acknowledged");
    if (taken) await acknowledge(db, { incident: taken.id, author, note: null, at: Date.now() });
    // A third of the kills aim at the moment between a send and its record.
    const request = new Promise<void>((resolve) => (onRequest = resolve)).then(() => sleep(random.between(0, 5)));
    await Promise.race([sleep(random.between(0, 2500)), ...(life % 3 === 0 ? [request] : [])]);
    await thump.kill("SIGKILL");
    longestLifeMs = Math.max(longestLifeMs, Date.now() - bornAt);
    await sleep(20);
    life++;
    await thump.restart();
  }

  const held = (await openOn("held"))!.alerts[0];
  expect(longestLifeMs).toBeLessThan(HOLD_SECONDS * 1000);
  expect(held.firedAt - held.since).toBeGreaterThan((HOLD_SECONDS - 1) * 1000);
  const { id: acknowledged } = (await openOn("taken.acknowledged"))!;
  expect(await readAcknowledgements(db, acknowledged)).toHaveLength(1);
  expect([hook, chat].flatMap(({ requests }) => requests).filter(({ text }) => text.includes("silenced is"))).toEqual([]);

  unruly = false;
  await endSilence(db, silence.id, Date.now());
  await expect.poll(() => hook.accepted().some(({ text }) => text.includes("silenced is")), PATIENCE).toBe(true);
  await expect.poll(async () => (await incidents()).length, PATIENCE).toBe(raised);
  await expect.poll(() => pendingIds(db), PATIENCE).toEqual([]);
  for (const name of api.depths.keys()) api.depths.set(name, 0);
  await expect.poll(() => incidents("open"), PATIENCE).toEqual([]);
  const all = await incidents();
  const records = () => Promise.all(all.map(async ({ id }) => (await readDeliveries(db, id)).filter(({ status }) => status === "sent")));
  const notifiedOfEnd = async () =>
    (await records()).every((some) => some.some(({ receiver, reason }) => receiver === "chat" && /ended|went/.test(reason)));
  await expect.poll(notifiedOfEnd, PATIENCE).toBe(true);
  await expect.poll(() => pendingIds(db), PATIENCE).toEqual([]);

  expect([pager.accepted().length > 0, pages.alerts.size]).toEqual([true, 0]);
  const once = (requests: Received[]) => [...new Map(requests.map((request) => [idOf(request), request])).values()];
  const statuses = (id: string) =>
    once(hook.accepted())
      .filter(({ json }) => json.groupKey === id)
      .map(({ json }) => json.status);
  expect(all.map(({ id }) => [...new Set(statuses(id))])).toEqual(all.map(() => ["firing", "resolved"]));
  const sent = (await records()).flat();
  for (const some of await records()) {
    const news = some
      .filter(({ receiver, reason }) => receiver !== "pager" && reason !== "updated")
      .map(({ receiver, reason }) => `${receiver} ${reason}`);
    expect(news, "the same news never has two ids").toEqual([...new Set(news)]);
  }
  const arrived = new Set([hook, chat, boss].flatMap((receiver) => receiver.accepted().map(idOf)));
  expect(sent.filter(({ receiver, messageId }) => receiver !== "pager" && !arrived.has(messageId))).toEqual([]);
  expect(new Set(boss.accepted().map(({ json }) => json.commonLabels.queue))).toEqual(new Set(["taken.ignored"]));
  expect([hook, chat, boss].flatMap(({ requests }) => requests).filter(({ url }) => url === "/moved")).toEqual([]);

  let duplicates = 0;
  for (const receiver of [hook, chat, boss]) {
    for (const request of receiver.accepted()) {
      const later = receiver.requests.slice(receiver.requests.indexOf(request) + 1);
      if (!later.some((other) => idOf(other) === idOf(request))) continue;
      duplicates++;
      expect(lives.get(later[0]!), "a message that was taken is sent again only if it was the last before a kill").toBeGreaterThan(
        lives.get(request)!,
      );
    }
  }
  const refused = [hook, chat, boss].reduce((sum, receiver) => sum + receiver.requests.length - receiver.accepted().length, 0);
  console.log(
    `${life} kills, ${all.length} incidents, ${arrived.size} messages, ${refused} attempts refused, ${duplicates} duplicates, none lost`,
  );
});

test("1,000 queues that fail at once give Slack at most 5 messages in a minute, and are all in the store and at the webhook", async () => {
  const api = await startDepthApi(Array.from({ length: 1000 }, (_, index) => `orders.${index}`));
  const [chat, hook] = [await startReceiver(slackWebhook()), await startReceiver()];
  const thump = await startThump({
    config: api.config({
      receivers: [
        { name: "chat", slack: { url: chat.url } },
        { name: "hook", webhook: { url: hook.url } },
      ],
    }),
  });
  onTestFinished(async () => void (await Promise.all([thump, api, hook, chat].map((part) => part.stop()))));
  const db = await thump.db();
  await expect.poll(async () => (await listQueues(db, { limit: 1 })).total, PATIENCE).toBe(1000);

  // The broker's statistics reach its queues over a few seconds: first one, then two, then the rest in waves.
  const names = [...api.depths.keys()];
  for (const many of [1, 2, 97, 300, 300, 300]) {
    for (const name of names.splice(0, many)) api.depths.set(name, DEEP);
    await sleep(1500);
  }
  await sleep(60_000);
  await expect.poll(() => hook.accepted().length, PATIENCE).toBe(1000);
  const counted = () =>
    chat.accepted().reduce((sum, { json }) => sum + Number(/^([\d,]+) incidents/.exec(json.text)?.[1]?.replace(",", "") ?? 1), 0);
  await expect.poll(counted, PATIENCE).toBe(1000);
  const firstMinute = chat.accepted().filter(({ at }) => at - chat.requests[0]!.at <= 60_000);
  expect(firstMinute.length).toBeLessThanOrEqual(5);
  expect((await listIncidents(db, { status: "open", limit: 1 })).total).toBe(1000);
  expect((await listQueues(db, { state: "critical", limit: 1 })).total).toBe(1000);
  console.log(
    firstMinute.map(({ at, json }) => `${Math.round((at - chat.requests[0]!.at) / 1000)} s: ${json.text.split("\n")[0]}`).join("\n"),
  );
});
