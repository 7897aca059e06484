/** Every release's stores and export must open whole. `tests/fixtures/write-store.ts` adds this version's. */
import { createReadStream, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { Outbox } from "@/alerts/delivery/outbox";
import { recipientOf } from "@/alerts/delivery/send";
import { restoreState } from "@/alerts/worker/restore";
import { readExport } from "@/lib/replay/export-file";
import { replay } from "@/lib/replay/replay";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { readOutbox } from "@/lib/store/alerting/outbox";
import { openSqlite, openStore, storeFile } from "@/lib/store/database";
import { copyToPostgres, copyToSqlite } from "@/lib/store/maintenance/copy";
import { readQueueMetrics } from "@/lib/store/views/queue-metrics";
import { readQueues } from "@/lib/store/views/queues";
import { fixtureBroker } from "@/tests/fixtures/broker";
import { TO, configFor, readContents } from "@/tests/fixtures/store-contents";
import { runSql } from "@/tests/support/postgres";
import { startReceiver } from "@/tests/support/receiver";
import { sendAll } from "@/tests/support/send-all";
import { simulatedRun } from "@/tests/support/simulated-run";
import { refuseInserts, storePlace, temporaryStore } from "@/tests/support/store";

const FOLDER = join(import.meta.dirname, "../fixtures");
const kept = (name: string) => brotliDecompressSync(readFileSync(join(FOLDER, `${name}.br`)));
const names = readdirSync(FOLDER).flatMap((file) => /^(store-.*)\.db\.br$/.exec(file)?.[1] ?? []);

/** On PostgreSQL it is that release's own database, or else arrives as with `thump migrate`, after a first attempt that fails halfway. */
async function opened(name: string, migrated = false) {
  const place = await storePlace();
  const url = place.env.DATABASE_URL;
  writeFileSync(storeFile(place.env), kept(`${name}.db`));
  if (url && !migrated) await runSql(url, kept(`${name}.sql`).toString());
  const db = await openStore(place.env);
  onTestFinished(() => db.destroy().then(place[Symbol.dispose]));
  if (!url || !migrated) return db;
  const source = await openSqlite(storeFile(place.env));
  const mend = await refuseInserts(db, "watches");
  await expect(copyToPostgres(source, db)).rejects.toThrow("disk is full");
  await mend();
  await copyToPostgres(source, db).finally(() => source.destroy());
  return db;
}

describe.each(names)("%s", (name) => {
  const { contents: then, pages } = JSON.parse(kept(`${name}.json`).toString());

  test.each([false, true])("reads back as it did then, and so does a backup of it (through SQLite: %s)", async (migrated) => {
    const db = await opened(name, migrated);
    const contents = await readContents(db);
    // The two databases were written apart, and a silence's id is random.
    const { outbox, receivers, silences, ...same } = then;
    expect(contents.silences).toEqual(silences.map((silence) => ({ ...silence, id: expect.any(String) })));
    expect(contents).toMatchObject({ ...same, receivers: receivers.map(({ pending, ...health }) => health) });
    await using backup = await temporaryStore(null);
    await copyToSqlite(db, backup.db);
    expect(await readContents(backup.db)).toEqual(contents);
  });

  test("its queues have their metrics before the next poll", async () => {
    const db = await opened(name);
    const views = await readQueues(db, "prod");
    const metrics = new Map((await readQueueMetrics(db, "prod", TO)).map(({ name, growth }) => [name, growth?.net]));
    expect(metrics).toEqual(new Map(views.map(({ name, growth }) => [name, growth?.netPerSecond])));
    expect([...metrics.values()]).toContainEqual(expect.any(Number));
  });

  test("its unsent messages go out, its incidents recover, and each page is resolved under the key that opened it", async () => {
    const db = await opened(name);
    const receiver = await startReceiver(() => ({ status: 200, body: { ok: true, channel: "C01", ts: "2.0" } }));
    onTestFinished(receiver.stop);
    const sentTo = (path: string) => receiver.requests.filter(({ url }) => url.startsWith(path)).map(({ json }) => json);
    const config = configFor(receiver.url);
    const recipients = config.receivers.map(recipientOf);
    const outbox = new Outbox("prod", () => "prod");
    outbox.adopt(await readOutbox(db, "prod"), true);
    for (const recipient of recipients) outbox.bind(recipient, TO);
    await sendAll(outbox, config, TO);
    const unsent = sentTo("/hook").map(({ status, commonLabels }) => `${commonLabels.queue} ${status}`);
    expect(unsent.sort()).toEqual([0, 1, 2, 5, 6, 7].map((shard) => `shard.${shard} ${shard < 5 ? "resolved" : "firing"}`));

    const { items: open } = await listIncidents(db, { status: "open" });
    const { broker, snapshot } = fixtureBroker(TO);
    const run = simulatedRun(broker, await restoreState(db, "prod", config.policy), config.policy);
    const endings: string[] = [];
    for (let tick = 0; tick < 120; tick++) {
      const { events, messages } = run.tick(snapshot);
      for (const { kind, incident } of events) if (kind !== "changed") endings.push(`${incident.id} ${incident.ended?.how}`);
      for (const message of messages)
        outbox.add(
          message,
          recipients.find((one) => one.name === message.receiver)!,
        );
      await sendAll(outbox, config, broker.now);
    }
    await run.journal.commit(db);
    expect(endings.sort()).toEqual(open.flatMap(({ id, quiet }) => (quiet ? [] : `${id} recovered`)).sort());

    const lastActions = new Map(
      [...pages, ...sentTo("/pager").map(({ event_action, dedup_key }) => [event_action, dedup_key])].map(([action, key]) => [key, action]),
    );
    expect(new Map(pages.map(([action, key]) => [key, action])).values()).toContain("acknowledge");
    expect(new Set(lastActions.values())).toEqual(new Set(["resolve"]));
    expect(sentTo("/bot/chat.postMessage").some(({ thread_ts }) => thread_ts?.startsWith("1."))).toBe(true);
  });

  test("its export replays every poll, and finds the faults that it had", async () => {
    const history = await readExport(createReadStream(join(FOLDER, `${name}.export.gz`)), name);
    const { polls, incidents } = await replay(history, history.policy);
    const subjects = (all) => new Set(all.map(({ alerts }) => alerts[0].subject.name));
    expect([polls, subjects(incidents)]).toEqual([then.history.length, subjects(then.incidents.map(({ incident }) => incident))]);
  });
});
