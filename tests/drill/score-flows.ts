import { STATISTICS_LAG_SECONDS } from "@/lib/signals/timing";
import { WAIT_SPAN_SECONDS } from "@/lib/signals/oldest-age";
import type { Totals } from "@/tests/support/traffic/ledger";
import type { Estimate } from "./score-ages";
import type { QueueTruth, Truth } from "./truth";

/** A true 0 is one that has lasted through the rate's span and for `settledSeconds` before it, since the statistics trail. */
export const FLOW_TARGET = { share: 0.95, waitSeconds: 15, waitShare: 0.15, settledSeconds: 3 * STATISTICS_LAG_SECONDS };

export interface FlowScore {
  figure: string;
  /** Samples in which the truth or the figure is not 0, and those of them that were right. */
  samples: number;
  right: number;
  /** Samples in which the truth is 0, and those of them that showed something else. */
  zeros: number;
  invented: number;
  /** A line for each that was wrong. */
  wrong: string[];
}

type Flows = NonNullable<QueueTruth["flows"]>;
type Total = (totals: Totals) => number;

const RATES: [figure: string, key: "in" | "out" | "deadLetters" | "lost", total: Total][] = [
  ["Rate in, within its range", "in", ({ came }) => came],
  ["Rate out, within its range", "out", ({ acked, deadLettered, dropped }) => acked + deadLettered + dropped],
  ["Dead-letter rate, within its range", "deadLetters", ({ deadLettered }) => deadLettered],
  ["Loss rate, within its range", "lost", ({ dropped }) => dropped],
];

/** The generator counts failures as what is left over, which a message between two consumers' reports raises for a moment. A total never falls. */
function steadied(flows: Flows): Flows {
  const least = { deadLettered: Infinity, dropped: Infinity };
  return flows.reduceRight((steady: Flows, second, index) => {
    if (!second) return steady;
    for (const way of ["deadLettered", "dropped"] as const) least[way] = Math.min(least[way], second.totals[way]);
    steady[index] = { ...second, totals: { ...second.totals, ...least } };
    return steady;
  }, []);
}

function percentile95(seconds: Flows): number | null {
  const waits = seconds.flatMap(({ waits }) => Object.entries(waits).flatMap(([wait, messages]) => Array(messages).fill(Number(wait))));
  return waits.sort((a, b) => a - b)[Math.ceil(waits.length * 0.95) - 1] ?? null;
}

/** Holds each figure that Thump showed against what the generator knows. */
export function scoreFlows({ cases, sampledAt, startedAt }: Truth, estimates: Estimate[]): FlowScore[] {
  const scores = new Map<string, FlowScore>();
  const queues = new Map(
    cases.flatMap(({ title, queues }) =>
      queues.map((queue) => [queue.name, { flows: queue.flows && steadied(queue.flows), title, ofCase: queues }]),
    ),
  );
  const indexAt = (at: number) => sampledAt.findIndex((sampled) => sampled >= at - 500);

  for (const { at, queue, flows: shown } of estimates) {
    const { flows, title, ofCase = [] } = queues.get(queue) ?? {};
    const now = indexAt(at);
    if (!flows?.[now] || !shown?.rateRanges || !shown.totals) continue;
    const totalsAt = (secondsAgo: number) => (flows[indexAt(at - secondsAgo * 1000)] ?? flows.find(Boolean)!).totals;
    const since = (secondsAgo: number, total: Total) => total(flows[now]!.totals) - total(totalsAt(secondsAgo));
    function note(figure: string, value: number, truth: number, isRight: boolean, isZero: boolean) {
      const score = scores.get(figure) ?? { figure, samples: 0, right: 0, zeros: 0, invented: 0, wrong: [] };
      scores.set(figure, score);
      score.zeros += Number(isZero);
      score.invented += Number(isZero && value !== 0);
      score.samples += Number(value !== 0 || truth !== 0);
      score.right += Number((value !== 0 || truth !== 0) && isRight);
      const words = `${title} (${queue}) at ${Math.round((at - startedAt) / 1000)} s: ${value.toFixed(2)} for ${truth.toFixed(2)}`;
      if (!isRight || (isZero && value !== 0)) score.wrong.push(isZero ? `${words}, invented` : words);
    }

    // The generator knows an error queue's arrivals, but not that they are its source's failures.
    const hasErrorQueue = ofCase.some(({ name }) => /[._]error$/.test(name));
    const isTarget = ofCase.length > 1 && flows.at(-1)!.totals.deadLettered === 0;
    const { overSeconds } = shown.rateRanges;
    for (const [figure, key, total] of RATES) {
      const range = shown.rateRanges[key];
      if (!range || (key === "deadLetters" && (hasErrorQueue || isTarget))) continue;
      const truth = since(overSeconds, total) / overSeconds;
      const isZero =
        at - startedAt > (overSeconds + FLOW_TARGET.settledSeconds) * 1000 && since(overSeconds + FLOW_TARGET.settledSeconds, total) === 0;
      note(figure, range.value, truth, range.low <= truth && truth <= range.high, isZero);
    }

    const { deadLettered, rejected, deliveryLimit, expired, pushedOut, unexplained } = shown.totals;
    const counts: [string, number, Total][] = [
      ["Dead letters so far, within 5% and the lag", deadLettered, (totals) => totals.deadLettered],
      ["Losses so far, within 5% and the lag", rejected + deliveryLimit + expired + pushedOut + unexplained, ({ dropped }) => dropped],
    ];
    const watchedSeconds = (at - startedAt) / 1000;
    for (const [figure, value, total] of counts) {
      const truth = since(watchedSeconds, total);
      // Neither the last moments nor the first, before the accounts could open, are in the count.
      const unseen = since(2 * STATISTICS_LAG_SECONDS, total) + truth - since(watchedSeconds - 2 * STATISTICS_LAG_SECONDS, total);
      note(figure, value, truth, value <= truth * 1.05 + 1 && value >= truth * 0.95 - unseen - 1, total(flows[now]!.totals) === 0);
    }

    const trueWait = percentile95(flows.slice(Math.max(0, indexAt(at - WAIT_SPAN_SECONDS * 1000)), now + 1).filter(Boolean));
    if (trueWait === null || !shown.waitingTime) continue;
    const { p95Seconds } = shown.waitingTime;
    const isClose = Math.abs(p95Seconds - trueWait) <= Math.max(FLOW_TARGET.waitSeconds, trueWait * FLOW_TARGET.waitShare);
    note("95th-percentile wait, within 15 s or 15%", p95Seconds, trueWait, isClose, false);
  }
  return [...scores.values()];
}
