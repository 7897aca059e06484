import { type Outcome, type WhatIf, defineCalculator, step } from "@/lib/capacity/calculator";
import { type Worker, bufferSeconds, consumerPace, prefetchNeeded } from "@/lib/capacity/prefetch";
import { roundUp, tidy } from "@/lib/capacity/rounding";
import { pace, term, time } from "@/lib/capacity/wording";
import { count, duration, percent, plural, rate as rateOf } from "@/lib/text/quantities";

/** One consumer that always has messages waiting. */
export interface CurvePoint {
  prefetch: number;
  perSecond: number;
  waitSeconds: number;
}

interface Figures {
  prefetch: number;
  perSecond: number;
  curve: CurvePoint[];
}

/** AMQP 0-9-1 carries the count in 16 bits. */
const LARGEST_PREFETCH = 65_535;
const CURVE_STEPS = 40;

function curveOf(worker: Worker, needed: number): CurvePoint[] {
  const last = Math.min(LARGEST_PREFETCH, Math.max(10, 4 * needed));
  const evenly = Array.from({ length: CURVE_STEPS }, (_, index) => Math.ceil(((index + 1) * last) / CURVE_STEPS));
  return [...new Set([1, Math.min(needed, last), ...evenly])]
    .sort((one, other) => one - other)
    .map((prefetch) => ({
      prefetch,
      perSecond: tidy(consumerPace(worker, prefetch)),
      waitSeconds: tidy(bufferSeconds(worker, prefetch)),
    }));
}

function outlook(worker: Worker, prefetch: number): string {
  const needed = prefetchNeeded(worker);
  const perSecond = consumerPace(worker, prefetch);
  const at = `At ${count(prefetch)} it does ${rateOf(perSecond)}`;
  if (prefetch >= needed) return `${at}, and a message waits ${duration(bufferSeconds(worker, prefetch))} in its buffer.`;
  return `${at}, ${percent(perSecond / consumerPace(worker))} of what it could at ${count(needed)}.`;
}

function advice(needed: number, goal: string): string {
  if (needed <= LARGEST_PREFETCH) return `A prefetch of ${count(needed)} ${goal}.`;
  const consumers = plural(Math.ceil(needed / LARGEST_PREFETCH), "consumer");
  return `A prefetch is at most ${count(LARGEST_PREFETCH)}, and this takes ${count(needed)}: spread it over ${consumers}.`;
}

function forInstantWork(perSecond: number, roundTripSeconds: number): Outcome<Figures> {
  const needed = roundUp(perSecond * roundTripSeconds);
  const doubled = advice(roundUp(2 * perSecond * roundTripSeconds), "is needed");
  return {
    result: {
      answer: advice(needed, `carries ${rateOf(perSecond)}, if the work takes no time`),
      figures: { prefetch: needed, perSecond, curve: [] },
      working: [
        step(
          "Prefetch",
          `${pace(perSecond)} × ${time(roundTripSeconds)} = ${term(perSecond * roundTripSeconds)}, rounded up`,
          count(needed),
        ),
      ],
      whatIfs: [{ when: "Traffic or the round trip doubles", then: doubled }],
    },
  };
}

export const prefetch = defineCalculator({
  title: "Prefetch",
  question: "What prefetch keeps a consumer busy without hoarding?",
  fields: ["work", "rtt", "parallel", "prefetch", "rate"],
  needs: ["rtt"],
  example: { work: "50ms", rtt: "10ms" },
  calculate({ rtt, work, parallel = 1, prefetch: current, rate }): Outcome<Figures> {
    if (!work) return rate ? forInstantWork(rate, rtt) : { problems: { work: "is needed, or a rate if the work takes no time" } };
    const worker = { workSeconds: work, roundTripSeconds: rtt, parallel };
    const needed = prefetchNeeded(worker);
    const perSecond = tidy(consumerPace(worker));
    const sum = `${plural(parallel, "worker")} × (${time(rtt)} + ${time(work)}) ÷ ${time(work)}`;
    const working = [
      step("Prefetch", `${sum} = ${term((parallel * (rtt + work)) / work)}, rounded up`, count(needed)),
      step("Throughput", `${plural(parallel, "worker")} ÷ ${time(work)}`, pace(perSecond)),
      step("Wait in the buffer", `${count(needed)} ÷ ${pace(perSecond)} − ${time(rtt + work)}`, duration(bufferSeconds(worker, needed))),
    ];
    const whatIfs: WhatIf[] = [
      { when: "The round trip doubles", then: outlook({ ...worker, roundTripSeconds: 2 * rtt }, current ?? needed) },
      { when: "Work takes twice as long", then: outlook({ ...worker, workSeconds: 2 * work }, current ?? needed) },
      { when: "The consumer is lost", then: `Up to ${plural(current ?? needed, "message")} that it held will be delivered again.` },
    ];
    const answer = [advice(needed, `keeps the consumer busy, at ${rateOf(perSecond)}`)];
    if (current && current !== needed) answer.push(outlook(worker, current));
    return {
      result: {
        answer: answer.join(" "),
        figures: { prefetch: needed, perSecond, curve: curveOf(worker, needed) },
        working,
        whatIfs,
      },
    };
  },
});
