import type { Policy } from "@/lib/config/policy";
import type { Message } from "@/lib/engine/notify/message";
import { newState } from "@/lib/engine/state";
import type { Snapshot } from "@/lib/rabbitmq/snapshot";
import { stepUnder } from "@/lib/replay/stepping";
import { SimulatedBroker } from "@/lib/simulator/broker";
import type { Db } from "@/lib/store/database";
import { sealHistory } from "@/lib/store/history/seal";
import { saveLoadedConfig } from "@/lib/store/worker/loaded-config";
import { sealSeries } from "@/lib/store/series/seal";
import { simulatedRun } from "./simulated-run";
import { seededRandom } from "./traffic/random";

interface Script {
  policy: Policy;
  minutes: number;
  /** False keeps only what a replay reads, which is far quicker to make. */
  charts?: boolean;
  /** A divisor of 60. */
  pollSeconds?: number;
  /** How often it commits and seals. */
  saveEveryMinutes?: number;
  /** Gives the way to take a snapshot, in place of the simulator's own. It is called before `play`. */
  poller?(broker: SimulatedBroker): () => Promise<Snapshot>;
  /** Declares the queues, and gives what to do as each minute begins. */
  play(broker: SimulatedBroker): (minute: number) => unknown;
}

/** Fills a store as a worker would have, over a span that ends about now. */
export async function makeHistory(
  db: Db,
  { policy, minutes, play, poller, charts = true, pollSeconds = 5, saveEveryMinutes = 15 }: Script,
) {
  const cluster = policy.clusters[0]!.name;
  const random = seededRandom("history");
  const from = (Math.floor(Date.now() / 60_000) - minutes) * 60_000;
  const broker = new SimulatedBroker({ cluster, startAt: from, random: () => random.between(0, 1) });
  const poll = poller?.(broker) ?? (() => broker.snapshot());
  const onMinute = play(broker);
  const state = newState(cluster);
  const run = simulatedRun(broker, state, policy, pollSeconds);
  function judgeWithoutViews(snapshot: Snapshot) {
    const recorded = { snapshot, now: broker.now };
    run.journal.addInput(recorded);
    return stepUnder(policy, state, recorded);
  }
  const messages: Message[] = [];
  await saveLoadedConfig(db, { policy, hash: "", commit: null, loadedAt: from, error: null });
  for (let minute = 0; minute < minutes; minute++) {
    onMinute(minute);
    const judge = charts || minute === minutes - 1 ? run.judge : judgeWithoutViews;
    for (let tick = 0; tick < 60 / pollSeconds; tick++) {
      broker.advance(pollSeconds);
      messages.push(...structuredClone(judge(await poll()).messages));
    }
    if (minute % saveEveryMinutes !== 0) continue;
    await run.journal.commit(db);
    await sealHistory(db);
    await sealSeries(db, broker.now);
  }
  await run.journal.commit(db);
  return { from, to: broker.now, messages };
}

/** An hour in which orders builds a backlog twice, a short and a long one, mail loses its consumers, and billing rejects. */
export function troubledHour(broker: SimulatedBroker) {
  broker.declare({ name: "billing.dlq" });
  const [orders, mail, billing] = [{ name: "orders" }, { name: "mail" }, { name: "billing", deadLetterTo: "billing.dlq" }].map((queue) =>
    broker.declare(queue).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 20 }),
  );
  const script = {
    10: () => orders!.publish(2000),
    20: () => mail!.set({ consumers: 0 }),
    24: () => mail!.set({ consumers: 4 }),
    30: () => orders!.publish(8000),
    45: () => billing!.set({ rejectShare: 0.3 }),
    50: () => billing!.set({ rejectShare: 0 }),
  };
  return (minute: number) => script[minute % 60]?.();
}

/** Every queue is busy at every poll, and once an hour one of them gets a burst. */
export const busyQueues = (many: number) => (broker) => {
  const queues = Array.from({ length: many }, (_, n) =>
    broker.declare({ name: `queue.${n}` }).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 20 }),
  );
  return (minute: number) => minute % 60 === 30 && queues[Math.floor(minute / 60) % many]!.publish(4000);
};
