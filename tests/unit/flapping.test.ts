import { expect, test } from "vitest";
import { ClusterModel, EVERY_PART } from "@/tests/support/cluster-model";

function outages(downSeconds: number, upSeconds: number) {
  const model = new ClusterModel();
  model.run(60);
  for (let round = 0; round < 6; round++) {
    model.fail(EVERY_PART);
    model.run(downSeconds);
    model.failures = {};
    model.run(upSeconds);
  }
  model.run(600);
  const ended = model.events.filter(({ kind }) => kind === "ended").map(({ incident }) => incident.alerts[0].flapping ?? false);
  return { ended, open: model.open() };
}

test("a broker that is down for 30 s of each minute is one incident, marked as flapping", () => {
  expect(outages(30, 30)).toEqual({ ended: [true], open: [] });
});

test("an alert that comes back twice after recovering stays open from then on", () => {
  expect(outages(30, 120)).toEqual({ ended: [false, false, true], open: [] });
});

test("outages that are far apart are incidents of their own", () => {
  expect(outages(30, 300)).toEqual({ ended: Array(6).fill(false), open: [] });
});
