/** What Thump must say of each mishap. The live run and the replay of a recorded one share these. */
import { expect, test } from "vitest";
import type { FlowRecording } from "@/tests/drill/flows/record";
import { type Moment, replayFlows } from "@/tests/drill/flows/replay";
import { END, FAULT, PUBLISHERS_FAULT } from "./scenarios";

const HARMLESS = ["brief-visits", "rolled-back", "acks-by-hundreds", "inspected", "inspected.dlq", "purged-at-once", "deployed-api"];

/** By the given second, the alert that leads the subject's incident has this severity, rule and cause, and says this. */
const VERDICTS: [subject: string, by: number, verdict: string, says: RegExp][] = [
  ["crashing", FAULT + 90, "warning no-consumers consumer-crashing", /come back \d+ times.*crash/],
  ["crashing", FAULT + 210, "critical no-consumers consumer-crashing", /keep dropping out/],
  ["restarting", FAULT + 210, "warning no-consumers consumer-crashing", /come back \d+ times/],
  ["acked-twice", FAULT + 80, "warning no-consumers consumers-left", /invoicer .*still connected, but the channel .* has closed/],
  ["cancelled", FAULT + 80, "warning no-consumers consumers-left", /labeller .*still connected, but its consumer was cancelled/],
  ["looked-at", FAULT + 200, "critical no-consumers consumers-left", /left during ordinary traffic/],
  ["leaks-to-a-stop", FAULT + 170, "critical stuck-consumer never-acked", /never acked filled the prefetch/],
  ["one-failing", FAULT + 40, "warning dead-letter-rate rejects-rose", /one-failing-worker-\d .*acked none of its last \d+/],
  ["one-failing", FAULT + 90, "warning dead-letter-rate rejects-rose", /no room left in one-failing.dlq/],
  ["database-down", FAULT + 50, "critical redelivery-loop poison-message", /first check what the consumers depend on/],
  ["second-connection", FAULT + 70, "critical retry-rate retries-rose", /Do not add consumers/],
  ["multiplying", FAULT + 60, "critical retry-rate retries-rose", /Do not add consumers/],
  ["route-gone", FAULT + 150, "critical message-loss rejects-rose", /routes nowhere/],
  ["batch-rejected", FAULT + 50, "critical message-loss rejects-rose", /no dead-letter exchange/],
  ["limit-lowered", FAULT + 70, "critical message-loss max-length", /its policy "short"/],
  ["expiring", FAULT + 130, "critical message-loss ttl-expiry", /of it untaken/],
  ["misdirected.later", FAULT + 70, "critical message-loss ttl-expiry", /declare the queue "nowhere" and see that it has room.$/],
  ["deleted", FAULT + 40, "critical unroutable unroutable", /deleted was deleted.*Declare the queue again/],
  ["strays", FAULT + 325, "warning no-consumers consumers-left", /match no binding of shop/],
  ["exited-api", PUBLISHERS_FAULT + 100, "warning publisher-gone publisher-gone", /ago. exited has had nothing/],
  ["ticker", PUBLISHERS_FAULT + 100, "warning publisher-gone publisher-gone", /ago. channel-closed has had nothing.*still connected/],
];

export function checkMishaps(recordingOf: () => FlowRecording) {
  let replayed: Map<string, Moment[]> | undefined;
  const moments = (subject: string) => (replayed ??= replayFlows(recordingOf())).get(subject) ?? [];
  const leading = (subject: string, from = 0, to = END) =>
    moments(subject)
      .filter(({ seconds }) => seconds >= from && seconds <= to)
      .flatMap(({ alerts }) => alerts.slice(0, 1))
      .map(({ severity, rule, diagnosis: { cause, title, summary, timeLeft, nextStep } }) => ({
        verdict: `${severity} ${rule} ${cause}`,
        words: [title, summary, timeLeft, nextStep].filter(Boolean).join(" "),
      }));

  test("nothing alerts before the faults", () => {
    moments("");
    expect([...replayed!.keys()].filter((subject) => leading(subject, 0, FAULT).length > 0)).toEqual([]);
  });

  test.for(HARMLESS)("%s raises nothing", (subject) => expect(leading(subject)).toEqual([]));

  test.for(VERDICTS)("%s, by %i s: %s", ([subject, by, verdict, says]) => {
    expect(leading(subject, 0, by)).toContainEqual({ verdict, words: expect.stringMatching(says) });
  });

  test.for([
    ["crashing", /add consumers|would clear it|without requeue/],
    ["restarting", /would clear it/],
    ["expiring", /Let it drain|it clears in|Traffic rose/],
    ["misdirected.later", /Start its consumers|it clears in/],
    ["one-slow", /never acked/],
  ] as const)("%s is never told %s", ([subject, wrong]) => {
    expect(leading(subject).length).toBeGreaterThan(0);
    expect(leading(subject).filter(({ words }) => wrong.test(words))).toEqual([]);
  });

  test("looking at the messages of a queue with no consumers does not end its alert", () => {
    expect(new Set(leading("looked-at", FAULT + 80).map(({ verdict }) => verdict.split(" ")[1]))).toEqual(new Set(["no-consumers"]));
    expect(moments("looked-at").flatMap(({ alerts }) => alerts.filter(({ ended }) => ended))).toEqual([]);
  });

  test("one slow consumer among three is named", () => {
    expect(leading("one-slow", 0, FAULT + 160).at(-1)?.words).toMatch(/one-slow-worker-\d .*finishes far fewer than the others/);
  });

  test("where every attempt waits for a delayed retry, work has stopped", ({ skip }) => {
    skip(recordingOf().brokerVersion.localeCompare("4.3", "en", { numeric: true }) < 0);
    const verdict = "critical redelivery-loop retries-rose";
    expect(leading("all-delayed", 0, FAULT + 50)).toContainEqual({ verdict, words: expect.stringMatching(/(9\d|100)% of deliveries/) });
  });

  test("half of what goes round a delay queue is said to fail, and not all of it", () => {
    const shares = moments("ring").flatMap(({ seconds, view }) => (seconds > FAULT + 90 ? [view!.gauges["dead-letter-rate"].value!] : []));
    expect(shares.filter((share) => share < 0.25 || share > 0.75).length).toBeLessThan(shares.length / 10);
    expect(new Set(leading("ring").map(({ verdict }) => verdict))).toEqual(new Set(["warning dead-letter-rate rejects-rose"]));
  });
}
