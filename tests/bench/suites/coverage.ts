/**
 * How long `thump coverage` takes on 200 busy queues, whether asking from the dashboard delays alerts,
 * and how right it was on the recorded drills that are named as `--drill=FILE`.
 */
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { count } from "@/lib/text/quantities";
import { firstIncident, startEstateApi } from "@/tests/bench/estate-api";
import { quantile } from "@/tests/bench/quantile";
import { predictDrill } from "@/tests/drill/coverage";
import { readRecording } from "@/tests/drill/recording";
import { startReceiver } from "@/tests/support/receiver";
import { startThump } from "@/tests/support/thump";
import { watchedStore } from "@/tests/support/watched-store";

const QUEUES = 200;
const RUNS = 3;
/** Just before a checkpoint, when there is most to catch up on. */
const WATCHED_SECONDS = 600;
const CONFIG = 'receivers: [{ name: chat, slack: { url: "http://127.0.0.1:9" } }]';
const [ALERTS, POLL_MS, DEEP] = [10, 5000, 100_000];

const spread = (times: number[]) => ({ "median, ms": count(quantile(times, 0.5)), "longest, ms": count(Math.max(...times)) });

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
    return spread(times);
  };
  console.table({ "one queue": row("queue.7"), [`${QUEUES} queues`]: row() });
}

/** From a poll being due to its alert's arrival at a webhook, in `thump start`: left alone, and then with coverage being played all the while. */
async function timeAlerts() {
  const [api, hook] = await Promise.all([startEstateApi(QUEUES), startReceiver()]);
  const config = `rules: { depth: { critical: ${DEEP}, for: 0s } }`;
  const thump = await startThump({ web: true, config, env: { RABBITMQ_URL: api.url, THUMP_WEBHOOK_URL: hook.url } });
  const healthy = api.busyQueues.filter(({ load }) => load.perConsumerPerSecond > load.publishPerSecond);
  const ask = async (route: string) => {
    const response = await fetch(`${thump.url}/api/v1/${route}`);
    if (!response.ok) throw new Error(`${route} answered ${response.status}.`);
    return response.json();
  };
  async function alerts() {
    const times: number[] = [];
    for (const queue of healthy.splice(-ALERTS)) {
      queue.publish(2 * DEEP);
      const arrival = () => hook.requests.find(({ json }) => json.commonLabels.queue === queue.name)?.at;
      while (!arrival()) await sleep(100);
      times.push(arrival()! % POLL_MS);
    }
    return spread(times);
  }
  try {
    const { cluster } = await firstIncident(thump.url);
    const alone = await alerts();
    let isOver = false;
    await ask("coverage");
    const asking = (async () => {
      while (!isOver) await ask(`queue/coverage?${new URLSearchParams({ cluster, vhost: "/", name: healthy[0]!.name })}`);
    })();
    const [asked] = await Promise.all([alerts().finally(() => (isOver = true)), asking]);
    console.table({ "an alert": alone, "an alert, while coverage is asked for": asked });
  } finally {
    await Promise.all([thump.stop(), api.stop(), hook.stop()]);
  }
}

export async function run(flags: string[]) {
  const drills = flags.flatMap((flag) => /^--drill=(.+)/.exec(flag)?.[1] ?? []);
  for (const file of drills) console.table(await predictDrill(readRecording(file)));
  if (drills.length > 0) return;
  await time();
  await timeAlerts();
}
