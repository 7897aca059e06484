import type { Channel, Consumer, Part, Snapshot } from "@/lib/rabbitmq/snapshot";
import { type Chance, poisson, smooth } from "./chance";
import { type Declaration, SimulatedQueue, type BrokerContext } from "./queue";

export interface Options {
  cluster: string;
  startAt: number;
  /** Gives Poisson arrivals and uneven jobs. Without it traffic is smooth. */
  random?: () => number;
  /** In place of either. */
  chance?: Chance;
}

const STEP_SECONDS = 2.5;
const NOT_ASKED = { status: "not-asked" } as const;

/** A model of a broker on a virtual clock, which gives the snapshots that polling a real one would. */
export class SimulatedBroker {
  now: number;
  private readonly cluster: string;
  private readonly queues = new Map<string, SimulatedQueue>();
  private readonly world: BrokerContext;

  constructor({ cluster, startAt, random, chance }: Options) {
    this.cluster = cluster;
    this.now = startAt;
    let lastId = 0;
    this.world = {
      chance: chance ?? (random ? poisson(random) : smooth()),
      named: (vhost, name) => (name === null ? undefined : this.queues.get(JSON.stringify([vhost, name]))),
      nextId: () => ++lastId,
    };
  }

  declare(declaration: Declaration): SimulatedQueue {
    const queue = new SimulatedQueue(declaration, this.world);
    this.queues.set(JSON.stringify([queue.vhost, queue.name]), queue);
    return queue;
  }

  delete({ vhost, name }: SimulatedQueue): void {
    this.queues.delete(JSON.stringify([vhost, name]));
  }

  advance(seconds: number): void {
    const steps = Math.ceil(seconds / STEP_SECONDS);
    for (let step = 0; step < steps; step++) for (const queue of this.queues.values()) queue.advance(seconds / steps);
    this.now += seconds * 1000;
  }

  snapshot(): Snapshot {
    const seen = <Value>(value: Value): Part<Value> => ({ status: "seen", at: this.now, source: "management", value });
    const consumers: Consumer[] = [];
    const channels: Channel[] = [];
    for (const { vhost, name: queue, workers, load } of this.queues.values()) {
      for (const { id, held, delivered, acked } of workers) {
        const name = `consumer-${id}`;
        const host = `host-${id}`;
        consumers.push({
          vhost,
          connection: name,
          host,
          queue,
          tag: name,
          channel: name,
          prefetch: load.prefetch,
          manualAck: true,
          active: true,
          lag: null,
        });
        channels.push({
          vhost,
          connection: name,
          host,
          name,
          node: null,
          consumers: 1,
          globalPrefetch: 0,
          unacked: held,
          deliver: delivered,
          ack: acked,
          confirms: false,
          transactional: false,
          unconfirmed: 0,
          publish: null,
          confirm: null,
          unroutable: null,
        });
      }
    }
    return {
      cluster: this.cluster,
      at: this.now,
      queues: seen({ complete: true, rows: Array.from(this.queues.values(), (queue) => queue.row()) }),
      consumers: seen(consumers),
      channels: seen(channels),
      overview: NOT_ASKED,
      connections: NOT_ASKED,
      nodes: NOT_ASKED,
      topology: NOT_ASKED,
      links: NOT_ASKED,
      blindSpots: [],
    };
  }
}
