import { expect, test } from "vitest";
import { acknowledge, readNotes, unacknowledgedIncidents } from "@/lib/store/alerting/acknowledgements";
import { incidentRow, listIncidents } from "@/lib/store/alerting/incidents";
import { addSilence, createSilence, currentSilences, endSilence, endSilencesOfEndedIncidents } from "@/lib/store/alerting/silences";
import { alertOn, notifier } from "@/tests/support/notifier";
import { temporaryStore } from "@/tests/support/store";

async function storeWith(...alerts: ReturnType<typeof alertOn>[]) {
  const store = await temporaryStore();
  const it = notifier(["chat"]);
  await store.db
    .insertInto("incidents")
    .values(alerts.map((alert) => incidentRow(it.open(alert))))
    .execute();
  return store;
}

test("incidents are found by team, service, vhost, rule and words", async () => {
  await using store = await storeWith(
    Object.assign(alertOn("Orders_EU", { team: "shop", vhost: "eu" }), { services: ["checkout"] }),
    alertOn("Übersicht", { team: "shop-2", rule: "depth" }),
    alertOn('say "shop"'),
  );
  const found = async (having) => (await listIncidents(store.db, { having })).items.map(({ id }) => id);
  const queries = [
    { team: "shop" },
    { service: "checkout" },
    { vhost: "/" },
    { rule: "depth" },
    { search: " eu orders_" },
    { search: "übers" },
    { search: '"shop"' },
    { search: "severity" },
    { team: "shop", rule: "depth" },
  ];
  const results = [];
  for (const query of queries) results.push(await found(query));
  expect(results).toEqual([["i1"], ["i1"], ["i2", "i3"], ["i2"], ["i1"], ["i2"], ["i3"], [], []]);
  expect(await listIncidents(store.db, { having: { search: "trouble" }, limit: 1, offset: 1 })).toMatchObject({
    total: 3,
    items: [{ id: "i2" }],
  });
});

test("a later acknowledgement is kept as a note, and a repeated one once", async () => {
  await using store = await storeWith(alertOn("orders"), alertOn("mail"));
  const given = [
    ["ann", "Looking"],
    ["ann", null],
    ["bob", "Rolling back"],
    ["bob", "Rolling back"],
    ["ann", "Found it"],
  ] as const;
  for (const [at, [author, note]] of given.entries())
    expect(await acknowledge(store.db, { incident: "i1", author, note, at })).toMatchObject({ author: "ann", note: "Looking" });
  expect((await readNotes(store.db, "i1")).map(({ note }) => note)).toEqual(["Rolling back", "Found it"]);
  expect(await acknowledge(store.db, { incident: "i2", severity: "warning", author: "cy", note: null, at: 9 })).toBeNull();
  expect(await unacknowledgedIncidents(store.db)).toMatchObject([{ id: "i2" }]);
});

test("a silence that is asked for twice is made once, and again after it has been ended", async () => {
  await using store = await storeWith(alertOn("orders"));
  const at = (startsAt: number) => ({
    match: { queue: ["orders"] },
    author: "ann",
    reason: "Deploy",
    startsAt,
    endsAt: startsAt + 3_600_000,
  });
  const { id } = await createSilence(store.db, at(1000));
  expect((await createSilence(store.db, at(1200))).id).toBe(id);
  await endSilence(store.db, id, 2000);
  expect((await createSilence(store.db, at(3000))).id).not.toBe(id);

  await addSilence(store.db, { ...at(4000), id: "own", incident: "i1" });
  await endSilencesOfEndedIncidents(store.db, 5000);
  expect(await currentSilences(store.db, 6000)).toHaveLength(2);
  await store.db.updateTable("incidents").set({ ended_at: 6000 }).execute();
  await endSilencesOfEndedIncidents(store.db, 7000);
  expect(await currentSilences(store.db, 8000)).toMatchObject([{ startsAt: 3000 }]);
});
