import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import type { Random } from "@/tests/support/traffic/random";

/** Arrivals counted in equal intervals. */
export interface Arrivals {
  name: string;
  intervalSeconds: number;
  counts: number[];
}

/** How long jobs take, in any unit. */
export interface WorkTimes {
  name: string;
  values: number[];
}

export interface Traces {
  arrivals: Arrivals[];
  /** The most even first, the longest-tailed last. */
  workTimes: WorkTimes[];
}

export const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

const spread = ({ values }: WorkTimes): number => mean(values.map((value) => value ** 2)) / mean(values) ** 2;
const secondsOf = (time = ""): number => Date.parse(`${time.replace(" ", "T").slice(0, 23)}Z`) / 1000;

function countByMinute(times: number[]): number[] {
  const counts = Array.from({ length: Math.floor((times.at(-1)! - times[0]!) / 60) + 1 }, () => 0);
  for (const time of times) counts[Math.floor((time - times[0]!) / 60)]!++;
  return counts;
}

/**
 * Reads each CSV file of a folder, gzipped or not. A file of two columns is a time and a count for each interval.
 * A file with a `GeneratedTokens` column has a row a request, and gives both arrivals and work times.
 */
export function readTraces(folder: string): Traces {
  const traces: Traces = { arrivals: [], workTimes: [] };
  for (const file of readdirSync(folder).sort()) {
    if (!/\.csv(\.gz)?$/.test(file)) continue;
    const bytes = readFileSync(join(folder, file));
    const lines = (file.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString().trim().split(/\r?\n/);
    const [header = [], ...rows] = lines.map((line) => line.split(","));
    const name = file.replace(/\.csv.*/, "");
    const times = rows.map(([time]) => secondsOf(time));
    const tokens = header.indexOf("GeneratedTokens");
    const values = rows.map((row) => Number(row[Math.max(1, tokens)]));
    if (rows.length < 2 || [times, values].some((column) => column.some(Number.isNaN))) {
      throw new Error(`${file} is not a trace: each row needs a time such as 2015-02-26 21:42:53, and a number.`);
    }
    if (tokens < 0) traces.arrivals.push({ name, intervalSeconds: times[1]! - times[0]!, counts: values });
    else {
      traces.arrivals.push({ name, intervalSeconds: 60, counts: countByMinute(times) });
      traces.workTimes.push({ name, values });
    }
  }
  if (traces.arrivals.length === 0) throw new Error(`${folder} holds no .csv or .csv.gz file.`);
  if (traces.workTimes.length === 0) traces.workTimes = generatedWorkTimes((index) => (index + 0.5) / WORK_TIMES);
  traces.workTimes.sort((a, b) => spread(a) - spread(b));
  return traces;
}

const WORK_TIMES = 10_000;

/** Jobs of about one length, and jobs of which the longest takes some fifty times the mean. */
function generatedWorkTimes(uniform: (index: number) => number): WorkTimes[] {
  const draw = (valueAt: (share: number) => number) => Array.from({ length: WORK_TIMES }, (_, index) => valueAt(uniform(index)));
  return [
    { name: "even", values: draw((share) => 0.1 + (-Math.log(1 - share)) ** 0.7) },
    { name: "long-tailed", values: draw((share) => Math.min(120, (1 - share) ** -0.6)) },
  ];
}

/** Traffic with the traits of the public traces: a daily cycle, growth with crowds, rare spikes that die away, and bursts. */
export function generateTraces(random: Random, days: number): Traces {
  const trace = (name: string, intervalSeconds: number, countAt: (day: number) => number): Arrivals => ({
    name,
    intervalSeconds,
    counts: Array.from({ length: (days * 86_400) / intervalSeconds }, (_, index) => countAt((index * intervalSeconds) / 86_400)),
  });
  const daylight = (day: number) => 1 - 0.7 * Math.cos(2 * Math.PI * day);
  let spike = 0;
  const spiky = (day: number) => {
    spike = spike * 0.6 + (random.chance(1 / 400) ? random.between(0.002, 1) ** -0.7 : 0);
    return daylight(day) * random.between(0.6, 1.4) + spike;
  };
  const crowd = (day: number) => (day % 1 > 0.7 && day % 1 < 0.78 && Math.floor(day) % 2 === 1 ? 4 : 1);
  return {
    arrivals: [
      trace("daily", 1800, (day) => daylight(day) * random.between(0.9, 1.1)),
      trace("spiky", 300, spiky),
      trace("growing", 60, (day) => (1 + day / 5) * daylight(day) * crowd(day) * random.between(0.9, 1.1)),
      trace("bursty", 60, () => (random.chance(0.3) ? 0 : Math.min(3, random.gap()))),
    ],
    workTimes: generatedWorkTimes(() => random.between(0, 1)),
  };
}
