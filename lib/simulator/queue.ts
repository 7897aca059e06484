import type { Counters, Queue, QueueSettings, QueueType } from "@/lib/rabbitmq/snapshot";
import type { Chance } from "./chance";

export interface Declaration {
  name: string;
  vhost?: string;
  type?: QueueType;
  settings?: Partial<QueueSettings>;
  /** The name of the queue that takes its dead letters. */
  deadLetterTo?: string;
}

/** What a queue's clients are doing. Change it at any time. */
export interface Load {
  publishPerSecond: number;
  consumers: number;
  /** How many of them hold what they are given and finish nothing. */
  hung: number;
  perConsumerPerSecond: number;
  /** 0 is unlimited. */
  prefetch: number;
  rejectShare: number;
  /** The share that consumers republish to `errorQueue` and then ack. */
  errorShare: number;
  errorQueue: string | null;
  /** How often one poison message comes round. */
  requeuePerSecond: number;
  /** A job empties the queue with `basic.get` this often; 0 is never. */
  pollEverySeconds: number;
}

/** What has really happened to a queue's messages, which the broker only hints at. */
export interface Truth {
  came: number;
  acked: number;
  deadLettered: number;
  /** Left unfinished and reached no other queue. */
  lost: number;
  refused: number;
  purged: number;
}

export interface Worker {
  id: number;
  held: number;
  delivered: number;
  acked: number;
  /** Work done towards the job in hand, and what that job takes, in mean jobs. */
  progress: number;
  effort: number;
}

export interface BrokerContext {
  chance: Chance;
  named(vhost: string, name: string | null): SimulatedQueue | undefined;
  nextId(): number;
}

const PLAIN: QueueSettings = {
  durable: true,
  exclusive: false,
  autoDelete: false,
  singleActiveConsumer: false,
  expiresSeconds: null,
  ttlSeconds: null,
  maxLength: null,
  maxLengthBytes: null,
  overflow: "drop-head",
  deadLetterExchange: null,
  deadLetterRoutingKey: null,
  deliveryLimit: null,
  maxPriority: null,
  consumerTimeoutSeconds: null,
};

const MESSAGE_BYTES = 1000;

/** A queue and its clients, moved in batches, so that a busy one costs no more than a quiet one. */
export class SimulatedQueue {
  readonly vhost: string;
  readonly name: string;
  readonly type: QueueType;
  readonly settings: QueueSettings;
  readonly workers: Worker[] = [];
  readonly truth: Truth = { came: 0, acked: 0, deadLettered: 0, lost: 0, refused: 0, purged: 0 };
  readonly load: Load = {
    publishPerSecond: 0,
    consumers: 0,
    hung: 0,
    perConsumerPerSecond: 100,
    prefetch: 10,
    rejectShare: 0,
    errorShare: 0,
    errorQueue: null,
    requeuePerSecond: 0,
    pollEverySeconds: 0,
  };

  private readonly counters: Counters = {
    publish: null,
    deliver: null,
    deliverNoAck: null,
    get: null,
    getNoAck: null,
    getEmpty: null,
    ack: null,
    redeliver: null,
  };
  /** Oldest first. */
  private readonly batches: { at: number; count: number }[] = [];
  private ready = 0;
  /** Of the ready: those that a consumer held when it left. They go out first, as redeliveries. */
  private returned = 0;
  private seconds = 0;
  private polledAt = 0;
  /** Depth as it was a step ago, since the broker's trails its counters. */
  private reported = { ready: 0, unacked: 0 };

  constructor(
    { name, vhost = "/", type = "classic", settings, deadLetterTo }: Declaration,
    private readonly world: BrokerContext,
  ) {
    this.vhost = vhost;
    this.name = name;
    this.type = type;
    this.settings = {
      ...PLAIN,
      ...(deadLetterTo === undefined ? {} : { deadLetterExchange: "", deadLetterRoutingKey: deadLetterTo }),
      ...settings,
    };
  }

  set(load: Partial<Load>): this {
    Object.assign(this.load, load);
    return this;
  }

  publish(count: number): void {
    this.count("publish", count);
    this.truth.came += count;
    this.enqueue(count);
  }

  purge(): void {
    this.truth.purged += this.take(this.ready);
  }

  get depth(): number {
    return this.ready + this.unacked;
  }

  /** Its depth is a step old, as a broker's trails its counters, unless it is to be `exact`. */
  row({ exact = false } = {}): Queue {
    const { vhost, name, type, settings } = this;
    const reported = exact ? { ready: this.ready, unacked: this.unacked } : this.reported;
    return {
      vhost,
      name,
      type,
      settings,
      state: "running",
      node: null,
      members: null,
      online: null,
      ready: reported.ready,
      unacked: reported.unacked,
      readyBytes: reported.ready * MESSAGE_BYTES,
      consumers: this.workers.length,
      headTimestampSeconds: null,
      counters: { ...this.counters },
    };
  }

  advance(seconds: number): void {
    this.reported = { ready: this.ready, unacked: this.unacked };
    this.seconds += seconds;
    this.staff();
    this.publish(this.draw("publish", this.load.publishPerSecond * seconds));
    if (this.type === "stream") return;
    this.deal();
    this.work(seconds);
    this.deal();
    this.poll();
    this.shed();
  }

  private get unacked(): number {
    return this.workers.reduce((sum, { held }) => sum + held, this.load.requeuePerSecond > 0 && this.workers.length > 0 ? 1 : 0);
  }

  private draw(what: string, expected: number): number {
    return expected > 0 ? this.world.chance.count(`${what} ${this.vhost} ${this.name}`, expected) : 0;
  }

  private count(counter: keyof Counters, count: number): void {
    if (count > 0) this.counters[counter] = (this.counters[counter] ?? 0) + count;
  }

  private enqueue(count: number): void {
    if (count === 0) return;
    this.ready += count;
    if (this.settings.ttlSeconds !== null) this.batches.push({ at: this.seconds, count });
  }

  private take(most: number): number {
    const count = Math.min(most, this.ready);
    this.ready -= count;
    this.returned = Math.max(0, this.returned - count);
    let left = count;
    while (this.batches[0] && this.batches[0].count <= left) left -= this.batches.shift()?.count ?? 0;
    if (this.batches[0]) this.batches[0].count -= left;
    return count;
  }

  private deadLetter(count: number): void {
    if (count === 0) return;
    const target = this.world.named(this.vhost, this.settings.deadLetterRoutingKey);
    this.truth[target ? "deadLettered" : "lost"] += count;
    if (!target) return;
    target.truth.came += count;
    target.enqueue(count);
  }

  /** The first workers are the hung ones, and the first to leave. */
  private staff(): void {
    for (const { held } of this.workers.splice(0, Math.max(0, this.workers.length - this.load.consumers))) {
      this.enqueue(held);
      this.returned += held;
    }
    while (this.workers.length < this.load.consumers) {
      this.workers.push({ id: this.world.nextId(), held: 0, delivered: 0, acked: 0, progress: 0, effort: this.world.chance.effort() });
    }
  }

  private deliver(worker: Worker, most: number): void {
    this.count("redeliver", Math.min(most, this.returned));
    const count = this.take(most);
    worker.held += count;
    worker.delivered += count;
    this.count("deliver", count);
  }

  private deal(): void {
    const prefetch = this.load.prefetch || Infinity;
    const byNeed = this.ready > 0 ? this.workers.toSorted((a, b) => a.held - b.held) : [];
    byNeed.forEach((worker, index) =>
      this.deliver(worker, Math.min(Math.max(0, prefetch - worker.held), Math.ceil(this.ready / (byNeed.length - index)))),
    );
    for (const worker of byNeed) this.deliver(worker, Math.max(0, prefetch - worker.held));
  }

  private work(seconds: number): void {
    const { hung, perConsumerPerSecond, rejectShare, errorShare, errorQueue, requeuePerSecond } = this.load;
    const working = this.workers.slice(hung);
    working.forEach((worker, index) => {
      if (worker.held === 0) return;
      worker.progress += perConsumerPerSecond * seconds;
      if (worker.progress < worker.effort) return;
      const able = 1 + Math.floor(worker.progress - worker.effort);
      this.deliver(worker, Math.min(Math.max(0, able - worker.held), Math.ceil(this.ready / (working.length - index))));
      const finished = Math.min(able, worker.held);
      const rejected = Math.min(finished, this.draw("reject", finished * rejectShare));
      worker.progress = finished < able ? 0 : (worker.progress - worker.effort) % 1;
      worker.effort = this.world.chance.effort();
      worker.held -= finished;
      worker.acked += finished - rejected;
      this.truth.acked += finished - rejected;
      this.count("ack", finished - rejected);
      this.deadLetter(rejected);
      if (errorShare > 0) this.world.named(this.vhost, errorQueue)?.publish(this.draw("error", finished * errorShare));
    });
    const repeats = working.length > 0 ? this.draw("requeue", requeuePerSecond * seconds) : 0;
    this.count("deliver", repeats);
    this.count("redeliver", repeats);
  }

  private poll(): void {
    if (this.load.pollEverySeconds === 0 || this.seconds - this.polledAt < this.load.pollEverySeconds) return;
    this.polledAt = this.seconds;
    this.truth.acked += this.ready;
    this.count("getNoAck", this.take(this.ready));
    this.count("getEmpty", 1);
  }

  /** Takes the newest back out. */
  private refuse(count: number): void {
    this.ready -= count;
    this.returned = Math.min(this.returned, this.ready);
    this.truth.came -= count;
    this.truth.refused += count;
    const newest = this.batches.at(-1);
    if (newest) newest.count = Math.max(0, newest.count - count);
  }

  private shed(): void {
    const { ttlSeconds, maxLength, overflow } = this.settings;
    if (overflow === "reject-publish") this.refuse(Math.max(0, this.ready - Math.max(this.returned, maxLength ?? Infinity)));
    let expired = 0;
    for (const { at, count } of this.batches) {
      if (this.seconds - at < (ttlSeconds ?? Infinity)) break;
      expired += count;
    }
    this.deadLetter(this.take(Math.max(expired, overflow === "reject-publish" ? 0 : this.ready - (maxLength ?? Infinity))));
  }
}
