import { sql } from "kysely";
import { afterAll, expect, test } from "vitest";
import { Outbox } from "@/alerts/delivery/outbox";
import { readStatus } from "@/app/api/v1/status/status";
import { readExposition } from "@/app/metrics/exposition";
import { outboxWriter } from "@/lib/store/alerting/outbox";
import { migrate } from "@/lib/store/schema/migrate";
import { saveWorker } from "@/lib/store/worker/status";
import { policyOf } from "@/tests/support/config";
import { makeHistory } from "@/tests/support/made-history";
import { temporaryStore } from "@/tests/support/store";

const ODD_NAME = 'a"} 1\nthump_worker_up{b="\\';

const url = "http://127.0.0.1:1";
const store = await temporaryStore();
afterAll(() => store[Symbol.asyncDispose]());

const { to, messages } = await makeHistory(store.db, {
  policy: policyOf(JSON.stringify({ clusters: [{ name: "prod", url }], receivers: [{ name: "chat", webhook: { url } }] })),
  minutes: 6,
  play(broker) {
    broker.declare({ name: ODD_NAME });
    const orders = broker.declare({ name: "orders" }).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 20 });
    return (minute) => minute === 3 && orders.set({ publishPerSecond: 60 });
  },
});

const outbox = new Outbox("prod", () => "prod");
for (const message of messages) outbox.add(message, { name: "chat", destination: "chat", capabilities: {} });
await outbox.save((changes) => store.db.transaction().execute(outboxWriter("prod", changes)));

/** Values by series, some seconds after the last poll. */
async function scrape(seconds: number, { ticking = true } = {}) {
  const now = to + seconds * 1000;
  await saveWorker(store.db, { version: "", startedAt: 0, tickedAt: ticking ? now : to, pollIntervalSeconds: 5 });
  const status = await readStatus(store.db, { via: "open", name: null });
  const text = await readExposition(store.db, { ...status, now, worker: { ...status.worker!, ticking } });
  return Object.fromEntries(
    [...text.matchAll(/^thump_(.*) (\S+)$/gm)].map(([, series, value]) => [series, Number(value!.replace("Inf", "Infinity"))]),
  );
}

const on = (queue: string) => `{cluster="prod",vhost="/",queue=${JSON.stringify(queue)}}`;

test("a queue that falls behind has an age, never drains, and says how many consumers it needs", async () => {
  const metrics = await scrape(1);
  expect(metrics[`queue_oldest_age_seconds${on("orders")}`]).toBeCloseTo(60, -1.5);
  expect(metrics[`queue_consumers_needed${on("orders")}`]).toBeGreaterThan(3);
  expect(metrics).toMatchObject({
    [`queue_drain_seconds${on("orders")}`]: Infinity,
    [`queue_severity${on("orders")}`]: 1,
    'open_incidents{cluster="prod",severity="warning"}': 1,
    'open_incidents{cluster="prod",severity="critical"}': 0,
    'outbox_messages{receiver="chat"}': 1,
    'cluster_up{cluster="prod"}': 1,
    worker_up: 1,
  });
});

test("a name stays text, and what is unknown has no series", async () => {
  const series = Object.keys(await scrape(1));
  expect(series).toContain(`queue_ready_messages${on(ODD_NAME)}`);
  expect(series.filter((name) => name.startsWith("worker_up"))).toHaveLength(1);
  expect(series).not.toContain(`queue_consumers_needed${on(ODD_NAME)}`);
  expect(series).not.toContain('receiver_up{receiver="chat"}');
});

test.each([true, false])("old figures are withheld (the worker ticks: %s)", async (ticking) => {
  const metrics = await scrape(60, { ticking });
  expect(Object.keys(metrics).filter((name) => /^(queue_|open_incidents|cluster_poll)/.test(name))).toEqual([]);
  expect(metrics).toMatchObject({
    worker_up: Number(ticking),
    'cluster_up{cluster="prod"}': 0,
    'cluster_seen_age_seconds{cluster="prod"}': 60,
  });
});

test("a store of format 2, which kept the figures only in each queue's view, gives the same", async () => {
  const before = await scrape(1);
  await sql`alter table queues drop column metrics`.execute(store.db);
  await store.db.updateTable("store_version").set({ version: 2 }).execute();
  await migrate(store.db);
  expect(await scrape(1)).toEqual(before);
});
