/** What Thump must say of each scenario. The live run and the replay of a recorded one share these. */
import { expect, test } from "vitest";
import type { FlowRecording } from "./record";
import { type Moment, replayFlows } from "./replay";
import { END, FAULT, FREEZE } from "./stage";

const TYPES = ["classic", "quorum"];

export function checkFlows(recordingOf: () => FlowRecording) {
  let replayed: Map<string, Moment[]> | undefined;
  const between = (queue: string, from = 0, to = END) => {
    const moments = (replayed ??= replayFlows(recordingOf())).get(queue)!.filter(({ seconds }) => seconds >= from && seconds <= to);
    expect(moments.length, queue).toBeGreaterThan(0);
    return moments;
  };
  const at = (queue: string, seconds: number) => between(queue, seconds - 2, seconds + 2)[0]!;
  const views = (queue: string, from?: number, to?: number) => between(queue, from, to).flatMap(({ view }) => view ?? []);
  const alerts = (queue: string, from?: number, to?: number) => between(queue, from, to).flatMap((moment) => moment.alerts);
  const causes = (queue: string) => [
    ...new Set(alerts(queue).map(({ rule, severity, diagnosis }) => `${rule} ${severity} ${diagnosis.cause}`)),
  ];
  const lastTotals = (queue: string) => views(queue).at(-1)!.totals!;
  const lostIn = (queue: string) => {
    const { rejected, deliveryLimit, expired, pushedOut, unexplained } = lastTotals(queue);
    return rejected + deliveryLimit + expired + pushedOut + unexplained;
  };
  const expectNear = (value: number | null | undefined, truth: number, within: number) => {
    expect(value).toBeGreaterThanOrEqual(truth - within);
    expect(value).toBeLessThanOrEqual(truth + within);
  };
  const isFrom43 = () => recordingOf().brokerVersion.localeCompare("4.3", "en", { numeric: true }) >= 0;

  test.for(["steady", "long-jobs", "bursts", "purged"].flatMap((kind) => TYPES.map((type) => `${kind}-${type}`)))(
    "%s: where all is acked there are no dead letters and no losses, even after the broker froze",
    (queue) => {
      expect(
        views(queue).filter((view) => view.deadLettersPerSecond || view.lostPerSecond || view.gauges["dead-letter-rate"].value),
      ).toEqual([]);
      expect([lastTotals(queue).deadLettered, lostIn(queue)]).toEqual([0, 0]);
      expect(causes(queue).join()).not.toMatch(/message-loss|dead-letter-rate/);
      const { purged } = at(queue, END).truth;
      expectNear(lastTotals(queue).purged, purged, purged * 0.05);
    },
  );

  test.for(TYPES)("a %s queue that refuses publishes has none out, and its oldest message goes on ageing", (type) => {
    const { view, truth, alerts } = at(`refusing-${type}`, FAULT + 480);
    expect(view).toMatchObject({ inPerSecond: 0, outPerSecond: 0, lostPerSecond: 0 });
    expectNear(view!.refusedPerSecond, 2, 0.6);
    expectNear(view!.oldestAge!.seconds, truth.oldestSeconds, 15);
    const { diagnosis } = alerts.find(({ rule }) => rule === "message-loss")!;
    expect(diagnosis.summary).toMatch(/ 0\/s out, [\d.]+\/s refused/);
    expect(diagnosis.nextStep).toContain("argument x-max-length, which no policy can raise");
  });

  test.for(TYPES)("once the consumer of a %s queue freezes, nothing goes out and nothing is said to clear", (type) => {
    const queue = `frozen-${type}`;
    expect(new Set(views(queue, FAULT * 2 + 20, FAULT * 5).map(({ outPerSecond }) => outPerSecond))).toEqual(new Set([0]));
    const told = alerts(queue, 0, FAULT * 5).filter(({ rule }) => rule === "stuck-consumer");
    expect(told.length).toBeGreaterThan(0);
    for (const { diagnosis } of told) {
      expect(diagnosis.summary).toContain(" 0/s out");
      expect(diagnosis.timeLeft ?? "").not.toMatch(type === "classic" && isFrom43() ? /clears|timeout/ : /clears/);
    }
  });

  test.for(TYPES)(
    "when the consumer of a %s queue returns, arrivals are unchanged, and the postmortem has the outage's figures",
    (type) => {
      const queue = `returning-${type}`;
      for (const { inPerSecond } of views(queue, FAULT + 360, FREEZE - 10)) expectNear(inPerSecond, 3, 2);
      expect(causes(queue).join()).not.toMatch(/traffic-rose|under-capacity|message-loss/);
      const [lead] = between(queue).findLast((moment) => moment.alerts.length > 0)!.alerts;
      expect(lead).toMatchObject({ rule: "no-consumers", ended: { how: "recovered" } });
      expect(lead!.diagnosis.summary).toMatch(/ [23](\.\d)?\/s in, 0\/s out, .* oldest about [56](\.\d)? min/);
      expectNear(Math.max(...views(queue).map(({ waitingTime }) => waitingTime?.longestSeconds ?? 0)), 360, 15);
    },
  );

  test.for(TYPES)("messages of a %s queue that are never acked are its oldest", (type) => {
    const { view } = at(`never-acked-${type}`, FAULT + 480);
    expectNear(view!.oldestAge!.seconds, 480, 15);
    expect(view!.waitingTime!.medianSeconds).toBeLessThan(15);
  });

  test("from 4.3, messages of a low priority that starve are the oldest", ({ skip }) => {
    skip(!isFrom43());
    const age = at("starved", FAULT + 220).view!.oldestAge!;
    expectNear(age.seconds, 220, 15);
    expect(age.high).toBeGreaterThanOrEqual(220);
  });

  test("from 4.3, delayed retries are shown as such, and none is lost", ({ skip }) => {
    skip(!isFrom43());
    expect(causes("delayed-retry")).toEqual(["redelivery-loop warning retries-rose"]);
    expectNear(at("delayed-retry", FAULT * 5).view!.delayed, 180, 45);
    expect(lostIn("delayed-retry")).toBe(0);
  });

  test.for([0, 1, 2])("an MQTT device that sleeps and then takes everything raises nothing (%i)", (device) => {
    const queue = `mqtt-subscription-device-${device}qos1`;
    expect([causes(queue), lostIn(queue), lastTotals(queue).purged]).toEqual([[], 0, 0]);
  });

  test("messages that the delivery limit drops are lost, and no delivery limit is advised", () => {
    expect(at("delivery-limit", FAULT * 3).alerts[0]).toMatchObject({ severity: "critical", diagnosis: { cause: "delivery-limit" } });
    expect(alerts("delivery-limit").filter(({ diagnosis }) => diagnosis.nextStep.includes("delivery-limit"))).toEqual([]);
    expect(Math.max(...views("delivery-limit", FAULT * 2).map(({ oldestAge }) => oldestAge?.seconds ?? 0))).toBeLessThan(20);
    expectNear(lastTotals("delivery-limit").deliveryLimit, recordingOf().notes["delivery-limit dropped"]!, 8);
  });

  test.for(TYPES)("dead letters of a %s queue that no binding takes are lost", (type) => {
    const queue = `misrouted-${type}`;
    expect(causes(queue)).toEqual(["message-loss critical dead-letters-lost"]);
    expect(at(queue, FAULT * 2).alerts).toHaveLength(1);
    const { dropped } = at(queue, END).truth;
    expectNear(lostIn(queue), dropped, dropped * 0.1);
    expect(lastTotals(queue).deadLettered).toBe(0);
  });

  test.for(TYPES)("rejects of a %s queue that go round a delay queue are dead letters, and none is lost", (type) => {
    expect(causes(`ring-${type}`)).toEqual(["dead-letter-rate warning rejects-rose"]);
    expect([causes(`ring-${type}.wait`), lostIn(`ring-${type}`), lostIn(`ring-${type}.wait`)]).toEqual([[], 0, 0]);
  });

  test("x-expires is warned of where there is time, and its deletion names the messages", () => {
    const titles = (queue: string) => [
      ...new Set(alerts(queue).flatMap(({ rule, diagnosis }) => (rule === "queue-expiry" ? diagnosis.title : []))),
    ];
    expect(titles("expires-late")).toEqual([
      "expires-late will be deleted with 121 messages",
      "expires-late was deleted with 121 messages",
    ]);
    expect(titles("expires-soon")).toEqual(["expires-soon was deleted with 121 messages"]);
    expect(alerts("expires-soon").at(-1)).toMatchObject({ severity: "critical", ended: { how: "deleted" } });
  });

  test("a reader of a stream that hangs has stopped, and its lag is estimated", () => {
    const { view, alerts } = at("stream-hung", FAULT + 200);
    expect(alerts[0]).toMatchObject({ rule: "stream-reader-stopped", severity: "critical" });
    expectNear(view!.ready, 1000, 120);
    expect([causes("stream-healthy"), Math.max(...views("stream-healthy").map(({ ready }) => ready ?? 0))]).toEqual([[], 0]);
  });
}
