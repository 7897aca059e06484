import { expect, test } from "vitest";
import { CALCULATORS } from "@/lib/capacity/calculators/registry";
import type { Texts } from "@/lib/capacity/fields";
import { fillFromQueue, textsOf } from "@/lib/capacity/from-queue";
import { timeline } from "@/tests/support/timeline";

function watched(load: object, settings = {}) {
  const watch = timeline();
  watch.broker.declare({ name: "orders", settings }).set(load);
  watch.run(60);
  return { view: watch.views.get("orders"), nodes: null, version: "4.2.5", roundTripSeconds: 0.002 };
}

const OVERLOADED = { publishPerSecond: 120, consumers: 2, perConsumerPerSecond: 40, prefetch: 200 };

test("work time comes from the pace under a backlog, not from time in the prefetch buffer", () => {
  const { work, consumers, prefetch, size } = fillFromQueue(watched(OVERLOADED), {});
  expect(work!.origin).toBe("estimated");
  expect(parseFloat(work!.text!)).toBeCloseTo(25, 0);
  expect([consumers, prefetch, size]).toMatchObject(["2", "200", "1kB"].map((text) => ({ text, origin: "measured" })));
});

test("with nothing waiting there is no work time, and it says why", () => {
  const filling = fillFromQueue(watched({ ...OVERLOADED, publishPerSecond: 10 }), {});
  expect(filling.work).toMatchObject({ note: expect.stringContaining("only while work waits") });
  expect(CALCULATORS.scaling.run(textsOf(filling, {})).problems).toEqual({ work: "is needed" });
});

test("consumers that have often been seen busy give a work time with no backlog", () => {
  const { view, ...rest } = watched({ ...OVERLOADED, publishPerSecond: 10 });
  const baselines = [{ quantity: "work", usual: 0.025, weight: 10_000, limit: null, ceiling: null, outliers: 0 }];
  const filling = fillFromQueue({ ...rest, view: { ...view, baselines } }, { parallel: "4" });
  expect(filling.work).toMatchObject({ text: "100ms", origin: "estimated" });
  expect(CALCULATORS.scaling.run(textsOf(filling, { parallel: "4" })).problems).toBeUndefined();
});

test.each<Texts>([{}, { rtt: "15ms" }, { parallel: "8" }])("typing %o changes the estimate and keeps the measured pace", (typed) => {
  const measurements = watched({ ...OVERLOADED, prefetch: 1 });
  const { capacityPerSecond } = CALCULATORS.scaling.run(textsOf(fillFromQueue(measurements, typed), typed)).result!.figures;
  expect(capacityPerSecond / measurements.view.capacityPerSecond).toBeCloseTo(1, 1);
});

test("a round trip too long for the measured pace is refused", () => {
  const { work } = fillFromQueue(watched({ ...OVERLOADED, prefetch: 1 }), { rtt: "100ms" });
  expect([work!.text, work!.note]).toEqual([undefined, expect.stringContaining("round trip must be under")]);
});

test("headroom is that of the fullest node that holds the queue", () => {
  const { view } = watched(OVERLOADED);
  const node = (name: string, memoryBytes: number) => ({
    name,
    memoryBytes,
    memoryLimitBytes: 4e9,
    diskFreeBytes: null,
    diskFreeLimitBytes: 5e7,
  });
  const nodes = [node("a", 1e9), node("b", 3e9), node("elsewhere", 3.9e9)];
  const { memory, disk, replicas } = fillFromQueue(
    { view: { ...view, queue: { ...view.queue, members: ["a", "b"] } }, nodes, version: null, roundTripSeconds: 0.002 },
    {},
  );
  expect([memory!.text, disk!.text, replicas!.text]).toEqual(["1GB", undefined, "2"]);
});

test("a length limit caps the outage that a queue can take", () => {
  const measurements = watched(OVERLOADED, { maxLength: 10_000 });
  const { figures } = CALCULATORS.backlog.run(textsOf(fillFromQueue(measurements, {}), {})).result!;
  expect(figures).toMatchObject({ limitedBy: "max-length", depthLimit: 10_000 - measurements.view.ready });
});

const scalingFor = (measurements, typed: Texts = {}) => CALCULATORS.scaling.run(textsOf(fillFromQueue(measurements, typed), typed)).result!;

test("a backlog that is all in prefetch buffers gives the pace and counts as backlog", () => {
  const measurements = watched({ publishPerSecond: 14, consumers: 2, perConsumerPerSecond: 5, prefetch: 250 });
  expect(measurements.view.ready).toBe(0);
  const { work, backlog } = fillFromQueue(measurements, {});
  expect(parseFloat(work!.text!) / 200).toBeCloseTo(1, 0);
  expect(backlog).toMatchObject({ text: String(measurements.view.unacked - 2), note: expect.stringContaining("buffers") });
  expect(scalingFor(measurements).figures.consumers).toBeGreaterThan(2);
  expect(fillFromQueue(measurements, { parallel: "250" }).work!.text).toBeUndefined();
});

test("a single active consumer is told to go faster, and never to multiply", () => {
  const { answer, figures, whatIfs } = scalingFor(watched({ ...OVERLOADED, consumers: 1 }, { singleActiveConsumer: true }));
  expect(answer).toContain("More consumers will not help");
  expect(figures.consumers).toBeNull();
  expect(JSON.stringify([answer, whatIfs])).not.toMatch(/takes \d+ consumers/);
});

test("a queue whose consumers have left is advised from their last pace", () => {
  const watch = timeline();
  const queue = watch.broker.declare({ name: "orders" }).set(OVERLOADED);
  watch.run(60);
  queue.set({ consumers: 0 });
  watch.run(30);
  const { answer } = scalingFor({ view: watch.views.get("orders"), nodes: null, version: null, roundTripSeconds: 0.002 });
  expect(answer).toMatch(/^It takes [45] consumers.*Nothing is consumed/);
});

test.each([1, 2, 3, 4, 5])("the advised consumers show an empty queue within the time asked for (seed %i)", (seed) => {
  const watch = timeline({ seed });
  const queue = watch.broker
    .declare({ name: "orders" })
    .set({ publishPerSecond: 400, consumers: 20, perConsumerPerSecond: 5, prefetch: 1 });
  watch.run(120);
  const measurements = { view: watch.views.get("orders"), nodes: null, version: null, roundTripSeconds: 0.002 };
  watch.run(5);
  queue.set({ consumers: scalingFor(measurements, { within: "2m" }).figures.consumers });
  watch.run(120);
  expect(watch.views.get("orders").ready).toBeLessThan(400);
});
