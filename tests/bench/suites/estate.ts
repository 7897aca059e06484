/** Prometheus and two Thumps watch one real estate while the drill is played in it: their own CPU and memory, and their cost to the broker. */
import { loadavg } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { amount, count } from "@/lib/text/quantities";
import { startRecordingProxy, timeRequests } from "@/tests/bench/broker-cost";
import { startPrometheus } from "@/tests/bench/prometheus";
import { QUIET_FAULTS } from "@/tests/drill/cases/quiet";
import { startWatching } from "@/tests/drill/live";
import { playDrill } from "@/tests/drill/play";
import { report } from "@/tests/drill/report";
import { type Broker, startBroker } from "@/tests/support/broker";
import { type Estate, startManyQueues } from "@/tests/support/many-queues";
import { cpuMs, peakMiB } from "@/tests/support/process-use";
import { startTraffic } from "@/tests/support/traffic/traffic";

const SIZES = [100, 1000, 10_000];
const MOST_BUSY = 200;
/** A monitor's own CPU leaves out its start, when V8 compiles. Its requests all count, since the first are the slowest lists, which come again. */
const WARM_UP_SECONDS = 240;

async function thump({ managementUrl }: Broker, estate: Estate, cluster: object) {
  const { thump, finish, stop } = await startWatching(estate, {
    web: true,
    config: `clusters: ${JSON.stringify([{ url: managementUrl, ...cluster }])}`,
  });
  const get = (path: string) => fetch(thump.url + path);
  // A dashboard that has never been opened has not been loaded into memory either.
  for (const path of ["/", "/queues", "/api/v1/status"]) await (await get(path)).arrayBuffer();
  return { pid: thump.pid, stop, finish, queuesSeen: async () => (await (await get("/api/v1/queues?limit=1")).json()).total };
}

const CONTENDERS = {
  Prometheus: ({ metricsUrl }: Broker, _: Estate, proxy: string) => startPrometheus(metricsUrl, proxy),
  "Thump, with the plugin": (broker: Broker, estate: Estate, proxy: string) => thump(broker, estate, { proxy }),
  "Thump, API alone": (broker: Broker, estate: Estate, proxy: string) => thump(broker, estate, { proxy, metrics_url: "off" }),
};

async function startContender(name: string, broker: Broker, estate: Estate) {
  const proxy = await startRecordingProxy(broker);
  const [startedAt, monitor] = [Date.now(), await CONTENDERS[name](broker, estate, proxy.url)];
  const warm = sleep(WARM_UP_SECONDS * 1000).then(() => ({ at: Date.now(), cpuMs: cpuMs(monitor.pid) }));
  async function finish() {
    const from = await warm;
    const [ownMsPerSecond, memory] = [(1000 * (cpuMs(monitor.pid) - from.cpuMs)) / (Date.now() - from.at), peakMiB(monitor.pid)];
    const [seen, outcome, seconds] = [await monitor.queuesSeen(), monitor.finish?.(), (Date.now() - startedAt) / 1000];
    await monitor.stop();
    proxy.stop();
    if (seen < estate.names.length) throw new Error(`${name} saw ${seen} queues of ${estate.names.length}.`);
    return { name, ownMsPerSecond, memory, outcome, seconds, byKind: proxy.byKind };
  }
  return finish;
}

async function compare(queues: number, seed: number) {
  const broker = await startBroker();
  const estate = await startManyQueues(broker.amqpUrl, { queues, busy: Math.min(queues, MOST_BUSY) });
  const traffic = await startTraffic(broker.amqpUrl, seed);
  try {
    const finishers: Awaited<ReturnType<typeof startContender>>[] = [];
    const watch = async () =>
      void finishers.push(...(await Promise.all(Object.keys(CONTENDERS).map((name) => startContender(name, broker, estate)))));
    const truth = await playDrill(traffic, seed, watch, QUIET_FAULTS);
    const load = loadavg()[1]!;
    const results = await Promise.all(finishers.map((finish) => finish()));
    traffic.pause();
    estate.pause();
    const { msEach, aloneMsPerSecond } = await timeRequests(broker, new Map(results.flatMap(({ byKind }) => [...byKind])));

    const totals = new Map<string, number[]>();
    for (const { name, ownMsPerSecond, memory, outcome, seconds, byKind } of results) {
      const costs = [...byKind]
        .map(([kind, { length }]) => ({ kind, length, msPerSecond: (length * msEach.get(kind)!) / seconds }))
        .sort((a, b) => b.msPerSecond - a.msPerSecond);
      totals.set(name, [ownMsPerSecond, memory, costs.reduce((sum, { msPerSecond }) => sum + msPerSecond, 0)]);
      console.log(`\n### ${name}, for ${count(seconds)} s`);
      for (const { kind, length, msPerSecond } of costs)
        console.log(`${msPerSecond.toFixed(2).padStart(7)} ms/s  ${count(length)} × ${amount(msEach.get(kind)!)} ms  ${kind}`);
      if (!outcome) continue;
      const { text, misses } = report(truth, outcome);
      console.log([text, ...misses.map((miss) => `MISSED ${miss}`)].join("\n"));
    }
    const row = (values: number[]) =>
      Object.fromEntries(
        ["own CPU, ms/s", "peak memory, MiB", "added broker CPU, ms/s"].map((column, index) => [
          column,
          `${amount(values[index]!)} (${(values[index]! / totals.get("Prometheus")![index]!).toFixed(2)}×)`,
        ]),
      );
    console.log(
      `\n${count(queues)} queues and the drill's, at a load average of ${amount(load)}. The broker at rest: ${amount(aloneMsPerSecond)} ms/s`,
    );
    console.table(Object.fromEntries([...totals].map(([name, values]) => [name, row(values)])));
  } finally {
    traffic.stop();
    estate.stop();
    await broker.stop();
  }
}

/** `ESTATE=10000` runs just that size, and `SEED` draws the drill. */
export async function run() {
  for (const queues of process.env.ESTATE ? [Number(process.env.ESTATE)] : SIZES) await compare(queues, Number(process.env.SEED ?? 1));
}
