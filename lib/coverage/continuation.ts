/** Carries a real queue on in the simulator. Its snapshots hold the broker's own rows, moved by what the simulated queue has done since. */
import type { EngineState } from "@/lib/engine/state";
import type { QueueView } from "@/lib/engine/views/queue-view";
import type { Channel, Consumer, Counters, Part, Queue, Snapshot } from "@/lib/rabbitmq/snapshot";
import { celeryWorkerOf } from "@/lib/signals/client-names";
import { queueKey } from "@/lib/signals/queue-key";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { uneven } from "@/lib/simulator/chance";
import type { Load, SimulatedQueue } from "@/lib/simulator/queue";
import type { PresentQueue } from "./present";
import { consumersOf, trafficOf, usualLoad } from "./traffic";

const NOT_ASKED = { status: "not-asked" } as const;

interface Twin {
  real: Queue;
  view: QueueView;
  model: SimulatedQueue;
  /** Active ones first, in the order of the model's workers. */
  consumers: Consumer[];
  /** What the model counted in being filled to the real depth. */
  filled: Counters;
}

function moved(real: number | null, by: number): number | null {
  return by > 0 ? (real ?? 0) + by : real;
}

function rowOf({ real, view, model, filled }: Twin, usesAutoAck: boolean): Queue {
  const row = model.row();
  const since = (key: keyof Counters): number => (row.counters[key] ?? 0) - (filled[key] ?? 0);
  const counters = { ...real.counters };
  // The broker counts nothing that the clients of such a queue do.
  const counted = view.depthOnly ? [] : usesAutoAck ? (["publish"] as const) : (Object.keys(counters) as (keyof Counters)[]);
  for (const key of counted) counters[key] = moved(counters[key], since(key));
  if (view.depthOnly && counters.publish !== null) counters.publish = moved(counters.publish, since("publish"));
  if (usesAutoAck && !view.depthOnly) counters.deliverNoAck = moved(counters.deliverNoAck, since("deliver"));
  return {
    ...real,
    ready: row.ready,
    unacked: usesAutoAck ? 0 : row.unacked,
    readyBytes: view.messageBytes === null ? row.readyBytes : Math.round((row.ready ?? 0) * view.messageBytes),
    consumers: model.load.consumers === 0 ? 0 : real.consumers,
    headTimestampSeconds: null,
    counters,
  };
}

export class Continuation {
  private readonly broker: SimulatedBroker;
  private readonly twins: Twin[];
  private readonly channels: Map<string, Channel> | null;
  /** Celery's, which go with their workers. */
  private readonly controlConsumers: Consumer[];
  private readonly knowsConsumers: boolean;
  private polls = 0;

  constructor(
    private readonly state: EngineState,
    queue: PresentQueue,
  ) {
    const states = state.memory.queueStates;
    this.broker = new SimulatedBroker({ cluster: state.cluster, startAt: state.memory.steppedAt ?? 0, chance: uneven() });
    this.twins = [queue.view, ...queue.downstream].map((view) => {
      const own = view === queue.view ? queue : { view, downstream: [], busyShare: null };
      const traffic = trafficOf(own, states);
      // What reaches a queue of failures comes from the simulated queue above it.
      const load = view === queue.view ? usualLoad(own, traffic) : { consumers: traffic.consumers, perConsumerPerSecond: 1e6 };
      const consumers = consumersOf(states, view).sort((a, b) => Number(b.active) - Number(a.active));
      return this.twinOf(states.queues[queueKey(view)]?.queue ?? view.queue, view, consumers, load);
    });
    const consumers = this.twins.flatMap((twin) => twin.consumers);
    const [channels, connections] = [
      new Set(consumers.map(({ channel }) => channel)),
      new Set(consumers.map(({ connection }) => connection)),
    ];
    this.channels = states.channels && new Map(states.channels.filter(({ name }) => channels.has(name)).map((one) => [one.name, one]));
    this.controlConsumers = states.consumers?.filter((one) => connections.has(one.connection) && celeryWorkerOf(one.queue)) ?? [];
    this.knowsConsumers = states.consumers !== null;
  }

  private twinOf(real: Queue, view: QueueView, consumers: Consumer[], load: Partial<Load>): Twin {
    const { vhost, name, type, settings } = real;
    const byBytes =
      settings.maxLengthBytes !== null && view.messageBytes ? Math.floor(settings.maxLengthBytes / view.messageBytes) : Infinity;
    const most = Math.min(settings.maxLength ?? Infinity, byBytes);
    const deadLetterRoutingKey = settings.deadLetterExchange === null ? null : (view.deadLettersTo[0]?.name ?? null);
    const model = this.broker.declare({
      vhost,
      name,
      type,
      settings: { ...settings, maxLength: most < Infinity ? most : null, deadLetterRoutingKey },
    });
    model.set(load).publish((real.ready ?? 0) + (real.unacked ?? 0));
    return { real, view, model, consumers, filled: { ...model.row().counters, deliver: real.unacked } };
  }

  /** The queue that is being asked about. */
  get subject(): SimulatedQueue {
    return (this.twins[0] as Twin).model;
  }

  get now(): number {
    return this.broker.now;
  }

  private channelRows(): Channel[] {
    const rows = new Map<string, Channel>();
    for (const { model, consumers } of this.twins)
      model.workers.forEach(({ held, delivered, acked }, index) => {
        const consumer = consumers[index];
        const real = this.channels?.get(consumer?.channel ?? "");
        if (!real) return;
        // Other queues on the same channel go on being served.
        const others =
          (real.consumers ?? 0) > consumers.filter(({ channel }) => channel === real.name).length + this.controlConsumers.length
            ? this.polls
            : 0;
        const row = rows.get(real.name) ?? { ...real, unacked: 0, deliver: moved(real.deliver, others), ack: moved(real.ack, others) };
        if (!consumer?.manualAck) rows.set(real.name, { ...row, deliverNoAck: moved(row.deliverNoAck ?? null, delivered) });
        else
          rows.set(real.name, {
            ...row,
            unacked: (row.unacked ?? 0) + held,
            deliver: moved(row.deliver, delivered),
            ack: moved(row.ack, acked),
          });
      });
    return [...rows.values()];
  }

  /** What a poll would see after so many more seconds. */
  poll(seconds: number): Snapshot {
    this.broker.advance(seconds);
    this.polls++;
    const seen = <Value>(value: Value): Part<Value> => ({
      status: "seen",
      at: this.now,
      source: this.state.memory.queueStates.source ?? "management",
      value,
    });
    const rows = this.twins.map((twin) => rowOf(twin, twin.consumers.length > 0 && twin.consumers.every(({ manualAck }) => !manualAck)));
    const consumers = this.twins.flatMap((twin) => (twin.model.load.consumers > 0 ? twin.consumers : []));
    return {
      cluster: this.state.cluster,
      at: this.now,
      queues: seen({ complete: true, rows }),
      consumers: this.knowsConsumers
        ? seen(this.subject.load.consumers > 0 ? [...consumers, ...this.controlConsumers] : consumers)
        : NOT_ASKED,
      channels: this.channels ? seen(this.channelRows()) : NOT_ASKED,
      overview: NOT_ASKED,
      connections: NOT_ASKED,
      nodes: NOT_ASKED,
      topology: NOT_ASKED,
      links: NOT_ASKED,
      blindSpots: [],
    };
  }
}
