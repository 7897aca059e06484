/**
 * Moving a threshold on the queue page of a newly started `thump start`, over a week in which that queue was busy at every poll.
 * `BUSY` and `QUIET` say how many queues the broker has. `STORE` names a folder that keeps the week, which is slow to make, for another run.
 */
import { cpSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { readClusters } from "@/lib/store/views/clusters";
import { type Db, openStore } from "@/lib/store/database";
import { count } from "@/lib/text/quantities";
import { quantile } from "@/tests/bench/quantile";
import { repeatHistory } from "@/tests/bench/repeated-history";
import { policyOf } from "@/tests/support/config";
import { busyQueues, makeHistory } from "@/tests/support/made-history";
import { simulatedApi, simulatedPoller } from "@/tests/support/simulated-api";
import { storePlace } from "@/tests/support/store";
import { startThump } from "@/tests/support/thump";

const [BUSY, QUIET] = [Number(process.env.BUSY ?? 20), Number(process.env.QUIET ?? 0)];
const [STARTS, WEEK_MINUTES] = [5, 7 * 1440];
/** As long as a span of history, so that the week has as many as a real one. */
const POLLED_MINUTES = 360;
const VALUES = ["30s", "40s", "50s"];

function poller(broker) {
  Date.now = () => broker.now;
  const poll = simulatedPoller(simulatedApi(broker, QUIET));
  return () => poll("rabbitmq");
}

async function makeWeek(db: Db): Promise<number> {
  const { now } = Date;
  const { to } = await makeHistory(db, { policy: policyOf(), minutes: POLLED_MINUTES, play: busyQueues(BUSY), poller, charts: false });
  Date.now = now;
  await repeatHistory(db, POLLED_MINUTES * 60_000, WEEK_MINUTES / POLLED_MINUTES - 1);
  return to;
}

/** Gives the end of the week that the folder holds. */
async function weekIn(folder: string): Promise<number> {
  const db = await openStore({ THUMP_DATA_DIR: folder });
  const to = (await readClusters(db))[0]?.tickedAt ?? (await makeWeek(db));
  await db.destroy();
  return to;
}

async function tries(week: string, name: string, to: number) {
  using copy = await storePlace(null);
  cpSync(week, copy.env.THUMP_DATA_DIR, { recursive: true });
  const thump = await startThump({ web: true, dataDir: copy.env.THUMP_DATA_DIR, config: "history: { full: 90d }" });
  await fetch(`${thump.url}/api/v1/status`);
  // Until its first poll the worker is busy catching up on history.
  while ((await readClusters(await thump.db()))[0]!.tickedAt === to) await sleep(200);
  const times: number[] = [];
  for (const value of VALUES) {
    const span = { since: new Date(to - WEEK_MINUTES * 60_000).toISOString(), until: new Date(to).toISOString() };
    const query = new URLSearchParams({ cluster: "rabbitmq", vhost: "/", name, ...span, threshold: "oldest-age.warning", value });
    const startedAt = performance.now();
    const answer = await (await fetch(`${thump.url}/api/v1/what-if?${query}`)).json();
    times.push(performance.now() - startedAt);
    if (answer.error || answer.to - answer.from < (WEEK_MINUTES - 1) * 60_000)
      throw new Error(`That was not a week: ${JSON.stringify(answer)}`);
  }
  await thump.stop();
  return times;
}

export async function run() {
  using place = await storePlace(null);
  const folder = process.env.STORE ?? place.env.THUMP_DATA_DIR;
  const to = await weekIn(folder);
  const starts: number[][] = [];
  for (let start = 0; start < STARTS; start++) starts.push(await tries(folder, `queue.${start % BUSY}`, to));
  const row = (times: number[]) => ({ "median, ms": count(quantile(times, 0.5)), "longest, ms": count(Math.max(...times)) });
  console.log(`${count(BUSY)} busy queues and ${count(QUIET)} quiet ones, over ${STARTS} starts`);
  console.table(Object.fromEntries(VALUES.map((_, index) => [`try ${index + 1}`, row(starts.map((times) => times[index]!))])));
}
