import type { Consumer, Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import { SimulatedBroker } from "@/lib/simulator/broker";
import type { QueueModel, Worker } from "./model";
import type { QueuePlan } from "./queues";

export const POLL_SECONDS = 5;

/**
 * What a broker would say of the model. Each call of `poll` runs it on by one poll: depth is read at the start, counters
 * halfway and the list of consumers at the end, so that they trail by 5 s, 2.5 s and nothing.
 */
export function statisticsOf(model: QueueModel, { name, prefetch, rejectShare }: QueuePlan, startAt: number): { poll(): Snapshot } {
  const broker = new SimulatedBroker({ cluster: "default", startAt });
  const deadLetterTo = rejectShare ? `${name}.dead` : undefined;
  broker.declare({ name, deadLetterTo }).set({ consumers: 1, prefetch });
  if (deadLetterTo) broker.declare({ name: deadLetterTo });
  broker.advance(1);
  const blank = broker.snapshot();
  if (blank.queues.status !== "seen" || blank.consumers.status !== "seen" || blank.channels.status !== "seen") throw new Error("not seen");
  const [row, deadRow] = blank.queues.value.rows;
  const [consumer, channel] = [blank.consumers.value[0]!, blank.channels.value[0]!];

  let consumers: Consumer[] = [];
  const listed = ({ name }: Worker, index: number): boolean => consumers[index]?.channel === name;

  return {
    poll() {
      const { ready, unacked, workers, now, totals } = model;
      const { rejected } = totals;
      const channels = workers.map(({ name, held }) => ({ ...channel, name, connection: name, unacked: held.length }));
      model.runUntil(now + POLL_SECONDS / 2);
      workers.forEach(({ delivered, acked }, index) => Object.assign(channels[index]!, { deliver: delivered, ack: acked }));
      const counters = {
        ...row!.counters,
        publish: totals.published || null,
        deliver: totals.delivered || null,
        ack: totals.acked || null,
        redeliver: totals.redelivered || null,
      };
      model.runUntil(now + POLL_SECONDS);

      if (consumers.length !== workers.length || !workers.every(listed)) {
        consumers = workers.map(({ name }) => ({ ...consumer, tag: name, channel: name, connection: name }));
      }
      const rows: Queue[] = [{ ...row!, ready, unacked, readyBytes: ready * 1000, consumers: workers.length, counters }];
      if (deadRow) rows.push({ ...deadRow, ready: rejected, unacked: 0, readyBytes: rejected * 1000, consumers: 0 });
      const at = startAt + model.now * 1000;
      const seen = <Value>(value: Value) => ({ status: "seen" as const, at, source: "management" as const, value });
      return { ...blank, at, queues: seen({ complete: true, rows }), consumers: seen(consumers), channels: seen(channels) };
    },
  };
}
