import { sql } from "kysely";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { commit, noChanges } from "@/lib/store/worker/commit";
import type { Db } from "@/lib/store/database";
import { type QueueRef, queueId } from "@/lib/store/rows/ids";
import { applyRetention } from "@/lib/store/maintenance/retention";
import { sampleLine } from "@/lib/store/series/samples";
import { rollUpSeries, sealSeries } from "@/lib/store/series/seal";
import { policyOf } from "@/tests/support/config";
import { seededRandom } from "@/tests/support/traffic/random";

const [DAY, TICKS_A_DAY] = [86_400_000, 17_280];

/** A day of a queue with 20 messages a second and two consumers that are 98% busy. */
function busyDay(id: number): string[] {
  const random = seededRandom("charts");
  const broker = new SimulatedBroker({ cluster: "any", startAt: 0, random: () => random.between(0, 1) });
  broker.declare({ name: "any" }).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 10.2 });
  const [state, inputs] = [newState("any"), { policy: policyOf(), silences: [], acknowledgements: [] }];
  return Array.from({ length: TICKS_A_DAY }, () => {
    broker.advance(5);
    return sampleLine(id, step(state, broker.snapshot(), inputs, broker.now).queues[0]!);
  });
}

/** Gives each queue the charts of 90 busy days up to now: the first by ageing the store day by day, and the rest as copies. */
export async function fillOldCharts(db: Db, [first, ...rest]: QueueRef[]) {
  const [now, id, { cluster }] = [Date.now(), queueId(first!), first!];
  const lines = busyDay(id);
  for (let from = now - 90 * DAY; from < now; from += DAY) {
    const series = lines.map((line, tick) => ({ cluster, at: from + tick * 5000, lines: line }));
    await commit(db, { ...noChanges(), series, watches: new Map([[from, { cluster, from_at: from, to_at: from + DAY }]]) });
    await sealSeries(db, from + DAY);
    while (await rollUpSeries(db, Math.min(now, from + 2 * DAY)));
  }
  await applyRetention(db, { detailSeconds: 7 * 86_400, keepSeconds: 90 * 86_400, maxBytes: 1e10 }, now);
  for (const queue of rest) {
    await sql`insert into series_chunks (queue_id, tier, from_at, to_at, data)
      select ${queueId(queue)}, tier, from_at, to_at, data from series_chunks where queue_id = ${id}`.execute(db);
  }
}
