import Table from "cli-table3";
import { count, plural } from "@/lib/text/quantities";
import { type CaseScore, type Heard, TARGET, detectionTimes, scoreCases } from "./score";
import { AGE_TARGET, type AgeSample, type Estimate, ageFigures, ageSamples } from "./score-ages";
import { FLOW_TARGET, type FlowScore, scoreFlows } from "./score-flows";
import type { Truth } from "./truth";

/** What Thump said in a run, live or replayed. */
export interface Outcome {
  heard: Heard[];
  estimates: Estimate[];
}

const seconds = (value: number | null) => (value === null ? "" : value === Infinity ? "never" : `${count(value)} s`);
// Rounded down, so that 94.9% never reads as the 95% that it misses.
const share = (value: number | null) => (value === null ? "" : `${Math.floor(value * 1000) / 10}%`);

function table(head: string[], rows: string[][]) {
  const drawn = new Table({ head, style: { head: [], border: [], compact: true } });
  drawn.push(...rows);
  return drawn.toString();
}

function caseTables(scores: CaseScore[], startedAt: number) {
  const falsePages = (score: CaseScore) =>
    score.falsePages.map(({ rule, at }) => `${rule} at ${seconds((at - startedAt) / 1000)}`).join("\n") || "0";
  const faults = scores.flatMap(({ fault, ...score }) => {
    if (!fault) return [];
    const caught = fault.seconds === null ? "no" : "yes";
    const life = [String(fault.opened), seconds(fault.resolvedAfterSeconds) || "no"];
    return [[score.title, caught, seconds(fault.seconds), fault.causes.join("\nthen "), falsePages(score), ...life]];
  });
  const healthy = scores.filter((score) => !score.fault).map((score) => [score.title, falsePages(score), score.digest.join(", ")]);
  return [
    table(["Fault", "Caught", "After", "Cause", "False pages", "Opened", "Resolved"], faults),
    "Resolved counts from when the fault and its backlog were gone.",
    table(["Healthy", "False pages", "In the digest, which pages nobody"], healthy),
  ];
}

function ageTable(samples: AgeSample[]) {
  const rows = [...new Set(samples.map((sample) => sample.title))].map((title) => {
    const figures = ageFigures(samples.filter((sample) => sample.title === title));
    const { close, inRange, medianError, medianWidth } = figures;
    return [title, count(figures.samples), share(close), share(inRange), seconds(medianError), seconds(medianWidth)];
  });
  const { olderThanSeconds, errorSeconds } = AGE_TARGET;
  const head = [`Ages over ${olderThanSeconds} s`, "Samples", `Within ${errorSeconds} s`, "In range", "Median error", "Median width"];
  return table(head, rows);
}

function flowTable(scores: FlowScore[]) {
  const rows = scores.map(({ figure, samples, right, zeros, invented }) => [
    figure,
    count(samples),
    share(samples > 0 ? right / samples : null),
    zeros > 0 ? `${count(invented)} of ${count(zeros)}` : "",
  ]);
  return table(["Flows", "Samples", "Right", "Not 0 where the truth is"], rows);
}

/** The drill's tables and figures, and every target that was missed. */
export function report(truth: Truth, { heard, estimates }: Outcome): { text: string; misses: string[] } {
  const scores = scoreCases(truth, heard);
  const faults = scores.flatMap((score) => score.fault ?? []);
  const times = detectionTimes(scores);
  const samples = ageSamples(truth, estimates);
  const ages = ageFigures(samples);
  const flows = scoreFlows(truth, estimates);
  const targets = {
    [`the median is over ${TARGET.median} s`]: times.median <= TARGET.median,
    [`too few ages are within ${AGE_TARGET.errorSeconds} s`]: (ages.close ?? 0) >= AGE_TARGET.share,
    "too few true ages lie in the stated range": (ages.inRange ?? 0) >= AGE_TARGET.share,
    "age ranges are too wide": (ages.medianWidth ?? Infinity) < AGE_TARGET.widthSeconds,
  };
  const misses = [
    ...scores.flatMap(({ title, queues, misses }) => misses.map((miss) => `${title} (${queues.join(", ")}): ${miss}`)),
    ...flows.flatMap(({ figure, samples, right, invented, wrong }) => [
      ...(right < samples * FLOW_TARGET.share ? [`${figure}: too few are right, such as ${wrong[0]}`] : []),
      ...(invented > 0 ? [`${figure}: not 0 where the truth is, such as ${wrong.find((line) => line.endsWith("invented"))}`] : []),
    ]),
    ...Object.keys(targets).filter((miss) => !targets[miss]),
  ];
  const lines = [
    `Seed ${truth.seed} on RabbitMQ ${truth.brokerVersion}. The traffic's longest stall was ${count(truth.longestStallMs)} ms.`,
    ...caseTables(scores, truth.startedAt),
    ageTable(samples),
    flowTable(flows),
    `Caught ${faults.filter((fault) => fault.seconds !== null).length} of ${faults.length} faults: ` +
      `median ${seconds(times.median)}, longest ${seconds(times.longest)} (leaving out the scaler, which is given 5 min, and quiet queues).`,
    `Paged falsely on ${plural(scores.filter((score) => score.falsePages.length > 0).length, "case")}.`,
    `Age within ${AGE_TARGET.errorSeconds} s: ${share(ages.close)} of ${count(ages.knowable)} samples ` +
      `(${share(ages.closeOfAll)} with the ${count(ages.samples - ages.knowable)} whose message came before Thump started).`,
    `Truth in the stated range: ${share(ages.inRange)} of all ${count(ages.samples)}. ` +
      `Median width where messages leave in order: ${seconds(ages.medianWidth)}.`,
  ];
  return { text: lines.join("\n"), misses };
}
