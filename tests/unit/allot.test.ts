import fc from "fast-check";
import { expect, test } from "vitest";
import { allot } from "@/lib/store/leases/allot";
import { MAINTENANCE } from "@/lib/store/leases/lease";

const CLUSTERS = ["a", "b", "c", "d", "e"];
const member = (id: string, clusters = CLUSTERS) => ({ id, clusters });
const heldBy = (id: string, names: string[]) => new Map(names.map((name) => [name, id]));

test("a newcomer gets its share and no more, and never the chores or the only cluster", () => {
  const members = [member("new"), member("old")];
  const all = [MAINTENANCE, ...CLUSTERS];
  expect([...allot(all, members, heldBy("old", all)).values()]).toEqual(["old", "new", "new", "old", "old", "old"]);
  expect(allot([MAINTENANCE, "a"], members, heldBy("old", all))).toEqual(heldBy("old", [MAINTENANCE, "a"]));
});

test("whatever the configs, the allotment settles, with each cluster at a worker that knows it", () => {
  const configs = fc.array(fc.subarray(CLUSTERS), { minLength: 1, maxLength: 4 });
  const settles = fc.property(configs, fc.array(fc.nat(4), { maxLength: 5 }), (clusters, start) => {
    const members = clusters.map((known, index) => member(`${index}`, known));
    let holders = new Map(start.map((holder, index) => [CLUSTERS[index], `${holder}`]));
    for (let round = 0; round < 5; round++) holders = allot(CLUSTERS, members, holders);
    expect([allot(CLUSTERS, members, holders), holders.size]).toEqual([holders, CLUSTERS.length]);
    for (const name of clusters.flat()) expect(clusters[Number(holders.get(name))]).toContain(name);
  });
  fc.assert(settles, { seed: 1 });
});
