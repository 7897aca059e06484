/** How long `thump coverage` takes on 200 busy queues, and how right it was on the recorded drills that are named as `--drill=FILE`. */
import { execFileSync } from "node:child_process";
import { count } from "@/lib/text/quantities";
import { quantile } from "@/tests/bench/quantile";
import { predictDrill } from "@/tests/drill/coverage";
import { readRecording } from "@/tests/drill/recording";
import { watchedStore } from "@/tests/support/watched-store";

const QUEUES = 200;
const RUNS = 3;
/** Just before a checkpoint, when there is most to catch up on. */
const WATCHED_SECONDS = 600;
const CONFIG = 'receivers: [{ name: chat, slack: { url: "http://127.0.0.1:9" } }]';

async function time() {
  await using site = await watchedStore(CONFIG);
  for (let index = 0; index < QUEUES; index++) {
    const publishPerSecond = 5 + (index % 40);
    site.broker.declare({ name: `queue.${index}` }).set({ publishPerSecond, consumers: 3, perConsumerPerSecond: publishPerSecond / 2 });
  }
  await site.watch(WATCHED_SECONDS);
  const row = (...words: string[]) => {
    const times = Array.from({ length: RUNS }, () => {
      const startedAt = performance.now();
      execFileSync(process.execPath, ["dist/thump.js", "coverage", ...words], { env: { ...process.env, ...site.env }, stdio: "ignore" });
      return performance.now() - startedAt;
    });
    return { "median, ms": count(quantile(times, 0.5)), "longest, ms": count(Math.max(...times)) };
  };
  console.table({ "one queue": row("queue.7"), [`${QUEUES} queues`]: row() });
}

export async function run(flags: string[]) {
  const drills = flags.flatMap((flag) => /^--drill=(.+)/.exec(flag)?.[1] ?? []);
  for (const file of drills) console.table(await predictDrill(readRecording(file)));
  if (drills.length === 0) await time();
}
