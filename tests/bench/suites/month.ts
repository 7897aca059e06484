/** `npm run bench -- month [--traces DIR] [--seeds 1,2,3] [--queues 0,5] [--days 28] [--list]` */
import { parseArgs } from "node:util";
import { quantile } from "@/tests/bench/quantile";
import { DAY, FAULT_KINDS, liveQueue } from "@/tests/month/live";
import { QUEUES } from "@/tests/month/queues";
import { type Score, TARGETS, scoreLives } from "@/tests/month/score";
import { generateTraces, readTraces } from "@/tests/month/traces";
import { seededRandom } from "@/tests/support/traffic/random";

function wholeNumbers(flag: string, text: string): number[] {
  if (!/^\d+(,\s*\d+)*$/.test(text)) throw new Error(`--${flag} takes whole numbers with commas between them, not "${text}".`);
  return text.split(",").map(Number);
}

function list({ faults, uncaused }: Score): void {
  const day = (seconds: number) => `day ${(seconds / DAY).toFixed(3)}`;
  for (const { queue, kind, from, harmful, seconds, cause } of faults) {
    const outcome = seconds === Infinity ? "not caught" : `${cause} after ${seconds} s`;
    console.log(`${queue}, ${day(from)}: ${kind}${harmful ? "" : " (harmless)"}: ${outcome}`);
  }
  for (const { queue, openedAt, needless, severity, rule, summary } of uncaused) {
    console.log(`${queue}, ${day(openedAt)}: ${needless ? "needless" : "real"} ${severity} ${rule}: ${summary}`);
  }
}

export function run(args: string[]): void {
  const { values } = parseArgs({
    args,
    options: {
      traces: { type: "string" },
      seeds: { type: "string", default: "1,2,3" },
      queues: { type: "string", default: Array.from({ length: QUEUES }, (_, index) => index).join() },
      days: { type: "string", default: "28" },
      list: { type: "boolean" },
    },
  });
  const seeds = wholeNumbers("seeds", values.seeds);
  const queues = wholeNumbers("queues", values.queues);
  const days = Math.max(1, ...wholeNumbers("days", values.days));
  const recorded = values.traces === undefined ? null : readTraces(values.traces);
  console.log(`${queues.length} queues for ${days} days of ${recorded ? "recorded" : "generated"} traffic.\n`);

  const lives = seeds.map((seed) => {
    const traces = recorded ?? generateTraces(seededRandom(seed), days);
    return queues.map((index) => {
      const life = liveQueue(index, traces, days, seed);
      if (values.list) list(scoreLives([life], days));
      return life;
    });
  });
  const scores = lives.map((ofSeed) => scoreLives(ofSeed, days));
  const all = scoreLives(lives.flat(), days);

  const row = (...cells: (string | number)[]) => console.log(`| ${cells.join(" | ")} |`);
  const rounded = (value: number) => Number(value?.toFixed(3));
  row("", "Target", ...seeds.map((seed) => `Seed ${seed}`), "All");
  row(...Array.from({ length: seeds.length + 3 }, () => "---"));
  row("Harmful faults", "", ...[...scores, all].map(({ harmful }) => harmful));
  for (const { figure, label, most } of TARGETS) row(label, most, ...[...scores, all].map((score) => rounded(score[figure])));
  console.log();
  for (const kind of FAULT_KINDS) {
    const seconds = all.faults.filter((fault) => fault.harmful && fault.kind === kind).map((fault) => fault.seconds);
    if (seconds.length > 0) console.log(`${kind}: median ${quantile(seconds, 0.5)} s, longest ${quantile(seconds, 1)} s`);
  }
  if (TARGETS.some(({ figure, most }) => all[figure] > most)) process.exitCode = 1;
}
