/** A day of 10,000 queues on a virtual clock, through the real poller, engine and store, while 100,000 more come and go. */
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { sql } from "kysely";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { sealHistory } from "@/lib/store/history/seal";
import { Journal } from "@/lib/store/worker/journal";
import { rollUpSeries, sealSeries } from "@/lib/store/series/seal";
import { usedBytes } from "@/lib/store/maintenance/size";
import { count, size } from "@/lib/text/quantities";
import { policyOf } from "@/tests/support/config";
import { simulatedApi, simulatedPoller } from "@/tests/support/simulated-api";
import { temporaryStore } from "@/tests/support/store";
import { seededRandom } from "@/tests/support/traffic/random";

const [QUEUES, BUSY, SHORT_LIVED] = [10_000, 200, 100_000];
const [DAY_MS, TICKS_AN_HOUR] = [86_400_000, 720];
const HOURS = Number(process.env.HOURS ?? 24);

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc");

/** Each lives for 5 s to 2 min, and has a consumer and a trickle of messages. Half are exclusive, as reply queues are. */
function churn(broker: SimulatedBroker, random) {
  const living = new Map<ReturnType<SimulatedBroker["declare"]>, number>();
  let born = 0;
  return (tick: number) => {
    for (const [queue, diesAt] of living) if (diesAt <= broker.now && living.delete(queue)) broker.delete(queue);
    for (; born < (SHORT_LIVED * tick) / (24 * TICKS_AN_HOUR); born++) {
      const name = `amq.gen-${random.between(0, 1).toString(36).slice(2)}${born}`;
      const queue = broker.declare({ name, settings: { exclusive: born % 2 === 0 } }).set({ publishPerSecond: 0.2, consumers: 1 });
      living.set(queue, broker.now + random.between(5000, 120_000));
    }
  };
}

async function day(hasChurn: boolean) {
  await using store = await temporaryStore();
  const { db } = store;
  const random = seededRandom("day");
  const broker = new SimulatedBroker({ cluster: "rabbitmq", startAt: Date.UTC(2026, 3, 1), random: () => random.between(0, 1) });
  Date.now = () => broker.now;
  const poll = simulatedPoller(simulatedApi(broker, QUEUES - BUSY));
  for (let index = 0; index < BUSY; index++) {
    const publishPerSecond = 200 ** random.between(0, 1);
    broker.declare({ name: `queue.${index}` }).set({ publishPerSecond, consumers: 2, perConsumerPerSecond: publishPerSecond * 0.65 });
  }
  const [state, inputs] = [newState("rabbitmq"), { policy: policyOf(), silences: [], acknowledgements: [] }];
  const [journal, comeAndGo] = [new Journal("rabbitmq", state), churn(broker, random)];
  const hours = {};
  for (let tick = 1; tick <= HOURS * TICKS_AN_HOUR; tick++) {
    if (hasChurn) comeAndGo(tick);
    broker.advance(5);
    const recorded = { snapshot: await poll("rabbitmq"), now: broker.now };
    journal.addInput(recorded);
    journal.addTick(step(state, recorded.snapshot, inputs, broker.now), broker.now, 5, 0);
    if (tick % 60 !== 0) continue;
    await journal.commit(db);
    await sealHistory(db);
    await sealSeries(db, broker.now);
    if (tick % (2 * TICKS_AN_HOUR) !== 0) continue;
    collectGarbage();
    const [heap, disk] = [size(process.memoryUsage().heapUsed), size(await usedBytes(db))];
    hours[tick / TICKS_AN_HOUR] = { "live heap": heap, "queues remembered": count(state.memory.queueStates.queueCount), store: disk };
  }
  await sealSeries(db, broker.now + DAY_MS);
  while (await rollUpSeries(db, broker.now + DAY_MS));
  const { rows } = await sql<{ name: string; bytes: number }>`
    select name, sum(pgsize) as bytes from dbstat where name like '%history%' or name like '%series%' group by name`.execute(db);
  console.log(
    `${count(QUEUES)} queues, ${BUSY} of them busy, ${hasChurn ? `and ${count(SHORT_LIVED)} short-lived ones` : "and no others"}, by hour`,
  );
  console.table(hours);
  console.table(Object.fromEntries(rows.map(({ name, bytes }) => [name, size(bytes)])));
  console.log(`History of ${HOURS} h, with its indexes: ${size(rows.reduce((sum, { bytes }) => sum + bytes, 0))}`);
}

/** `CHURN=yes` or `CHURN=no` runs just that day. */
export async function run() {
  for (const hasChurn of [false, true]) if (process.env.CHURN !== (hasChurn ? "no" : "yes")) await day(hasChurn);
}
