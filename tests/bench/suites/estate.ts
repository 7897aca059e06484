/** Thump and Prometheus in turn on the same real estate: their own CPU and memory, and what each adds to the broker's CPU. */
import { setTimeout as sleep } from "node:timers/promises";
import { amount, count } from "@/lib/text/quantities";
import { startPrometheus } from "@/tests/bench/prometheus";
import { type Broker, startBroker } from "@/tests/support/broker";
import { startManyQueues } from "@/tests/support/many-queues";
import { cpuMs, peakMiB } from "@/tests/support/process-use";
import { startThump } from "@/tests/support/thump";

/** The largest is watched for long enough to take in what Thump does only every five minutes. */
const ESTATES = {
  "100": { queues: 100, busy: 100, seconds: 60 },
  "1000": { queues: 1000, busy: 200, seconds: 60 },
  "2000-busy": { queues: 2000, busy: 2000, seconds: 60 },
  "10000": { queues: 10_000, busy: 200, seconds: 300 },
};
const WARM_UP_SECONDS = 30;
const SETTLING_SECONDS = 15;

async function thump(env: Record<string, string>) {
  const { url, pid, stop } = await startThump({ web: true, env });
  const get = (path: string) => fetch(url + path);
  // A dashboard that has never been opened has not been loaded into memory either.
  for (const path of ["/", "/queues", "/api/v1/status"]) await (await get(path)).arrayBuffer();
  return { pid, stop, queuesSeen: async () => (await (await get("/api/v1/queues?limit=1")).json()).total };
}

const CONTENDERS = {
  Prometheus: ({ metricsUrl }: Broker) => startPrometheus(metricsUrl),
  Thump: ({ managementUrl }: Broker) => thump({ RABBITMQ_URL: managementUrl }),
  "Thump, with the plugin": ({ managementUrl, metricsUrl }: Broker) =>
    thump({ RABBITMQ_URL: managementUrl, RABBITMQ_METRICS_URL: metricsUrl }),
};

async function cpuMsPerSecond(pids: number[], seconds: number) {
  const [before, startedAt] = [pids.map(cpuMs), performance.now()];
  await sleep(seconds * 1000);
  return pids.map((pid, index) => (1000 * (cpuMs(pid) - before[index]!)) / (performance.now() - startedAt));
}

/** Below 1 ms/s, what is added to the broker is lost in its noise. */
const times = (value: number, base: number) => (base < 1 ? "" : ` (${(value / base).toFixed(2)}×)`);

async function compare({ queues, busy, seconds }: (typeof ESTATES)["100"]) {
  const broker = await startBroker();
  const estate = await startManyQueues(broker.amqpUrl, { queues, busy });
  const unwatched = async () => sleep(SETTLING_SECONDS * 1000).then(async () => (await cpuMsPerSecond([broker.pid], seconds / 3))[0]!);
  try {
    await sleep(SETTLING_SECONDS * 1000);
    const [alone, figures] = [[await unwatched()], new Map<string, number[]>()];
    for (const [name, start] of Object.entries(CONTENDERS)) {
      const monitor = await start(broker);
      await sleep(WARM_UP_SECONDS * 1000);
      const [own, watched] = await cpuMsPerSecond([monitor.pid, broker.pid], seconds);
      const [memory, seen] = [peakMiB(monitor.pid), await monitor.queuesSeen()];
      await monitor.stop();
      if (seen !== queues) throw new Error(`${name} saw ${seen} queues of ${queues}.`);
      alone.push(await unwatched());
      figures.set(name, [own!, memory, watched! - (alone.at(-1)! + alone.at(-2)!) / 2]);
    }
    const row = (values: number[]) =>
      Object.fromEntries(
        ["own CPU, ms/s", "peak memory, MiB", "added broker CPU, ms/s"].map((column, index) => [
          column,
          amount(values[index]!) + times(values[index]!, figures.get("Prometheus")![index]!),
        ]),
      );
    console.log(`${count(queues)} queues, ${count(busy)} busy, ${seconds} s each. The broker alone: ${alone.map(amount).join(", ")} ms/s`);
    console.table(Object.fromEntries([...figures].map(([name, values]) => [name, row(values)])));
  } finally {
    estate.stop();
    await broker.stop();
  }
}

/** `ESTATE=10000` runs just that one. */
export async function run() {
  for (const [name, estate] of Object.entries(ESTATES)) if ((process.env.ESTATE ?? name) === name) await compare(estate);
}
