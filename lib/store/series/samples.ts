import type { MessageTotals, QueueView } from "@/lib/engine/views/queue-view";
import { compress, expand } from "@/lib/store/rows/compression";
import { forEachLine } from "@/lib/store/rows/tail";

/** What charts show. */
export const SIGNALS = [
  "ready",
  "unacked",
  "prefetchCeiling",
  "inPerSecond",
  "outPerSecond",
  "ageSeconds",
  "ageLow",
  "ageHigh",
  "deadLettersPerSecond",
  "waitMedianSeconds",
  "waitP95Seconds",
  "waitLongestSeconds",
  "delayed",
  "refusedPerSecond",
  "lostPerSecond",
] as const;

/** Running totals. Those that are nearly always 0 come last, where a line leaves them out. */
export const TOTALS = [
  "offered",
  "acked",
  "retried",
  "deadLettered",
  "uncounted",
  "rejected",
  "deliveryLimit",
  "expired",
  "pushedOut",
  "refused",
  "purged",
  "unexplained",
] as const satisfies (keyof MessageTotals)[];

/** Stored by position: a new one goes at the end. Samples from 0.1.0 have only the first nine. */
const COLUMNS = [...SIGNALS, ...TOTALS];
const isTotal = (column: number): boolean => column >= SIGNALS.length;

export type Values = (number | null)[];

/** In order of time, a column a signal. A sample is taken when a queue changes, and holds until the next. */
export interface Samples {
  seconds: number[];
  columns: Values[];
}

export const noSamples = (): Samples => ({ seconds: [], columns: COLUMNS.map(() => []) });

export function addSample({ seconds, columns }: Samples, second: number, values: Values): void {
  seconds.push(second);
  columns.forEach((column, signal) => column.push(values[signal] ?? null));
}

export const joinSamples = (runs: Samples[]): Samples => ({
  seconds: ([] as number[]).concat(...runs.map((run) => run.seconds)),
  columns: COLUMNS.map((_, signal) => ([] as Values).concat(...runs.map((run) => run.columns[signal] ?? run.seconds.map(() => null)))),
});

/** Estimates are good to three digits at best, and every further one takes room. */
function rounded(value: number | null | undefined): number | null {
  if (typeof value !== "number") return null;
  if (value >= 1000) return Number(value.toPrecision(3));
  const scale = value < 1 ? 1000 : value < 10 ? 100 : value < 100 ? 10 : 1;
  return Math.round(value * scale) / scale;
}

const tenths = (seconds: number | undefined): number | null => (seconds === undefined ? null : rounded(Math.round(seconds * 10) / 10));

/** A queue's line in the tail. A queue that is gone has no view, and so unknown values from then on. */
export function sampleLine(id: number, view: QueueView | null): string {
  if (!view) return `\n${id},[]`;
  const { ready, unacked, prefetchCeiling, inPerSecond, outPerSecond, oldestAge: age, deadLettersPerSecond } = view;
  const { waitingTime: wait, delayed, refusedPerSecond, lostPerSecond, totals } = view;
  const values = [
    ...[ready, unacked, prefetchCeiling === "unlimited" ? null : prefetchCeiling],
    ...[inPerSecond, outPerSecond, age?.seconds, age?.low, age?.high, deadLettersPerSecond].map(rounded),
    ...[wait?.medianSeconds, wait?.p95Seconds, wait?.longestSeconds].map(tenths),
    ...[delayed, rounded(refusedPerSecond), rounded(lostPerSecond)],
    ...(totals ? TOTALS.map((name) => totals[name]) : []),
  ];
  while (isTotal(values.length - 2) && values.at(-1) === 0) values.pop();
  return `\n${id},${JSON.stringify(values)}`;
}

const parseSample = (rest: string): Values => JSON.parse(rest.slice(1)) as Values;

/** Regroups rows of the tail by queue id. */
export function samplesByQueue(rows: { at: number; lines: string }[]): Map<number, Samples> {
  const byQueue = new Map<number, Samples>();
  for (const { at, lines } of rows.toSorted((a, b) => a.at - b.at)) {
    forEachLine(lines, (id, rest) => {
      let samples = byQueue.get(id);
      if (!samples) byQueue.set(id, (samples = noSamples()));
      addSample(samples, Math.floor(at / 1000), parseSample(rest));
    });
  }
  return byQueue;
}

/** What only rises is stored as its steps, which compress far better. */
const toSteps = (values: Values): Values => values.map((value, index) => (value === null ? null : value - (values[index - 1] ?? 0)));

function fromSteps(steps: Values): Values {
  let value: number | null = null;
  return steps.map((step) => (value = step === null ? null : (value ?? 0) + step));
}

export function packSamples({ seconds, columns }: Samples): Uint8Array {
  return compress(JSON.stringify([toSteps(seconds), ...columns.map((values, column) => (isTotal(column) ? toSteps(values) : values))]));
}

export function unpackSamples(data: Uint8Array): Samples {
  const [gaps, ...columns] = JSON.parse(expand(data)) as [number[], ...Values[]];
  return { seconds: fromSteps(gaps) as number[], columns: columns.map((values, column) => (isTotal(column) ? fromSteps(values) : values)) };
}

export type Signal = (typeof SIGNALS)[number];

/** Samples with only some of their signals, by name. */
export type SomeSamples<Name extends Signal> = { seconds: number[] } & Record<Name, Values>;

/** Some signals of packed samples and of the `latest` after them. Parsing is most of the work, so the other columns stay text. */
export function unpackSignals<Name extends Signal>(packed: Uint8Array[], latest: Samples, names: readonly Name[]): SomeSamples<Name> {
  const runs = packed.map((data) => {
    const [gaps, ...texts] = expand(data).slice(2, -2).split("],[");
    return { seconds: fromSteps(JSON.parse(`[${gaps}]`) as Values) as number[], texts };
  });
  function valuesOf(column: number): Values {
    const parts = runs.map(({ seconds, texts }) =>
      column < texts.length ? (JSON.parse(`[${texts[column]}]`) as Values) : seconds.map(() => null),
    );
    return ([] as Values).concat(...parts, latest.columns[column] ?? []);
  }
  const signals = Object.fromEntries(names.map((name) => [name, valuesOf(SIGNALS.indexOf(name))])) as Record<Name, Values>;
  return { seconds: ([] as number[]).concat(...runs.map(({ seconds }) => seconds), latest.seconds), ...signals };
}
