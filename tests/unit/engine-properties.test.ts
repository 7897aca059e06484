/** What must hold for every rule. A new rule needs a fault in `tests/support/faults.ts`. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { QUEUE_RULES } from "@/lib/engine/rules/queue/registry";
import { RULES } from "@/lib/engine/rules/registry";
import { EVERY_PART } from "../support/cluster-model";
import { CLUSTER_FAULTS, QUEUE_FAULTS, beginClusterFault, beginQueueFault } from "../support/faults";

const PROBLEM = { kind: "broker-error", message: "It answered 500.", fix: "Read its log." };
const seeds = fc.integer({ min: 1, max: 1e6 });
/** From one poll to longer than any window. */
const outageSeconds = fc.integer({ min: 1, max: 80 }).map((polls) => polls * 5);

const alertsIn = (events, rule: string) => events.flatMap(({ incident }) => incident.alerts).filter((alert) => alert.rule === rule);
const endings = (events, rule: string) => alertsIn(events, rule).flatMap(({ ended }) => ended?.how ?? []);

/** When each rule first fired. */
function firstFired(events) {
  const first = new Map<string, number>();
  for (const { incident } of events)
    for (const { rule, firedAt } of incident.alerts) first.set(rule, Math.min(firedAt, first.get(rule) ?? Infinity));
  return first;
}

test("every rule has a fault to be tried with", () => {
  expect(new Set([...QUEUE_FAULTS, ...CLUSTER_FAULTS].map(({ rule }) => rule))).toEqual(new Set(RULES.map(({ id }) => id)));
});

describe("while a fault lasts, its alert does not recover when a part of the snapshot fails, or when that part returns", () => {
  test.for(QUEUE_FAULTS)("$rule: $name", (fault) => {
    for (const part of EVERY_PART) {
      const property = fc.property(seeds, outageSeconds, (seed, seconds) => {
        const run = beginQueueFault(fault, { seed });
        const { watch } = run;
        watch.keepViews = false;
        watch.run(150);
        expect(alertsIn(watch.events, fault.rule), "it fires").not.toEqual([]);
        run.also = (snapshot) => (snapshot[part] = { status: "failed", at: snapshot.at, problem: PROBLEM });
        watch.run(seconds);
        run.also = () => {};
        watch.run(90);
        expect(endings(watch.events, fault.rule), part).toEqual([]);
      });
      fc.assert(property, { seed: 1, numRuns: 3, endOnFailure: true });
    }
  });

  test.for(CLUSTER_FAULTS.filter(({ isOverAtOnce }) => !isOverAtOnce))("$rule", (fault) => {
    for (const part of EVERY_PART) {
      const property = fc.property(seeds, outageSeconds, (seed, seconds) => {
        const cluster = beginClusterFault(fault, { seed });
        cluster.run(180);
        expect(alertsIn(cluster.events, fault.rule), "it fires").not.toEqual([]);
        const before = { ...cluster.failures };
        cluster.fail([part], "broker-error");
        cluster.run(seconds);
        cluster.failures = before;
        cluster.run(90);
        expect(endings(cluster.events, fault.rule), part).toEqual([]);
      });
      fc.assert(property, { seed: 1, numRuns: 3, endOnFailure: true });
    }
  });

  test("a consumer that no counter sees joins a queue that is losing messages", () => {
    const run = beginQueueFault(QUEUE_FAULTS.find(({ rule }) => rule === "message-loss")!);
    run.watch.run(90);
    run.also = ({ consumers: { value } }) => value.push({ ...value[0], tag: "amqp-1-0", channel: null });
    run.watch.run(600);
    expect(run.watch.open).toMatchObject([{ severity: "critical", alerts: [{ rule: "message-loss", ended: null }] }]);
  });
});

describe("switching one rule off never makes another fire later", () => {
  function expectNoneLater(all: Map<string, number>, without: (rule: string) => Map<string, number>, rules: string[]) {
    for (const off of rules) {
      const fired = without(off);
      for (const [rule, at] of all) if (rule !== off) expect(fired.get(rule), `${rule} without ${off}`).toBeLessThanOrEqual(at);
    }
  }

  test.for(QUEUE_FAULTS)("$rule: $name", (fault) => {
    const property = fc.property(seeds, (seed) => {
      function fired(rules = {}) {
        const { watch } = beginQueueFault(fault, { seed, rules });
        watch.keepViews = false;
        watch.run(420);
        return firstFired(watch.events);
      }
      const ids = QUEUE_RULES.map(({ id }) => id);
      expectNoneLater(fired(), (off) => fired({ [off]: "off" }), ids);
    });
    fc.assert(property, { seed: 1, numRuns: 2, endOnFailure: true });
  });

  test.for(CLUSTER_FAULTS)("$rule", (fault) => {
    function fired(off = "") {
      const cluster = beginClusterFault(fault, { off });
      cluster.run(300);
      return firstFired(cluster.events);
    }
    const ids = CLUSTER_FAULTS.map(({ rule }) => rule);
    expectNoneLater(fired(), fired, ids);
  });

  test.for([
    { off: "no-consumers", load: { consumers: 0 } },
    { off: "stuck-consumer", load: { hung: 4 } },
  ])("with $off off, a configured depth-growth fires", ({ off, load }) => {
    const rules = { [off]: "off", "depth-growth": { warning: 500 } };
    const { watch } = beginQueueFault({ rule: "depth-growth", name: off, rules, load });
    watch.run(60);
    expect(watch.pages).toMatchObject([{ rule: "depth-growth" }]);
  });
});
