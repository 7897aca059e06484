/** Every released version's store must open whole. `tests/fixtures/write-store.ts` adds this version's. */
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { restoreState } from "@/alerts/worker/restore";
import { copyToPostgres, copyToSqlite } from "@/lib/store/maintenance/copy";
import { openSqlite, openStore, storeFile } from "@/lib/store/database";
import { listIncidents } from "@/lib/store/alerting/incidents";
import { fixtureBroker } from "@/tests/fixtures/broker";
import { POLICY, TO, readContents } from "@/tests/fixtures/store-contents";
import { simulatedRun } from "@/tests/support/simulated-run";
import { refuseInserts, storePlace, temporaryStore } from "@/tests/support/store";

const FOLDER = join(import.meta.dirname, "../fixtures");
const kept = (name: string) => brotliDecompressSync(readFileSync(join(FOLDER, `${name}.br`)));
const names = readdirSync(FOLDER).flatMap((file) => /^(store-.*)\.db\.br$/.exec(file)?.[1] ?? []);

/** On PostgreSQL it arrives as with `thump migrate`, after a first attempt that fails halfway. */
async function opened(name: string) {
  const place = await storePlace();
  writeFileSync(storeFile(place.env), kept(`${name}.db`));
  const db = await openStore(place.env);
  onTestFinished(() => db.destroy().then(place[Symbol.dispose]));
  if (!place.env.DATABASE_URL) return db;
  const source = await openSqlite(storeFile(place.env));
  const mend = await refuseInserts(db, "watches");
  await expect(copyToPostgres(source, db)).rejects.toThrow("disk is full");
  await mend();
  await copyToPostgres(source, db).finally(() => source.destroy());
  return db;
}

describe.each(names)("%s", (name) => {
  test("reads back as it did then, and so does a backup of it", async () => {
    const db = await opened(name);
    const contents = await readContents(db);
    expect(contents).toMatchObject(JSON.parse(kept(`${name}.json`).toString()).contents);
    await using backup = await temporaryStore(null);
    await copyToSqlite(db, backup.db);
    expect(await readContents(backup.db)).toEqual(contents);
  });

  test("the engine goes on from it: the open incidents do not open again, and recover", async () => {
    const db = await opened(name);
    const { items: open } = await listIncidents(db, { status: "open" });
    const { broker, snapshot } = fixtureBroker(TO);
    const run = simulatedRun(broker, await restoreState(db, "prod", POLICY), POLICY);
    const events = Array.from({ length: 120 }, () => run.tick(snapshot).events).flat();
    await run.journal.commit(db);
    const loud = open.filter(({ quiet }) => !quiet).map(({ id }) => `${id} ended recovered`);
    const seen = events
      .filter(({ kind }) => kind !== "changed")
      .map(({ kind, incident }) => `${incident.id} ${kind} ${incident.ended?.how}`);
    expect(seen.sort()).toEqual(loud.sort());
  });
});
