import { sql } from "kysely";
import { expect, onTestFinished, test, vi } from "vitest";
import { handleOn } from "@/lib/store/handle";
import { LeaseLost } from "@/lib/store/leases/lease";
import * as members from "@/lib/store/leases/members";
import { SharedLeases } from "@/lib/store/leases/shared-leases";
import { temporaryStore } from "@/tests/support/store";

const write = (db, state: string) =>
  db
    .insertInto("alert_states")
    .values({ cluster: "prod", state })
    .onConflict((clash) => clash.column("cluster").doUpdateSet({ state }))
    .execute();

async function holder(db) {
  const leases = new SharedLeases(async () => Object.assign(handleOn(db, {}), { destroy: async () => {} }));
  const { held } = await leases.renew(["prod"], []);
  return { leases, lease: held.find(({ name }) => name === "prod")!, [Symbol.asyncDispose]: () => leases.leave() };
}

test("a worker evicted in mid-transaction blocks nobody, and can neither commit nor send, even once it holds the lease again", async () => {
  await using store = await temporaryStore();
  const { db } = store;
  await using old = await holder(db);
  const paused = await old.lease.db.startTransaction().execute();
  await write(paused, "stale");
  await db.updateTable("members").set({ expires_at: 0 }).execute();
  await members.evictExpired(db);
  {
    await using heir = await holder(db);
    await heir.lease.db.transaction().execute((trx) => write(trx, "current"));
    expect(heir.lease.allowsSending()).toBe(true);
  }
  await expect(paused.commit().execute()).rejects.toThrow();
  await paused
    .rollback()
    .execute()
    .catch(() => undefined);

  expect((await old.leases.renew(["prod"], [])).held).toHaveLength(2);
  await expect(old.lease.db.transaction().execute((trx) => write(trx, "stale"))).rejects.toThrow(LeaseLost);
  expect(old.lease.allowsSending()).toBe(false);
  expect(await db.selectFrom("alert_states").select("state").execute()).toEqual([{ state: "current" }]);
});

test("a worker that has only just reached the database evicts nobody, and the holder keeps its lease", async () => {
  await using store = await temporaryStore();
  await using first = await holder(store.db);
  await store.db.updateTable("members").set({ expires_at: 0 }).execute();
  await using second = await holder(store.db);
  expect(second.lease).toBeUndefined();
  expect((await first.leases.renew(["prod"], [])).held).toContain(first.lease);
  expect(first.lease.allowsSending()).toBe(true);
});

test("without the database a worker goes on sending, but not just after a pause", async () => {
  vi.useFakeTimers({ toFake: ["performance"] });
  onTestFinished(() => void vi.useRealTimers());
  await using store = await temporaryStore();
  await using worker = await holder(store.db);
  const rename = (from: string, to: string) => sql.raw(`alter table ${from} rename to ${to}`).execute(store.db);
  async function sendsWhenCutOff() {
    await rename("members", "gone");
    await expect(worker.leases.renew(["prod"], [])).rejects.toThrow("members");
    await rename("gone", "members");
    return worker.lease.allowsSending();
  }
  expect(await sendsWhenCutOff()).toBe(true);
  vi.advanceTimersByTime(10_000);
  expect(await sendsWhenCutOff()).toBe(false);
  await worker.leases.renew(["prod"], []);
  expect(await sendsWhenCutOff()).toBe(true);
});

test("a dead worker's lease does not last for longer because the database's clock was put back", async () => {
  await using store = await temporaryStore();
  await using first = await holder(store.db);
  await members.evictExpired(store.db);
  expect((await first.leases.renew(["prod"], [])).held).toContain(first.lease);
  await sql`update members set expires_at = expires_at + 3600000`.execute(store.db);
  await members.evictExpired(store.db);
  expect(await members.readMembers(store.db)).toEqual([]);
});
