import { readClusters } from "@/lib/store/views/clusters";
import type { Db } from "@/lib/store/database";
import { readHistory } from "@/lib/store/history/read";
import { readQueue } from "@/lib/store/views/queues";
import { startBroker } from "@/tests/support/broker";
import { type Estate, startManyQueues } from "@/tests/support/many-queues";
import { startReceiver } from "@/tests/support/receiver";
import { type ThumpOptions, startThump } from "@/tests/support/thump";
import { startTraffic } from "@/tests/support/traffic/traffic";
import { QUIET_FAULTS } from "./cases/quiet";
import { heardIn } from "./heard";
import { checkHistory } from "./history-check";
import { playDrill } from "./play";
import type { Recording } from "./recording";
import { type Estimate, estimatesIn } from "./score-ages";

/** Notes the ages that the worker stores on each tick, which are those that the dashboard shows. */
function watchAges(db: Db, ignored: Set<string>) {
  const byTick = new Map<number, Estimate[]>();
  const timer = setInterval(async () => {
    const [cluster] = await readClusters(db);
    if (!cluster || byTick.has(cluster.tickedAt)) return;
    const queues = (await db.selectFrom("queues").select(["cluster", "vhost", "name"]).execute()).filter(({ name }) => !ignored.has(name));
    const views = await Promise.all(queues.map((queue) => readQueue(db, queue)));
    byTick.set(
      cluster.tickedAt,
      estimatesIn(
        views.filter((view) => view !== null),
        cluster.tickedAt,
      ),
    );
  }, 1000).unref();
  return () => {
    clearInterval(timer);
    return [...byTick.values()].flat();
  };
}

async function storedTicks(db: Db, { cases }: Recording["truth"], queuesAround: number) {
  const only = cases.flatMap(({ queues }) => queues.map(({ name }) => ({ vhost: "/", name })));
  const [cluster] = await readClusters(db);
  const ticks: Recording["ticks"] = [];
  for await (const tick of readHistory(db, cluster!.view.name, 0, Date.now(), queuesAround ? { only } : {})) ticks.push(tick);
  return ticks;
}

/** The built command with a webhook of its own. What it says of the estate's troubled queues is true, but no part of the drill. */
export async function startWatching(estate: Estate, options: ThumpOptions) {
  const receiver = await startReceiver();
  const thump = await startThump({ ...options, env: { ...options.env, THUMP_WEBHOOK_URL: receiver.url } });
  const finishAges = watchAges(await thump.db(), new Set(estate.names));
  const heard = () => receiver.requests.flatMap(({ json, at }) => heardIn(json, at));
  return {
    thump,
    finish: () => ({ heard: heard().filter(({ queue }) => !estate.troubled.includes(queue!)), estimates: finishAges() }),
    async stop() {
      finishAges();
      await Promise.all([thump.stop(), receiver.stop()]);
    },
  };
}

/** Runs the drill on a throwaway broker, watched by the built worker with no config. */
export async function runDrill(
  { seed, estate: queues = 0, plugin }: { seed: number; estate?: number; plugin?: boolean },
  tell: (news: string) => void,
) {
  const broker = await startBroker();
  const estate = await startManyQueues(broker.amqpUrl, { queues, busy: Math.min(queues, 200) });
  const traffic = await startTraffic(broker.amqpUrl, seed);
  process.once("SIGINT", traffic.stop); // which ends the cases, so that everything below is cleared away
  let watching: Awaited<ReturnType<typeof startWatching>> | undefined;
  try {
    tell(`Playing seed ${seed} on RabbitMQ ${traffic.brokerVersion}, which takes about 11 minutes…`);
    const env = { RABBITMQ_URL: broker.managementUrl, RABBITMQ_METRICS_URL: plugin ? undefined : "off" };
    const watch = async () => void (watching = await startWatching(estate, { env }));
    const truth = await playDrill(traffic, seed, watch, queues > 0 ? QUIET_FAULTS : []);
    const [{ thump }, outcome] = [watching!, watching!.finish()];
    await thump.kill("SIGTERM");
    traffic.stop();
    return { recording: { truth, ticks: await storedTicks(await thump.db(), truth, queues) }, outcome, history: await checkHistory(thump) };
  } finally {
    traffic.stop();
    estate.stop();
    await Promise.all([watching?.stop(), broker.stop()]);
  }
}
