/** What a message's body says. It carries no time. */
export interface Body {
  id: number;
  poison?: boolean;
}

interface Limits {
  ttlSeconds?: number;
  maxLength?: number;
  dropsHead: boolean;
}

/** Running totals of what happened to a queue's messages. */
export interface Totals {
  came: number;
  acked: number;
  /** Rejected, expired or pushed out: into another queue, or into none. */
  deadLettered: number;
  dropped: number;
  refused: number;
  purged: number;
}

/**
 * The truth about one queue: when each message that it still holds arrived there. It follows what the clients did and
 * works out what the broker expired or dropped. Priorities and delivery limits are beyond it.
 */
export class Ledger {
  /** How many have expired or overflowed. */
  lost = 0;
  /** How many have left after each whole number of seconds in the queue. Whoever reads it may start it afresh. */
  waits: Record<number, number> = {};
  /** Arrival times by id: never delivered, in order of arrival; with a consumer; delivered and given back. */
  private readonly waiting = new Map<number, number>();
  private readonly held = new Map<number, number>();
  private readonly returned = new Map<number, number>();
  private readonly counted = { came: 0, acked: 0, refused: 0, purged: 0 };
  private readonly sources: Ledger[] = [];
  /** Stands in for the arrival time of a message that is reported after the one behind it. */
  private overtakenAt?: number;

  constructor(
    private readonly limits: Limits,
    private readonly deadLetters?: Ledger,
  ) {
    deadLetters?.sources.push(this);
  }

  get depth() {
    this.expire();
    return this.waiting.size + this.held.size + this.returned.size;
  }

  /** Which message a limit takes can be misjudged while it is on its way to a consumer, so failures are counted as what is left over. */
  get totals(): Totals {
    const { depth, counted } = this;
    // Some are still routed while a binding is being removed.
    const came = Math.max(counted.came, counted.acked + counted.purged + depth);
    const failed = came - counted.acked - counted.purged - depth;
    return { ...counted, came, deadLettered: this.deadLetters ? failed : 0, dropped: this.deadLetters ? 0 : failed };
  }

  /** Ready or held unacked; 0 when empty. */
  get oldestAgeSeconds() {
    this.expire();
    const now = Date.now();
    let oldest = this.waiting.values().next().value ?? now;
    for (const at of [...this.held.values(), ...this.returned.values()]) oldest = Math.min(oldest, at);
    return (now - oldest) / 1000;
  }

  arrive(id: number, at = Date.now()) {
    const isFull = this.waiting.size >= (this.limits.maxLength ?? Infinity);
    if (isFull && !this.limits.dropsHead) {
      this.lost++;
      this.counted.refused++;
      return;
    }
    this.counted.came++;
    this.waiting.set(id, at);
    if (isFull) this.lose(this.waiting, this.waiting.keys().next().value!, at);
  }

  /** Gives the time at which the message arrived in this queue. */
  deliver({ id }: Body) {
    for (const source of this.sources) source.expire();
    const at = this.returned.get(id) ?? this.held.get(id) ?? this.waiting.get(id) ?? this.overtakenAt ?? Date.now();
    // Whatever stood ahead of it has left too: the broker dropped it, or another consumer is about to report it.
    while (this.waiting.has(id)) {
      this.waiting.delete(this.waiting.keys().next().value!);
      this.overtakenAt = at;
    }
    this.returned.delete(id);
    this.held.set(id, at);
    return at;
  }

  ack(id: number) {
    this.leave(this.held.has(id) ? this.held : this.returned, id, Date.now());
    this.counted.acked++;
  }

  reject(id: number) {
    this.leave(this.held.has(id) ? this.held : this.returned, id, Date.now());
    this.deadLetters?.arrive(id);
  }

  giveBack(id: number) {
    const at = this.held.get(id);
    if (at !== undefined && this.held.delete(id)) this.returned.set(id, at);
  }

  purge() {
    this.counted.purged += this.waiting.size + this.returned.size;
    this.waiting.clear();
    this.returned.clear();
  }

  expire() {
    for (const source of this.sources) source.expireOwn();
    this.expireOwn();
  }

  private expireOwn() {
    if (this.limits.ttlSeconds === undefined) return;
    const ttlMs = this.limits.ttlSeconds * 1000;
    const now = Date.now();
    for (const [id, at] of this.returned) if (at + ttlMs <= now) this.lose(this.returned, id, now);
    for (const [id, at] of this.waiting) {
      if (at + ttlMs > now) break;
      this.lose(this.waiting, id, at + ttlMs);
    }
  }

  private lose(from: Map<number, number>, id: number, at: number) {
    this.leave(from, id, at);
    this.lost++;
    this.deadLetters?.arrive(id, at);
  }

  private leave(from: Map<number, number>, id: number, at: number) {
    const waited = Math.round((at - (from.get(id) ?? at)) / 1000);
    this.waits[waited] = (this.waits[waited] ?? 0) + 1;
    from.delete(id);
  }
}
