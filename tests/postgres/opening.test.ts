import { inspect } from "node:util";
import { expect, test } from "vitest";
import { openStore } from "@/lib/store/database";
import { readTogether } from "@/lib/store/db";
import { MIGRATIONS } from "@/lib/store/schema/migrations";
import { createSilence, currentSilences } from "@/lib/store/alerting/silences";
import { usedBytes } from "@/lib/store/maintenance/size";
import { PASSWORD } from "@/tests/support/postgres";
import { storePlace, temporaryStore } from "@/tests/support/store";

test("several processes can make one store at once", async () => {
  using place = await storePlace();
  const stores = await Promise.all([1, 2, 3, 4].map(() => openStore(place.env)));
  expect(await stores[0].selectFrom("store_version").selectAll().execute()).toEqual([{ version: MIGRATIONS.length }]);
  await Promise.all(stores.map((db) => db.destroy()));
});

test.for<[string, (url: string) => string, RegExp]>([
  ["a wrong password", (url) => url.replace(PASSWORD, `${PASSWORD}x`), /at 127.0.0.1:\d+\/thump: password authentication failed/],
  ["no such database", (url) => `${url}2`, /"thump2" does not exist/],
  ["the password as a parameter", (url) => `${url.replace(`:${PASSWORD}`, "")}2?password=${PASSWORD}`, /"thump2" does not exist/],
  ["a missing certificate", (url) => `${url}?sslrootcert=/no/such.pem`, /Cannot open the store.*such\.pem/],
  ["a slash in the password", (url) => url.replace(PASSWORD, `12/${PASSWORD}`), /%2F/],
  ["a hash in the password", (url) => url.replace(PASSWORD, `${PASSWORD}#`), /%23/],
  ["another scheme", (url) => url.replace("postgres:", "mysql:"), /must look like postgres:/],
])("%s is named, and the password is not", async ([, spoil, cause]) => {
  const error = await openStore({ DATABASE_URL: spoil(process.env.TEST_DATABASE_URL!) }).catch((error) => error);
  expect(error.message).toMatch(cause);
  expect(inspect(error, { depth: null })).not.toContain(PASSWORD);
});

test("reads that are made together see one moment", async () => {
  await using store = await temporaryStore();
  await readTogether(store.db, async (trx) => {
    await currentSilences(trx, 0);
    await createSilence(store.db, { match: {}, author: "me", reason: "why", startsAt: 0, endsAt: 1 });
    expect([await currentSilences(trx, 0), await currentSilences(store.db, 0)]).toMatchObject([[], [{ author: "me" }]]);
  });
});

test("deleted history stops counting towards the cap at once, before any vacuum", async () => {
  await using store = await temporaryStore();
  await store.db
    .insertInto("history_chunks")
    .values({ span: 1, first_tick: 0, column_id: 0, data: new Uint8Array(100_000) })
    .execute();
  expect(await usedBytes(store.db)).toBeGreaterThan(100_000);
  await store.db.deleteFrom("history_chunks").execute();
  expect(await usedBytes(store.db)).toBe(0);
});
