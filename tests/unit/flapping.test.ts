import { describe, expect, test } from "vitest";
import { ClusterModel, EVERY_PART } from "@/tests/support/cluster-model";
import { FAULTS, STEADY } from "@/tests/support/steady-queue";
import { timeline } from "@/tests/support/timeline";

function outages(downSeconds: number, upSeconds: number) {
  const model = new ClusterModel();
  model.run(60);
  for (let round = 0; round < 6; round++) {
    model.fail(EVERY_PART);
    model.run(downSeconds);
    model.failures = {};
    model.run(upSeconds);
  }
  model.run(900);
  const ended = model.events.filter(({ kind }) => kind === "ended").map(({ incident }) => incident.alerts[0].flapping ?? false);
  return { ended, open: model.open() };
}

test("a broker that is down for 30 s of each minute is one incident, marked as flapping", () => {
  expect(outages(30, 30)).toEqual({ ended: [true], open: [] });
});

test("an alert that comes back twice after recovering stays open from then on", () => {
  expect(outages(30, 120)).toEqual({ ended: [false, false, true], open: [] });
});

test("it takes more returns where they are further apart", () => {
  expect(outages(30, 300)).toEqual({ ended: [false, false, false, true], open: [] });
});

test("outages that are over half an hour apart are incidents of their own", () => {
  expect(outages(30, 1900)).toEqual({ ended: Array(6).fill(false), open: [] });
});

describe("a fault that comes every ten minutes", () => {
  const TURNS = 9;

  /** Ends in the pause after its last turn. */
  function recurring(fault: object, seed = 1, config = "") {
    const watch = timeline({ seed, config });
    const queue = watch.broker.declare({ name: "orders" }).set(STEADY);
    watch.run(3600);
    for (let turn = 0; turn < TURNS; turn++) {
      queue.set(fault);
      watch.run(90);
      queue.set(STEADY);
      watch.run(510);
    }
    return { watch, queue };
  }

  test.each(["half fail", "all hang", "an overload"])("pages a few times and then stays open: %s", (kind) => {
    for (const seed of [1, 2, 3]) {
      const { watch } = recurring(FAULTS[kind], seed);
      expect(watch.pages.length, `seed ${seed}`).toBeGreaterThan(0);
      expect(watch.pages.length, `seed ${seed}`).toBeLessThanOrEqual(5);
    }
  });

  test("ends once it has stayed away for twice as long, and pages if it comes after that", () => {
    const { watch, queue } = recurring(FAULTS["half fail"]);
    expect(watch.open).toMatchObject([{ alerts: [{ rule: "message-loss", flapping: true, recovering: "clear" }] }]);
    watch.run(600);
    expect(watch.open).toEqual([]);
    const before = watch.pages.length;
    queue.set(FAULTS["half fail"]);
    watch.run(60);
    expect(watch.pages.length).toBe(before + 1);
  });

  test("is an incident each time where clear_for is set", () => {
    expect(recurring(FAULTS["half fail"], 1, "rules: { message-loss: { clear_for: 30s } }").watch.pages.length).toBe(TURNS);
  });

  test("does not hide another fault on its queue", () => {
    const { watch, queue } = recurring(FAULTS["half fail"]);
    const before = watch.pages.length;
    queue.set(FAULTS["all leave"]);
    watch.run(90);
    expect(watch.pages.slice(before)).toMatchObject([{ rule: "no-consumers" }]);
    expect(watch.open).toHaveLength(1);
  });

  test("is not kept open by backlogs that would never have raised it", () => {
    const { watch, queue } = recurring(FAULTS["a fourfold slowdown"]);
    expect(watch.open).toMatchObject([{ alerts: [{ rule: "depth-growth", flapping: true }] }]);
    watch.run(1200, (seconds) => seconds % 200 === 0 && queue.publish(300));
    expect(watch.open).toEqual([]);
  });
});

test("a flapping node that is up holds back no queue's alert", () => {
  const model = new ClusterModel();
  const queue = model.queue("orders", { node: "c" });
  model.run(60);
  for (let turn = 0; turn < 6; turn++) {
    model.node("b").state = "down";
    model.run(120);
    model.node("b").state = "running";
    model.run(600);
  }
  queue.state = "down";
  model.run(90);
  expect(model.state.alertState.incidents.map(({ alerts }) => alerts.map(({ rule }) => rule))).toEqual([
    ["node-down"],
    ["queue-unavailable"],
  ]);
});
