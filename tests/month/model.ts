import type { Random } from "@/tests/support/traffic/random";
import type { QueuePlan } from "./queues";

export interface Worker {
  name: string;
  /** When each message that it holds was published. It is at work on the first. */
  held: number[];
  doneAt: number;
  hung: boolean;
  delivered: number;
  acked: number;
}

/** A time in which some message had been waiting for long. */
export interface LongWait {
  from: number;
  to: number;
  longestSeconds: number;
}

/** Shorter waits are of no interest to the score. */
export const LONG_WAIT_SECONDS = 120;

/** A queue and its consumers, message by message, so that every wait is known. Times are seconds since the start. */
export class QueueModel {
  now = 0;
  workers: Worker[] = [];
  slowdown = 1;
  rejectShare: number;
  readonly totals = { published: 0, delivered: 0, acked: 0, redelivered: 0, rejected: 0 };
  readonly longWaits: LongWait[] = [];

  /** When each ready message was published, oldest first, from `head` on. */
  private waiting: number[] = [];
  private head = 0;
  private requeued = 0;
  private arrivesAt: number;
  private turn = 0;
  private hired = 0;

  constructor(
    private readonly plan: QueuePlan,
    private readonly random: Random,
  ) {
    this.rejectShare = plan.rejectShare ?? 0;
    this.arrivesAt = this.nextArrival();
  }

  get ready(): number {
    return this.waiting.length - this.head;
  }

  get unacked(): number {
    return this.workers.reduce((sum, { held }) => sum + held.length, 0);
  }

  /** How long the oldest message that nobody is at work on has waited. */
  get waitSeconds(): number {
    const oldest = this.workers.reduce((at, { held }) => Math.min(at, held[1] ?? Infinity), this.waiting[this.head] ?? this.now);
    return this.now - oldest;
  }

  runUntil(until: number): void {
    for (;;) {
      let next: Worker | undefined;
      for (const worker of this.workers) if (worker.doneAt < (next?.doneAt ?? this.arrivesAt)) next = worker;
      const at = next?.doneAt ?? this.arrivesAt;
      if (at > until) break;
      this.now = at;
      if (next) this.finish(next);
      else {
        this.waiting.push(at);
        this.totals.published++;
        this.arrivesAt = this.nextArrival();
      }
      this.deal();
    }
    this.now = until;
  }

  /** Those that leave hand their messages back. */
  setConsumers(count: number): void {
    if (count === this.workers.length) return;
    const returned = this.workers.splice(count).flatMap(({ held }) => held);
    if (returned.length > 0) {
      this.waiting = returned.sort((a, b) => a - b).concat(this.waiting.slice(this.head));
      this.head = 0;
      this.requeued += returned.length;
    }
    while (this.workers.length < count) {
      this.workers.push({ name: `worker-${++this.hired}`, held: [], doneAt: Infinity, hung: false, delivered: 0, acked: 0 });
    }
    this.deal();
  }

  hang(worker: Worker): void {
    worker.hung = true;
    worker.doneAt = Infinity;
  }

  resume(worker: Worker): void {
    if (!worker.hung) return;
    worker.hung = false;
    this.start(worker);
  }

  /** Jobs in hand take the new pace too. */
  setSlowdown(times: number): void {
    for (const worker of this.workers) worker.doneAt = this.now + ((worker.doneAt - this.now) * times) / this.slowdown;
    this.slowdown = times;
  }

  private nextArrival(): number {
    const { rates, intervalSeconds } = this.plan;
    let [at, left] = [this.now, this.random.gap()];
    for (let index = Math.floor(at / intervalSeconds); index < rates.length; index++) {
      const end = (index + 1) * intervalSeconds;
      const rate = rates[index]!;
      if (left < (end - at) * rate) return at + left / rate;
      left -= (end - at) * rate;
      at = end;
    }
    return Infinity;
  }

  private deal(): void {
    const { workers } = this;
    for (let full = 0; this.ready > 0 && full < workers.length;) {
      const worker = workers[this.turn++ % workers.length]!;
      full = worker.held.length < this.plan.prefetch ? 0 : full + 1;
      if (full > 0) continue;
      worker.held.push(this.waiting[this.head++]!);
      worker.delivered++;
      this.totals.delivered++;
      if (this.requeued > 0) {
        this.requeued--;
        this.totals.redelivered++;
      }
      if (worker.held.length === 1) this.start(worker);
    }
    if (this.head > 1000 && this.head > this.ready) [this.waiting, this.head] = [this.waiting.slice(this.head), 0];
  }

  private start(worker: Worker): void {
    const [publishedAt] = worker.held;
    worker.doneAt = Infinity;
    if (publishedAt === undefined || worker.hung) return;
    worker.doneAt = this.now + this.random.pick(this.plan.jobs) * this.slowdown;
    const seconds = this.now - publishedAt;
    if (seconds < LONG_WAIT_SECONDS) return;
    const last = this.longWaits.at(-1);
    if (!last || last.to < publishedAt) this.longWaits.push({ from: publishedAt, to: this.now, longestSeconds: seconds });
    else {
      last.from = Math.min(last.from, publishedAt);
      last.to = this.now;
      last.longestSeconds = Math.max(last.longestSeconds, seconds);
    }
  }

  private finish(worker: Worker): void {
    worker.held.shift();
    if (this.rejectShare > 0 && this.random.chance(this.rejectShare)) this.totals.rejected++;
    else {
      worker.acked++;
      this.totals.acked++;
    }
    this.start(worker);
  }
}
