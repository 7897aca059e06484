import type { QueueView } from "@/lib/engine/views/queue-view";
import { compress, expand } from "@/lib/store/rows/compression";
import { forEachLine } from "@/lib/store/rows/tail";

/** Stored by position: a new one goes at the end. */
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
] as const;

export type Values = (number | null)[];

/** In order of time, a column a signal. A sample is taken when a queue changes, and holds until the next. */
export interface Samples {
  seconds: number[];
  columns: Values[];
}

export const noSamples = (): Samples => ({ seconds: [], columns: SIGNALS.map(() => []) });

export function addSample({ seconds, columns }: Samples, second: number, values: Values): void {
  seconds.push(second);
  columns.forEach((column, signal) => column.push(values[signal] ?? null));
}

export const joinSamples = (runs: Samples[]): Samples => ({
  seconds: ([] as number[]).concat(...runs.map((run) => run.seconds)),
  columns: SIGNALS.map((_, signal) => ([] as Values).concat(...runs.map((run) => run.columns[signal] ?? run.seconds.map(() => null)))),
});

/** Estimates are good to three digits at best, and every further one takes room. */
function rounded(value: number | null | undefined): number | null {
  if (typeof value !== "number") return null;
  if (value >= 1000) return Number(value.toPrecision(3));
  const scale = value < 1 ? 1000 : value < 10 ? 100 : value < 100 ? 10 : 1;
  return Math.round(value * scale) / scale;
}

/** A queue's line in the tail. A queue that is gone has no view, and so unknown values from then on. */
export function sampleLine(id: number, view: QueueView | null): string {
  if (!view) return `\n${id},[]`;
  const { ready, unacked, prefetchCeiling, inPerSecond, outPerSecond, oldestAge: age, deadLettersPerSecond } = view;
  const estimates = [inPerSecond, outPerSecond, age?.seconds, age?.low, age?.high, deadLettersPerSecond].map(rounded);
  return `\n${id},${JSON.stringify([ready, unacked, prefetchCeiling === "unlimited" ? null : prefetchCeiling, ...estimates])}`;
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

export function packSamples({ seconds, columns }: Samples): Uint8Array {
  return compress(JSON.stringify([seconds.map((second, index) => second - (seconds[index - 1] ?? 0)), ...columns]));
}

export function unpackSamples(data: Uint8Array): Samples {
  const [gaps, ...columns] = JSON.parse(expand(data)) as [number[], ...Values[]];
  let second = 0;
  return { seconds: gaps.map((gap) => (second += gap)), columns };
}
