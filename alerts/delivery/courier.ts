import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import type { DeliveryError } from "@/alerts/receivers/receiver";
import type { Config, ReceiverConfig } from "@/lib/config/config";
import { mannerOf } from "@/lib/engine/notify/manner";
import type { Message } from "@/lib/engine/notify/message";
import type { Db } from "@/lib/store/database";
import { type Health, saveHealth } from "@/lib/store/alerting/deliveries";
import type { Lease } from "@/lib/store/leases/lease";
import { type Outcome, finish, readThread } from "@/lib/store/alerting/outbox";
import { catchUp, recordCatchUp, withPresentFigures } from "./catch-up";
import type { Journal } from "./journal";
import type { Notice } from "./notice";
import { afterFailure, nextToTry, pauseMs, troubleNotice } from "./retry";
import { linkBase, send, spacingMsOf } from "./send";

/** Messages that have waited this long are boiled down to how things stand. */
const STALE_MS = 5 * 60_000;
const ASK_AGAIN_MS = 250;

/** The lease that a message is sent under, and where its fate is recorded. */
export interface Sender {
  lease: Lease;
  journal: Journal;
}

interface Parcel {
  message: Message;
  sender: Sender;
}

export interface Surroundings {
  db: Db;
  log: Logger;
  config(): Config;
  /** Tells the other receivers. */
  report(notice: Notice, about: string): Promise<void>;
}

/** Carries one receiver's messages there, one at a time and in order. */
export class Courier {
  private queue: Parcel[] = [];
  /** In a row, whatever the message. */
  private failures = 0;
  private readonly failuresByMessage = new WeakMap<Message, number>();
  /** By `performance.now()`, which is never put back. */
  private nextAttemptAt = 0;
  private interruption = new AbortController();
  private running: Promise<void> | null = null;
  private underWay: { sender: Sender; done: Promise<void> } | null = null;
  private stopped = false;

  constructor(
    private receiver: ReceiverConfig,
    private health: Health,
    private readonly around: Surroundings,
  ) {}

  get failing(): boolean {
    return this.health.failing && this.failures > 0;
  }

  /** New settings may be the cure, so they are tried at once. */
  configure(receiver: ReceiverConfig): void {
    if (receiver === this.receiver || JSON.stringify(receiver) === JSON.stringify(this.receiver)) return;
    this.receiver = receiver;
    this.failures = this.nextAttemptAt = 0;
    this.interruption.abort();
  }

  /** Takes up what the last worker to send there had learnt, unless this one is busy and so knows better. */
  inherit(health: Health | null): void {
    if (health && !this.running) this.health = health;
  }

  add(message: Message, sender: Sender): void {
    this.queue.push({ message, sender });
    this.running ??= this.run();
  }

  /** Forgets a sender's messages, and waits for one that is under way. */
  async withdraw(sender: Sender): Promise<void> {
    this.queue = this.queue.filter((parcel) => parcel.sender !== sender);
    if (this.underWay?.sender === sender) await this.underWay.done;
    if (this.queue.length === 0) this.failures = 0;
    this.interruption.abort();
  }

  async idle(): Promise<void> {
    await this.running;
  }

  /** Lets an attempt under way finish, so that it is recorded. Gives what is left unsent. */
  async stop(): Promise<Parcel[]> {
    this.stopped = true;
    this.interruption.abort();
    await this.running;
    return this.queue;
  }

  private async run(): Promise<void> {
    // Whatever was added together is looked at together.
    await Promise.resolve();
    while (!this.stopped && this.queue.length > 0) {
      const waitMs = Math.max(this.nextAttemptAt - performance.now(), this.health.restUntil - Date.now());
      if (waitMs > 0) {
        this.interruption = new AbortController();
        await sleep(waitMs, undefined, { signal: this.interruption.signal }).catch(() => undefined);
        continue;
      }
      await this.dropStaleNews();
      const next = nextToTry(
        this.queue.map(({ message }) => message),
        (one) => this.failuresByMessage.get(one) ?? 0,
      );
      const parcel = this.queue.find(({ message }) => message === next);
      this.underWay = parcel ? { sender: parcel.sender, done: this.attempt(parcel) } : null;
      await this.underWay?.done;
    }
    this.running = this.underWay = null;
  }

  /** Each sender's apart, since only they can be recorded together. */
  private async dropStaleNews(): Promise<void> {
    const now = Date.now();
    const parcels = this.queue;
    if (now - Math.min(parcels[0]?.message.at ?? now, this.health.trouble?.since ?? now) < STALE_MS) return;
    const writes: Promise<unknown>[] = [];
    this.queue = [...new Set(parcels.map(({ sender }) => sender))].flatMap((sender) => {
      const before = parcels.filter((parcel) => parcel.sender === sender).map(({ message }) => message);
      const after = catchUp(before, mannerOf(this.receiver), now);
      writes.push(recordCatchUp(sender.journal, before, after, now));
      return after.map((message) => ({ message, sender }));
    });
    await Promise.all(writes);
  }

  private async attempt(parcel: Parcel): Promise<void> {
    const { message, sender } = parcel;
    const { db, config, log } = this.around;
    const { receiver } = this;
    const manner = mannerOf(receiver);
    const threaded = manner.people && manner.updates && message.reports.length === 1;
    const thread = threaded ? await readThread(db, receiver.name, message.reports[0].incident).catch(() => null) : null;
    const present = Date.now() - message.at < STALE_MS ? message : await withPresentFigures(db, message).catch(() => message);
    if (!(await sender.lease.allowsSending())) return sleep(ASK_AGAIN_MS);
    const result = await send(receiver, present, linkBase(config()), thread);
    const at = Date.now();
    // A failure with settings that have since been replaced says nothing of the new ones.
    if ("error" in result) return receiver === this.receiver ? this.failed(parcel, result.error, at) : undefined;

    log.debug({ receiver: receiver.name, message: message.id }, "Delivered");
    this.failures = 0;
    this.nextAttemptAt = performance.now() + spacingMsOf(receiver);
    const outcome = { status: "sent" as const, at, thread: threaded ? result.thread : undefined };
    await this.record({ lastSentAt: at, trouble: null, failing: false, restUntil: 0 }, parcel, outcome);
  }

  private async failed(parcel: Parcel, error: DeliveryError, at: number): Promise<void> {
    const { message } = parcel;
    this.failuresByMessage.set(message, (this.failuresByMessage.get(message) ?? 0) + 1);
    const { name } = this.receiver;
    if (this.health.trouble?.error !== error.message) this.around.log.warn({ receiver: name }, `Receiver ${name}: ${error.message}`);
    this.nextAttemptAt = performance.now() + Math.max(spacingMsOf(this.receiver), pauseMs(error, ++this.failures));
    const outcome = error.fault === "message" ? { status: "rejected" as const, at, error: error.message } : undefined;
    await this.record(afterFailure(this.health, error, at), parcel, outcome);
  }

  private async record(health: Health, { message, sender }: Parcel, outcome: Outcome | undefined): Promise<void> {
    const { name } = this.receiver;
    // Before the record, so that a crash between the two repeats the notice and does not lose it.
    if (health.failing !== this.health.failing) await this.around.report(troubleNotice(name, health), name);
    this.health = health;
    if (outcome) this.queue = this.queue.filter((parcel) => parcel.message !== message);
    await sender.journal.write(async (trx) => {
      if (outcome) await finish(trx, [message.id], outcome);
      await saveHealth(trx, name, health);
    });
  }
}
